// Tests the service's process as an MCP host sees it over stdio.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  mkdtempSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import { inProject, launcher } from "./servers.js";

const folder = mkdtempSync(join(tmpdir(), "hd-mcp-referee-"));
after(() => rmSync(folder, { recursive: true }));

const line = (id, method, params) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`;
const handshake = line(0, "initialize", { protocolVersion: "2025-11-25" });
const query = (sql_query, proxy_name, id = 1) =>
  line(id, "tools/call", { name: "execute_hd_query", arguments: { sql_query, proxy_name } });

// Every process here is launched with the command and environment that `hd-mcp doctor` prints, from another folder and
// with nothing inherited in its environment.
const advice = execFileSync(launcher, ["doctor", "--data", "flows.csv"], { cwd: inProject("src/test/resources") });
const { command, args, env } = JSON.parse(/^\{.*/ms.exec(advice)[0]).mcpServers.hd;

function launch(more = [], settings = {}) {
  return spawn(command, [`-Djava.io.tmpdir=${folder}`, ...args, ...more], {
    cwd: folder,
    env: { ...env, ...settings },
  });
}

async function pipe(input, more, settings) {
  const server = launch(more, settings);
  server.stdin.end(input);
  const [out, log, [code]] = await Promise.all([text(server.stdout), text(server.stderr), once(server, "close")]);
  return { replies: out.trimEnd().split("\n").map(JSON.parse), log, code };
}

test("copies run side by side, answer what was piped in, and leave nothing", { timeout: 120_000 }, async () => {
  const input = `${handshake}\r\n{\n${"x".repeat(2 << 20)}\n${query("SELECT count(*), 'é' FROM flows").trimEnd()}`;
  for (const { replies, code } of await Promise.all([pipe(input), pipe(input)])) {
    assert.equal(code, 0);
    assert.deepEqual(
      replies.map((reply) => reply.id ?? reply.error.code),
      [0, -32700, -32600, 1],
    );
    assert.deepEqual(replies[3].result.structuredContent?.rows ?? replies[3].result, [[108, "é"]]);
  }
  assert.deepEqual(readdirSync(folder), []);
});

test("an export is a private file that outlasts the process, for a day", { timeout: 120_000 }, async () => {
  const expired = join(folder, "hd-mcp-export-1");
  mkdirSync(expired);
  utimesSync(expired, new Date(2026, 0), new Date(2026, 0));
  const call = line(1, "tools/call", {
    name: "export_hd_query",
    arguments: { sql_query: "FROM flows ORDER BY ts, src" },
  });
  const settings = { HD_MCP_SPILL: "10KB" };
  const { path, url, bytes } = (await pipe(handshake + call, [], settings)).replies[1].result.structuredContent;
  // The next process counts that export against its disk limit too, and does not delete it.
  const { content } = (await pipe(handshake + call, [], settings)).replies[1].result;
  assert.match(content[0].text, /^TOO_LARGE: Earlier exports/);
  assert.deepEqual([url, statSync(path).size], [undefined, bytes]);
  assert.match(readFileSync(path, "utf8"), /^ts,src,.*\n2026-01-01T00:00:00Z,10\.0\.1\.20,/);
  assert.deepEqual([statSync(dirname(path)).mode & 0o777, statSync(path).mode & 0o777], [0o700, 0o600]);
  rmSync(dirname(path), { recursive: true });
  assert.deepEqual(readdirSync(folder), []);
});

test("the exit waits for a slow call, but not for a question or a subscription", { timeout: 120_000 }, async (t) => {
  const slow = createServer((request, response) => setTimeout(() => response.writeHead(401).end(), 5000));
  await once(slow.listen(0, "127.0.0.1"), "listening");
  const PROXY_CONFIG_PATH = join(folder, "proxies.yaml");
  t.after(() => (slow.close(), rmSync(PROXY_CONFIG_PATH)));
  const proxies = {
    slow: { url: `http://127.0.0.1:${slow.address().port}` },
    careful: {
      type: "files",
      full_scan: "ask",
      datasets: { flows: { path: inProject("src/test/resources/flows.csv") } },
    },
  };
  writeFileSync(PROXY_CONFIG_PATH, JSON.stringify({ proxies }));
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const input = [
    line(0, "initialize", { protocolVersion: "2025-11-25", capabilities: { elicitation: {} } }),
    query("FROM flows", "slow", 1),
    query("FROM flows", "careful", 2),
    line(3, "subscriptions/listen", { notifications: {}, _meta }),
  ];
  const { replies, code } = await pipe(input.join(""), [], { PROXY_CONFIG_PATH, HD_MCP_DRAIN_TIMEOUT: "10m" });
  const reply = (id) => replies.find((message) => message.id === id);
  assert.equal(code, 0);
  assert.match(reply(1).result.content[0].text, /401/);
  assert.match(reply(2).result.content[0].text, /^CANCELLED: The client closed its input/);
  assert.match(reply(3).error.message, /The client closed its input/);
});

test("the handshake does not wait for the data, nor the exit for an endless query", { timeout: 120_000 }, async () => {
  const server = launch([], { HD_MCP_DRAIN_TIMEOUT: "2s" });
  const events = [];
  const ready = new Promise((resolve) =>
    createInterface({ input: server.stderr }).on("line", (line) => line.includes("Ready.") && resolve()),
  );
  server.stdout.once("data", () => events.push("handshake"));
  server.stdin.write(handshake + query("SELECT sum(hash(range)) FROM range(1000000000000)"));
  await ready;
  assert.deepEqual(events, ["handshake"]);
  server.stdin.end();
  assert.deepEqual(await once(server, "close", { signal: AbortSignal.timeout(20_000) }), [0, null]);
  assert.deepEqual(readdirSync(folder), []);
});

test("a start that fails is the answer to a call", { timeout: 120_000 }, async () => {
  const { replies, log, code } = await pipe(handshake + query("SELECT 1"), ["--data", "absent.csv"]);
  assert.match(replies[1].result.content[0].text, /^REFUSED: hd-mcp could not start: absent\.csv/);
  assert.match(log, /absent\.csv/);
  assert.equal(code, 1);
});
