// Tests the shipped conf/nginx.conf in a real nginx, with only its ports changed.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setDefaultCACertificates } from "node:tls";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { browse } from "./explore/page.js";
import { eventually, freePort, inProject, launcher, makeCertificate, start } from "./servers.js";

const folder = mkdtempSync(join(tmpdir(), "hd-mcp-referee-"));

const frontDoor = new URL(`https://127.0.0.1:${await freePort()}/hd/mcp`);
const service = await start(launcher, ["serve", "--demo", "--explore"], {
  HD_MCP_AUTH: "front-door",
  HD_MCP_TRUSTED_PROXIES: "127.0.0.1",
  HD_MCP_SQL_ROLES: "developer",
  HD_MCP_PUBLIC_URL: frontDoor.href,
  HD_MCP_WRITES: "1",
  HD_MCP_QUERIES_PATH: inProject("conf/queries.yaml"),
});

const configuration = readFileSync(inProject("conf/nginx.conf"), "utf8")
  .replace("listen 8443", `listen ${frontDoor.host}`)
  .replace(":8082", `:${service.port}`)
  .replace(":8083", `:${service.all[1].port}`)
  .replace(":4321", `:${service.all[2].port}`);
writeFileSync(join(folder, "nginx.conf"), configuration);
writeFileSync(join(folder, "users.htpasswd"), "netops-user:{PLAIN}pw\nguest:{PLAIN}pw\n");
makeCertificate(folder, "IP:127.0.0.1");
setDefaultCACertificates([readFileSync(join(folder, "cert.pem"), "utf8")]);
const nginx = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-g", "daemon off; master_process off;"], {
  stdio: "inherit",
});
after(async () => {
  if (nginx.kill()) await once(nginx, "close");
  rmSync(folder, { recursive: true });
});
await eventually(() => fetch(frontDoor));

const signedIn = (user) => ({ Authorization: `Basic ${btoa(`${user}:pw`)}` });
const forged = { "X-Forwarded-User": "netops-user", "X-Forwarded-Groups": "developer" };

async function connect(t, Transport, headers) {
  const client = new Client({ name: "referee", version: "1" });
  t.after(() => client.close());
  await client.connect(new Transport(frontDoor, { requestInit: { headers } }));
  return client;
}

const names = async (client) => (await client.listTools()).tools.map((tool) => tool.name);

test("nobody gets past the front door on headers alone", async () => {
  const catalog = new URL("v1/catalog", frontDoor);
  assert.equal((await fetch(catalog, { headers: forged })).status, 401);
  assert.equal((await (await fetch(catalog, { headers: signedIn("guest") })).json()).proxies[0].name, "demo");
  assert.match(
    await (await fetch(new URL("explore/", frontDoor), { headers: signedIn("guest") })).text(),
    /Data Explore/,
  );
});

for (const Transport of [SSEClientTransport, StreamableHTTPClientTransport]) {
  test(`roles come from the front door, over ${Transport.name}`, { timeout: 60_000 }, async (t) => {
    const developer = await connect(t, Transport, signedIn("netops-user"));
    const guest = await connect(t, Transport, { ...signedIn("guest"), ...forged });
    assert.ok((await names(developer)).includes("execute_hd_query"));
    assert.ok(!(await names(guest)).includes("execute_hd_query"));
    const talkers = await guest.callTool({ name: "top_talkers", arguments: { last_seconds: 60, top: 3 } });
    assert.equal(talkers.structuredContent.row_count, 3);

    const changed = new Promise((resolve) =>
      developer.setNotificationHandler(ToolListChangedNotificationSchema, resolve),
    );
    const name = Transport.name.toLowerCase();
    await developer.callTool({ name: "define_query", arguments: { name, description: "One.", sql_query: "SELECT 1" } });
    await changed;
    assert.ok((await names(developer)).includes(name));
    assert.ok(!(await names(guest)).includes(name));
  });
}

test("an export's link works through the front door, for its owner alone", { timeout: 60_000 }, async (t) => {
  const developer = await connect(t, StreamableHTTPClientTransport, signedIn("netops-user"));
  const call = { name: "export_hd_query", arguments: { sql_query: "SELECT 1 AS one" } };
  const { url } = (await developer.callTool(call)).structuredContent;
  assert.equal(await (await fetch(url, { headers: signedIn("netops-user") })).text(), "one\n1\n");
  assert.equal((await fetch(url, { headers: { ...signedIn("guest"), ...forged } })).status, 404);
});

const explore = new URL("explore/", frontDoor).href;
const browserOf = (username) => ({ httpCredentials: { username, password: "pw" }, ignoreHTTPSErrors: true });

browse(
  "Data Explore charts and exports behind the front door",
  explore,
  async ({ totals, click, exported }) => {
    assert.equal((await totals()).length, 11);
    await click("Records");
    assert.match((await exported())[0], /^ts,src,dst,/);
  },
  browserOf("netops-user"),
);

browse(
  "Data Explore offers only named queries to someone who may not send SQL",
  explore,
  async ({ options, totals, button }) => {
    assert.equal((await options("Named query"))[0], "top_talkers");
    assert.deepEqual([(await totals()).length, await button("Edit SQL").count()], [10, 0]);
  },
  browserOf("guest"),
);
