// Tests the built jar, run as a new user would run it, with third-party MCP clients.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";

import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as V2Stdio } from "@modelcontextprotocol/client/stdio";
import { Client as V1Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport as V1Sse } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport as V1Stdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as V1Http } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { inProject, launcher, settings, start, underPrefix } from "./servers.js";

const folder = mkdtempSync(join(tmpdir(), "hd-mcp-referee-"));
after(() => rmSync(folder, { recursive: true }));
const store = await start(launcher, ["local", "--port", "0", "--data", inProject("src/test/resources/flows.csv")]);
const env = { PROXY_CONFIG_PATH: join(folder, "proxies.yaml") };
writeFileSync(env.PROXY_CONFIG_PATH, `proxies: {careful: {url: '${store.origin}', full_scan: ask}}`);
const url = await start(launcher, ["serve", "--demo"], env);
const stdio = { command: launcher, args: ["stdio", "--demo"], env: { ...settings, ...env }, stderr: "ignore" };

const prefixed = await underPrefix(url);

const info = { name: "referee", version: "1" };
const capabilities = { elicitation: {} };

function v1Client(onQuestion) {
  const client = new V1Client(info, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, onQuestion);
  return { client, call: (params, options) => client.callTool(params, undefined, options) };
}

const v2Client = (versionNegotiation) => (onQuestion) => {
  const client = new v2.Client(info, { capabilities, versionNegotiation });
  client.setRequestHandler("elicitation/create", onQuestion);
  return { client, call: (params, options) => client.callTool(params, options) };
};

const pinned = v2Client({ mode: { pin: "2026-07-28" } });
const hosts = [
  { name: "v1 over HTTP+SSE", make: v1Client, transport: () => new V1Sse(url) },
  { name: "v1 over HTTP+SSE under a prefix", make: v1Client, transport: () => new V1Sse(prefixed) },
  { name: "v1 with a session", make: v1Client, transport: () => new V1Http(url) },
  { name: "v1 over stdio", make: v1Client, transport: () => new V1Stdio(stdio) },
  { name: "v2 over HTTP+SSE", make: v2Client(), transport: () => new v2.SSEClientTransport(new URL("/sse", url)) },
  { name: "v2 with a session", make: v2Client(), transport: () => new v2.StreamableHTTPClientTransport(prefixed) },
  {
    name: "v2 in 2026-07-28",
    make: pinned,
    transport: () => new v2.StreamableHTTPClientTransport(url),
    stateless: true,
  },
  {
    name: "v2 probing over stdio",
    make: v2Client({ mode: "auto" }),
    transport: () => new V2Stdio(stdio),
    stateless: true,
  },
];

const total = (rows) => rows.reduce((sum, row) => sum + row[1], 0);

for (const { name, make, transport, stateless } of hosts) {
  describe(name, { timeout: 120_000 }, () => {
    const questions = [];
    let reply;
    const { client, call } = make(({ params }) => {
      questions.push(params.message);
      return reply;
    });
    after(() => client.close());

    async function answer(name, args, options) {
      const result = await call({ name, arguments: args }, options);
      assert.ok(!result.isError, result.content[0].text);
      assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
      return result.structuredContent;
    }

    async function error(name, args) {
      const result = await call({ name, arguments: args });
      assert.equal(result.isError, true);
      return result.content[0].text;
    }

    test("connects and lists", async () => {
      await client.connect(transport());
      assert.match(client.getInstructions(), /describe_hd/);
      assert.equal((await client.listTools()).tools.length, 11);
      const { resources } = await client.listResources();
      const schema = await client.readResource({ uri: resources[1].uri });
      assert.equal(JSON.parse(schema.contents[0].text).name, "flows");
      const prompt = await client.getPrompt({ name: "investigate_host", arguments: { address: "10.0.1.77" } });
      assert.match(prompt.messages[0].content.text, /10\.0\.1\.77/);
    });

    test("top talkers, regrouped", async () => {
      const progress = [];
      const inside = "FROM flows WHERE src <<= '10.0.0.0/8' GROUP BY 1";
      const talkers = await answer(
        "execute_hd_query",
        { proxy_name: "demo", last_seconds: 300, max_rows: 500, sql_query: `SELECT src, sum(bytes) ${inside}` },
        { onprogress: (event) => progress.push(event.message) },
      );
      assert.ok(progress.includes("Fetched 0 records"), `${progress}`);
      assert.equal(talkers.end_time - talkers.start_time, 300);
      assert.equal(talkers.truncated, false);
      assert.ok(talkers.rows.length > 10);

      const regroup = { sql_query: `SELECT ip_prefix(src, 24), sum(bytes) ${inside}`, proxy_name: "demo" };
      if (stateless) {
        assert.match(await error("execute_raw_sql_query", regroup), /^NO_FETCH: .*fetch_id/);
        regroup.fetch_id = talkers.fetch_id;
      }
      const subnets = await answer("execute_raw_sql_query", regroup);
      assert.equal(subnets.fetch_id, talkers.fetch_id);
      assert.equal(subnets.rows.length, 4);
      for (const [subnet, bytes] of subnets.rows) {
        assert.equal(bytes, total(talkers.rows.filter(([host]) => host.startsWith(subnet.replace("0/24", "")))));
      }
      assert.match(await error("execute_raw_sql_query", { ...regroup, sql_query: "DROP TABLE flows" }), /^REFUSED: /);
    });

    test("a full scan is the person's to allow", async () => {
      const scan = { proxy_name: "careful", sql_query: "SELECT count(*) FROM flows" };
      reply = { action: "decline" };
      assert.match(await error("execute_hd_query", scan), /^REFUSED: /);
      reply = { action: "accept", content: { proceed: true } };
      assert.deepEqual((await answer("execute_hd_query", scan)).rows, [[108]]);
      const { query_id } = await answer("submit_hd_query", scan);
      assert.deepEqual((await answer("hd_query_status", { query_id, wait_seconds: 30 })).result.rows, [[108]]);
      assert.equal(questions.filter((question) => question.includes("108 records")).length, 3);
    });

    test("a cancel frees the fetch that an endless query holds", async () => {
      const { fetch_id } = await answer("execute_hd_query", { proxy_name: "demo", sql_query: "SELECT 1" });
      const endless = { fetch_id, sql_query: "SELECT sum(hash(range)) FROM range(1000000000000)" };
      await assert.rejects(
        call({ name: "execute_raw_sql_query", arguments: endless }, { signal: AbortSignal.timeout(700) }),
      );
      await sleep(50);
      const next = await answer("execute_raw_sql_query", { fetch_id, sql_query: "SELECT 2" }, { timeout: 20_000 });
      assert.deepEqual(next.rows, [[2]]);
    });
  });
}
