// The README's first screen, as a new user runs it, with a client that we did not write.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const launcher = fileURLToPath(new URL("../../../scripts/hd-mcp", import.meta.url));
const freePorts = { MCP_LISTEN_PORT: "0", MCP_STREAM_PORT: "0", FERMIHDI_DATA_RETURN_PORT: "0" };

let server;
let url;

before(
  async () => {
    server = spawn(launcher, ["serve", "--demo"], {
      env: { ...process.env, ...freePorts },
      stdio: ["ignore", "inherit", "pipe"],
    });
    const log = [];
    url = await new Promise((resolve, reject) => {
      server.on("close", () => reject(new Error(`The server ended:\n${log.join("\n")}`)));
      createInterface({ input: server.stderr }).on("line", (line) => {
        log.push(line);
        const ready = /MCP at (http:\/\/[\d.:]+)/.exec(line);
        if (ready) resolve(new URL(ready[1]));
      });
    });
  },
  { timeout: 600_000 },
);

after(async () => {
  if (server.kill()) await once(server, "close");
});

async function answer(client, name, args) {
  const result = await client.callTool({ name, arguments: args });
  assert.ok(!result.isError, result.content[0].text);
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
  return result.structuredContent;
}

const total = (rows) => rows.reduce((sum, row) => sum + row[1], 0);

for (const Transport of [SSEClientTransport, StreamableHTTPClientTransport]) {
  test(`top talkers, regrouped, over ${Transport.name}`, { timeout: 60_000 }, async (t) => {
    const client = new Client({ name: "referee", version: "1" });
    t.after(() => client.close());
    await client.connect(new Transport(url));
    assert.match(client.getInstructions(), /describe_hd/);
    const { tools } = await client.listTools();
    assert.deepEqual(
      tools.map((tool) => tool.name),
      ["execute_hd_query", "execute_raw_sql_query", "describe_hd"],
    );
    const catalog = await answer(client, "describe_hd", {});
    assert.equal(catalog.proxies[0].datasets[0].name, "flows");

    const talkers = await answer(client, "execute_hd_query", {
      last_seconds: 300,
      max_rows: 500,
      sql_query:
        "SELECT src, sum(bytes) AS total FROM flows WHERE src <<= '10.0.0.0/8' GROUP BY src ORDER BY total DESC",
    });
    assert.equal(talkers.end_time - talkers.start_time, 300);
    assert.equal(talkers.truncated, false);
    assert.ok(talkers.rows.length > 10);
    assert.match(talkers.rows[0][0], /^10\.0\.\d+\.\d+$/);

    const subnets = await answer(client, "execute_raw_sql_query", {
      sql_query: "SELECT ip_prefix(src, 24), sum(bytes) FROM flows WHERE src <<= '10.0.0.0/8' GROUP BY 1 ORDER BY 1",
    });
    assert.equal(subnets.fetch_id, talkers.fetch_id);
    assert.equal(subnets.rows.length, 4);
    for (const [subnet, bytes] of subnets.rows) {
      assert.equal(bytes, total(talkers.rows.filter(([host]) => host.startsWith(subnet.replace("0/24", "")))));
    }

    const refused = await client.callTool({
      name: "execute_raw_sql_query",
      arguments: { sql_query: "DROP TABLE flows" },
    });
    assert.equal(refused.isError, true);
    assert.match(refused.content[0].text, /^REFUSED: /);
  });
}
