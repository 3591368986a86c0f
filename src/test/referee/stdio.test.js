// What a host sees of the process itself.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import { inProject, launcher } from "./servers.js";

const folder = mkdtempSync(join(tmpdir(), "hd-mcp-referee-"));
after(() => rmSync(folder, { recursive: true }));

const line = (id, method, params) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`;
const handshake = line(0, "initialize", { protocolVersion: "2025-11-25" });
const query = (sql_query) => line(1, "tools/call", { name: "execute_hd_query", arguments: { sql_query } });

// Every process here is launched as the doctor says to, from another folder and with nothing else in its environment.
const advice = execFileSync(launcher, ["doctor", "--data", "flows.csv"], { cwd: inProject("src/test/resources") });
const { command, args, env } = JSON.parse(/^\{.*/ms.exec(advice)[0]).mcpServers.hd;

function launch(more = []) {
  return spawn(command, [`-Djava.io.tmpdir=${folder}`, ...args, ...more], { cwd: folder, env });
}

async function pipe(input, more) {
  const server = launch(more);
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
    assert.deepEqual(replies[3].result.structuredContent.rows, [[108, "é"]]);
  }
  assert.deepEqual(readdirSync(folder), []);
});

test("the handshake does not wait for the data, nor the exit for a query", { timeout: 120_000 }, async () => {
  const server = launch();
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
