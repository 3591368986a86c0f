// Starts the processes under test, on free loopback ports.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer, request } from "node:http";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const inProject = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
export const launcher = inProject("scripts/hd-mcp");

/** JVM options for a quick start. Several JVMs share two cores, and none runs long enough to benefit from C2. */
export const QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
/**
 * The class data sharing archive that archive-classes.js creates. A JVM ignores the archive if the jar has been rebuilt
 * since, and -Xlog:cds*=off keeps the JVM from reporting that on stdout.
 */
export const CLASS_ARCHIVE = inProject("target/referee-classes.jsa");
const sharedClasses = existsSync(CLASS_ARCHIVE) ? ` "-XX:SharedArchiveFile=${CLASS_ARCHIVE}" -Xlog:cds*=off` : "";

export const settings = {
  ...process.env,
  JDK_JAVA_OPTIONS: QUICK_JVM + sharedClasses,
  MCP_LISTEN_PORT: "0",
  MCP_STREAM_PORT: "0",
  HD_EXPLORE_PORT: "0",
  HD_MCP_CACHE_DIR: inProject("target/referee-cache"),
  FERMIHDI_DATA_RETURN_PORT: "0",
  FERMIHDI_DATA_RETURN_HOST: "127.0.0.1",
};

const running = new Set();
after(() => Promise.all([...running].map((stop) => stop())));

/**
 * Starts a server, and resolves to the first URL in its "Ready." line. That URL also has `all` (every URL in the line),
 * `log` (the lines of stderr), `signal`, and `stop`, which resolves to the exit code. The process is stopped when the
 * test file ends, at the latest.
 */
export function start(command, args, env = {}, options = {}) {
  const server = spawn(command, args, {
    env: { ...settings, ...env },
    stdio: ["ignore", "inherit", "pipe"],
    ...options,
  });
  const closed = once(server, "close");
  const stop = async (signal) => {
    server.kill(signal);
    return (await closed)[0];
  };
  running.add(stop);
  const log = [];
  return new Promise((resolve, reject) => {
    closed.then(() => reject(new Error(`The server ended:\n${log.join("\n")}`)), reject);
    createInterface({ input: server.stderr }).on("line", (line) => {
      log.push(line);
      const urls = line.includes("Ready. ") ? line.match(/https?:\/\/[\d.:]+/g).map((url) => new URL(url)) : [];
      if (urls.length > 0)
        resolve(Object.assign(urls[0], { all: urls, log, stop, signal: (name) => server.kill(name) }));
    });
  });
}

/** Calls a tool and returns its structured result, or throws if the tool returns an error. */
export async function callTool(url, name, input) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } });
  const { result } = await (
    await fetch(url, { method: "POST", headers: { "Content-Type": "application/json" }, body })
  ).json();
  assert.ok(!result.isError, result.content[0].text);
  return result.structuredContent;
}

/** Tries `attempt` until it does not throw, for a minute at most. */
export async function eventually(attempt) {
  for (const deadline = Date.now() + 60_000; ; await sleep(100)) {
    try {
      return await attempt();
    } catch (failed) {
      if (Date.now() > deadline) throw failed;
    }
  }
}

let lastPort = 20_000 + (process.pid % 100) * 100;

/** Returns a free port below the ephemeral range, so that the port stays free while its server restarts. */
export async function freePort() {
  const probe = createServer().listen(++lastPort, "127.0.0.1");
  if (!(await once(probe, "listening").catch(() => false))) return freePort();
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Writes a self-signed certificate and its key to cert.pem and key.pem in `folder`. */
export function makeCertificate(folder, names) {
  const request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=referee -addext";
  execFileSync("openssl", [...request.split(" "), `subjectAltName=${names}`], { cwd: folder, stdio: "ignore" });
}

/** A reverse proxy that serves `url` under /ai/hd, and nothing outside that. */
export async function underPrefix(url) {
  const front = createServer((incoming, outgoing) => {
    const [, path] = /^\/ai\/hd\b\/?(.*)/.exec(incoming.url) ?? [];
    if (path === undefined) return outgoing.writeHead(404).end();
    const onward = request(new URL(`/${path}`, url), { method: incoming.method, headers: incoming.headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    onward.on("error", () => outgoing.destroy());
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward);
  }).listen(0, "127.0.0.1");
  await once(front, "listening");
  after(() => front.close().closeAllConnections());
  return new URL(`http://127.0.0.1:${front.address().port}/ai/hd`);
}
