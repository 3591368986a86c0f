// Three replicas behind a round-robin nginx that knows nothing of their health, under hd-mcp load.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { setDefaultCACertificates } from "node:tls";
import { eventually, freePort, inProject, launcher, makeCertificate, start } from "./servers.js";

const folder = mkdtempSync(join(tmpdir(), "hd-mcp-referee-"));
after(() => rmSync(folder, { recursive: true }));
const write = (name, content) => {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
};
// Several JVMs share two cores, and none runs long enough to repay the second compiler.
const quick = { JDK_JAVA_OPTIONS: `-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.io.tmpdir=${folder}` };

const store = await start(
  launcher,
  ["local", "--port", "0", "--data", inProject("src/test/resources/flows.csv")],
  quick,
);
const shared = {
  ...quick,
  PROXY_CONFIG_PATH: write("proxies.yaml", `proxies: {lab: {url: '${store.origin}'}}`),
  HD_MCP_CLUSTER_KEY_FILE: write("key", "k".repeat(64)),
  HD_MCP_MEMORY: "500MB",
  HD_MCP_LOG_FORMAT: "json",
};
const replica = (port, scheme = "http", more = {}) =>
  start(launcher, ["serve"], {
    ...shared,
    MCP_LISTEN_PORT: port,
    HD_MCP_REPLICA_URL: `${scheme}://127.0.0.1:${port}`,
    ...more,
  });
const ports = [await freePort(), await freePort(), await freePort()];
const replicas = await Promise.all(ports.map((port) => replica(port)));
const everyReplica = [...replicas];

const door = `http://127.0.0.1:${await freePort()}`;
write(
  "nginx.conf",
  `pid nginx.pid; error_log off; events {}
  http {
    access_log off; ${["client_body", "proxy", "fastcgi", "scgi", "uwsgi"].map((kind) => `${kind}_temp_path temp;`).join(" ")}
    upstream replicas { ${ports.map((port) => `server 127.0.0.1:${port} max_fails=0;`).join(" ")} }
    server { listen ${new URL(door).host}; location / { proxy_pass http://replicas; proxy_http_version 1.1; proxy_set_header Host localhost; } }
  }`,
);
const nginx = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-g", "daemon off; master_process off;"], {
  stdio: "inherit",
});
after(async () => {
  if (nginx.kill()) await once(nginx, "close");
});
await eventually(() => fetch(`${door}/readyz`));

// The sum takes a while, so that some query is always running.
const total = "SELECT sum(bytes), ${n}, (SELECT count(*) FROM range(2000000) WHERE hash(range) = 1) FROM flows";
const expect = { "/rows/0": [6028067692, "${n}", 0] };
const fetchStep = { tool: "execute_hd_query", arguments: { sql_query: total }, expect, save: { id: "/fetch_id" } };
const followUp = { tool: "execute_raw_sql_query", arguments: { sql_query: total, fetch_id: "${id}" }, expect };

async function load(scenario) {
  const run = spawn(
    launcher,
    ["load", write(`${scenario.transport}.yaml`, JSON.stringify(scenario)), "--url", `${door}/mcp`, "--format", "json"],
    {
      env: { ...process.env, ...quick },
      stdio: ["ignore", "pipe", "ignore"],
    },
  );
  return JSON.parse((await run.stdout.toArray()).join(""));
}

const answered = () =>
  everyReplica.flatMap((each) => each.log).filter((line) => line.includes('"outcome":"OK"')).length;
const moreAnswers = (from = answered()) => eventually(() => assert.ok(answered() > from + 20));

test("any replica takes any request, in every transport", async () => {
  const transports = ["session", "sse", "stateless"];
  for (const report of await Promise.all(
    transports.map((transport) =>
      load({ transport, clients: 3, duration: "3s", steps: [fetchStep, followUp, followUp] }),
    ),
  )) {
    assert.deepEqual(report.errors, {});
    assert.ok(report.answered > 3);
  }
});

test("a rolling restart loses no query", async () => {
  let isRestarting = true;
  const restarts = (async () => {
    for (const [i, port] of ports.entries()) {
      await moreAnswers();
      assert.equal(await replicas[i].stop(), 0);
      everyReplica.push((replicas[i] = await replica(port)));
    }
  })().finally(() => (isRestarting = false));
  const before = answered();
  const reports = [];
  while (isRestarting)
    reports.push(await load({ transport: "stateless", clients: 6, duration: "20s", steps: [fetchStep] }));
  await restarts;

  assert.deepEqual(
    reports.flatMap((report) => Object.entries(report.errors)),
    [],
  );
  const delivered = reports.reduce((sum, report) => sum + report.answered, 0);
  await eventually(() => assert.equal(answered() - before, delivered));
});

test("kill -9 gives errors, and no wrong answer", async () => {
  const running = ["session", "stateless"].map((transport) =>
    load({ transport, clients: 6, duration: "8s", setup: [fetchStep], steps: [followUp] }),
  );
  await eventually(() => assert.ok(replicas[0].log.filter((line) => line.includes('"follow_up"')).length > 10));
  await sleep(2000);
  await replicas[0].stop("SIGKILL");

  const reports = await Promise.all(running);
  const codes = reports.flatMap((report) => Object.keys(report.errors));
  assert.ok(codes.includes("NO_FETCH") || codes.includes("HTTP 404"), codes.join());
  assert.deepEqual(
    codes.filter((code) => !["NO_FETCH", "HTTP 404", "HTTP 502", "CONNECTION"].includes(code)),
    [],
  );
  assert.ok(reports.every((report) => report.answered > 0));
});

test("replicas that speak TLS know each other by their certificate", async () => {
  makeCertificate(folder, "DNS:localhost");
  setDefaultCACertificates([readFileSync(join(folder, "cert.pem"), "utf8")]);
  const tls = { HD_MCP_TLS_CERT_FILE: join(folder, "cert.pem"), HD_MCP_TLS_KEY_FILE: join(folder, "key.pem") };
  const pair = await Promise.all([await freePort(), await freePort()].map((port) => replica(port, "https", tls)));
  const call = async ({ port }, name, input) => {
    const body = JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name, arguments: { sql_query: "SELECT count(*) FROM flows", ...input } },
    });
    return (
      await (
        await fetch(`https://localhost:${port}/mcp`, {
          method: "POST",
          headers: { "Content-Type": "application/json" },
          body,
        })
      ).json()
    ).result.structuredContent;
  };
  const { fetch_id } = await call(pair[0], "execute_hd_query");
  assert.deepEqual((await call(pair[1], "execute_raw_sql_query", { fetch_id })).rows, [[108]]);
});
