// Starts the processes under test, on free loopback ports.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

export const inProject = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
export const launcher = inProject("scripts/hd-mcp");
export const settings = {
  ...process.env,
  MCP_LISTEN_PORT: "0",
  MCP_STREAM_PORT: "0",
  HD_EXPLORE_PORT: "0",
  FERMIHDI_DATA_RETURN_PORT: "0",
  FERMIHDI_DATA_RETURN_HOST: "127.0.0.1",
};

/** Gives the URL that the process says it is ready at, with all of them as its `all`. The process ends with the test file. */
export function start(command, args, env = {}) {
  const server = spawn(command, args, { env: { ...settings, ...env }, stdio: ["ignore", "inherit", "pipe"] });
  after(async () => {
    if (server.kill()) await once(server, "close");
  });
  const log = [];
  return new Promise((resolve, reject) => {
    server.on("close", () => reject(new Error(`The server ended:\n${log.join("\n")}`)));
    createInterface({ input: server.stderr }).on("line", (line) => {
      log.push(line);
      const urls = line.includes("Ready. ") ? line.match(/http:\/\/[\d.:]+/g).map((url) => new URL(url)) : [];
      if (urls.length > 0) resolve(Object.assign(urls[0], { all: urls }));
    });
  });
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
