// Writes the test logs and starts the service that serves them. Data Explore runs as a separate process, behind a
// reverse proxy that adds a path prefix.
import { copyFileSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { callTool, inProject, launcher, start, underPrefix } from "../servers.js";
import { hashOf } from "./page.js";

export const START = 1767225600;
const NOW = Math.floor(Date.now() / 60_000) * 60;
export const MARKUP = "<img src=x onerror=alert(1)>";
export const COMMAND = "curl http://x; -O a";

export const folder = mkdtempSync(join(tmpdir(), "hd-mcp-referee-"));
after(() => rmSync(folder, { recursive: true }));

/** Returns the path of a third-party sample file. These files are kept outside the repository. */
const external = (name) => inProject(`../shared/data/${name}`);
export const withoutExternalFiles = !existsSync(external("")) && `${external("")} is absent`;

export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

function file(name, header, lines) {
  writeFileSync(join(folder, name), [header, ...lines, ""].join("\n"));
  return { path: join(folder, name) };
}

const hits = (name, seconds) =>
  file(
    `${name}.csv`,
    "ts,host,bytes",
    seconds.map((ts) => `${ts},10.0.0.1,100`),
  );
const jsonLines = (name, [first, ...rest]) =>
  file(
    name,
    JSON.stringify(first),
    rest.map((each) => JSON.stringify(each)),
  );
const format = (name) => ({ path: inProject(`src/test/resources/formats/${name}`) });
const tenMinutes = times(60, (i) => START + 10 * i);

const eveEvent = (event_type, bytes_toserver) => ({
  timestamp: "2026-03-01T00:10:00.000000+0000",
  ...{ flow_id: 1, event_type, src_ip: "10.0.0.1", src_port: 4000, dest_ip: "192.0.2.9", dest_port: 80, proto: "TCP" },
  flow: {
    ...{ pkts_toserver: 9, pkts_toclient: 1, bytes_toserver, bytes_toclient: 70 },
    ...{ start: "2026-03-01T00:00:00.000000+0000", end: "2026-03-01T00:05:00.000000+0000" },
  },
});

const datasetsByProxy = {
  local: {
    flows: { path: inProject("src/test/resources/flows.csv") },
    odd: file(
      "odd.csv",
      "ts,label,big",
      [`1,${MARKUP},9007199254740993`, "2,=1+1;=2,-5", "3,it's,7", "4,,1"].map((row) => `176722560${row}`),
    ),
    assets: file("assets.csv", "ip,team", ["10.0.0.1,red", "10.0.0.2,red"]),
    dns: jsonLines(
      "dns.json",
      [["192.0.2.3", "a.example"], ["192.0.2.30"], ["192.0.2.30"], []].map((answers) => ({ ts: START, answers })),
    ),
    shell: jsonLines("shell.json", [{ ts: START, command: COMMAND, output: "one\n  two" }]),
    // One record in each hour of a week, and 100 more at 12:30 on the fourth day.
    week: hits("week", [...times(168, (i) => START + 3600 * i), ...times(100, () => START + 84.5 * 3600)]),
    steady: hits("steady", tenMinutes),
    long: file("long.csv", "ts,end_ts,src,dst,dst_port,protocol,bytes,packets", [
      `${START},${START + 1200},10.0.0.1,81.2.69.142,443,6,1200000,900`,
      `${START + 700},${START + 700},10.0.9.2,1.128.0.1,53,17,300,1`,
    ]),
    // Each of 40 hosts talks to each of 40 others.
    mesh: file(
      "mesh.csv",
      "ts,src,dst,bytes",
      times(1600, (i) => `${START},10.0.0.${i % 40},10.0.1.${Math.floor(i / 40)},${100 - (i % 40)}`),
    ),
    outliers: hits("outliers", [1e9, ...tenMinutes, START + 200 * 86_400, NOW + 400 * 86_400]),
    quiet: hits("quiet", [NOW - 1200, NOW - 600]),
    stopped: hits("stopped", tenMinutes),
    ahead: hits("ahead", [NOW + 7200, NOW + 7300]),
  },
  suricata: { eve: jsonLines("eve.json", [eveEvent("alert", 500), eveEvent("alert", 800), eveEvent("flow", 900)]) },
  nfdump: { edge: format("nfdump.csv") },
  goflow2: { edge: format("goflow2.json") },
  argus: { edge: format("argus.csv") },
  ...(!withoutExternalFiles && { sample: { eve: { path: external("suricata-eve.json.gz") } } }),
};

export function writeProxies(more = {}) {
  const entries = Object.entries({ ...datasetsByProxy, ...more }).map(([name, datasets]) => [
    name,
    { type: "files", datasets },
  ]);
  const networks = { office: ["10.0.0.0/24"] };
  writeFileSync(join(folder, "proxies.yaml"), JSON.stringify({ proxies: Object.fromEntries(entries), networks }));
}

writeProxies();
copyFileSync(inProject("conf/queries.yaml"), join(folder, "queries.yaml"));
const service = await start(launcher, ["serve"], {
  PROXY_CONFIG_PATH: join(folder, "proxies.yaml"),
  HD_MCP_QUERIES_PATH: join(folder, "queries.yaml"),
  HD_EXPLORE_URL: "http://127.0.0.1:1/",
  ...(!withoutExternalFiles && {
    HD_MCP_MMDB: ["ASN", "Country"].map((kind) => external(`mmdb/GeoLite2-${kind}-Test.mmdb`)).join(),
  }),
});
const explore = await start(launcher, ["explore"], {
  FERMIHDI_MCP_ENDPOINT: service.href,
  FERMIHDI_MCP_STREAM_ENDPOINT: service.all[1].href,
});
export const home = `${await underPrefix(explore)}/`;
export const linkTo = (state) => home + hashOf(state);

export const resultOf = ({ name, arguments: given }) => callTool(service, name, { proxy_name: "local", ...given });
export const call = async (params) => (await resultOf(params)).rows;
export const rowsOf = (sql_query) => call({ name: "execute_hd_query", arguments: { sql_query, max_rows: 500 } });
