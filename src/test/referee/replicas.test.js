// Runs `hd-mcp load` against three replicas behind a round-robin nginx that has no health checks.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { setDefaultCACertificates } from "node:tls";
import { eventually, freePort, inProject, launcher, makeCertificate, settings, start } from "./servers.js";

const folder = mkdtempSync(join(tmpdir(), "hd-mcp-referee-"));
after(() => rmSync(folder, { recursive: true }));
const write = (name, content) => {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
};
const quick = { JDK_JAVA_OPTIONS: `${settings.JDK_JAVA_OPTIONS} -Djava.io.tmpdir=${folder}` };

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

const frontDoor = `http://127.0.0.1:${await freePort()}`;
write(
  "nginx.conf",
  `pid nginx.pid; error_log off; events {}
  http {
    access_log off; ${["client_body", "proxy", "fastcgi", "scgi", "uwsgi"].map((kind) => `${kind}_temp_path temp;`).join(" ")}
    upstream replicas { ${ports.map((port) => `server 127.0.0.1:${port} max_fails=0;`).join(" ")} }
    server { listen ${new URL(frontDoor).host}; location / { proxy_pass http://replicas; proxy_http_version 1.1; proxy_set_header Host localhost; } }
  }`,
);
const nginx = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-g", "daemon off; master_process off;"], {
  stdio: "inherit",
});
after(async () => {
  if (nginx.kill()) await once(nginx, "close");
});
await eventually(() => fetch(`${frontDoor}/readyz`));

// The count is slow, so that some query is always running. Each client has its own window, and therefore its own total.
const total = "SELECT sum(bytes), ${n}, (SELECT count(*) FROM range(2000000) WHERE hash(range) = 1) FROM flows";
const fetchStep = {
  tool: "execute_hd_query",
  arguments: { sql_query: total, start_time: 1767225600, end_time: "2026-01-01T00:0${client}:59Z" },
  expect: { "/rows/0/1": "${n}" },
  save: { id: "/fetch_id", own: "/rows/0/0" },
};
const followUp = {
  tool: "execute_raw_sql_query",
  arguments: { sql_query: total, fetch_id: "${id}" },
  expect: { "/rows/0": ["${own}", "${n}", 0] },
};

async function load(scenario, onProgress = () => {}) {
  const run = spawn(
    launcher,
    [
      "load",
      write(`${scenario.transport}.yaml`, JSON.stringify(scenario)),
      "--url",
      `${frontDoor}/mcp`,
      "--format",
      "json",
    ],
    {
      env: { ...process.env, ...quick },
      stdio: ["ignore", "pipe", "pipe"],
    },
  );
  run.stderr.setEncoding("utf8").on("data", onProgress);
  return JSON.parse((await run.stdout.toArray()).join(""));
}

async function call({ protocol, port }, name, input) {
  const params = { name, arguments: { sql_query: "SELECT count(*) FROM flows", ...input } };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const signal = AbortSignal.timeout(30_000);
  return (
    await (
      await fetch(`${protocol}//localhost:${port}/mcp`, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body,
        signal,
      })
    ).json()
  ).result;
}

const answered = () =>
  everyReplica.flatMap((each) => each.log).filter((line) => line.includes('"outcome":"OK"')).length;
const moreAnswers = (from = answered()) => eventually(() => assert.ok(answered() > from + 20));

test("any replica takes any request, in every transport", async () => {
  const transports = ["session", "sse", "stateless"];
  // The setup steps always run to the end, however slow the machine is.
  const setup = [fetchStep, followUp, followUp, followUp];
  const clients = 3;
  const reports = await Promise.all(
    transports.map((transport) => load({ transport, clients, duration: "1s", setup, steps: [followUp] })),
  );
  reports.forEach((report) => assert.deepEqual(report.errors, {}));
  const delivered = reports.reduce((sum, report) => sum + clients * setup.length + report.answered, 0);
  await eventually(() => assert.equal(answered(), delivered));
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
  while (isRestarting) {
    const steps = [fetchStep, followUp];
    // The session clients run at a fixed rate, because one that lost its session would retry in a tight loop.
    reports.push(
      ...(await Promise.all([
        load({ transport: "stateless", clients: 4, duration: "15s", steps }),
        load({ transport: "session", clients: 6, rate: 12, duration: "15s", steps }),
      ])),
    );
  }
  await restarts;

  // A restarted replica loses its fetches and sessions, so those errors are expected. But every query that a replica
  // accepted must have its answer delivered.
  assert.deepEqual(
    reports
      .flatMap((report) => Object.entries(report.errors))
      .filter(([code]) => !["NO_FETCH", "HTTP 404"].includes(code)),
    [],
  );
  const delivered = reports.reduce((sum, report) => sum + report.answered, 0);
  await eventually(() => assert.equal(answered() - before, delivered));
});

/**
 * Freezes the replica that owns a fetch, and asserts that a follow-up through `other` fails instead of hanging. The
 * first follow-up leaves a connection open, which the owner's kernel keeps alive while the process is stopped.
 */
async function assertHangIsNoticed(owner, other) {
  const { fetch_id } = (await call(owner, "execute_hd_query")).structuredContent;
  const askOther = () => call(other, "execute_raw_sql_query", { fetch_id });
  assert.deepEqual((await askOther()).structuredContent.rows, [[108]]);
  owner.signal("SIGSTOP");
  const { content } = await askOther().finally(() => owner.signal("SIGCONT"));
  assert.match(content[0].text, /^NO_FETCH/);
}

test("a replica that hangs holds up no other", () => assertHangIsNoticed(replicas[1], replicas[2]));

test("kill -9 gives errors, and no wrong answer", async () => {
  const underWay = new Set();
  const running = ["session", "stateless"].map((transport) =>
    load(
      { transport, clients: 9, duration: "20s", setup: [fetchStep], steps: [followUp] },
      (progress) => /[1-9]\d* answered/.test(progress) && underWay.add(transport),
    ),
  );
  await eventually(() => assert.equal(underWay.size, running.length));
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
  const other = mkdtempSync(join(folder, "other-"));
  [folder, other].forEach((each) => makeCertificate(each, "DNS:localhost"));
  setDefaultCACertificates([folder, other].map((each) => readFileSync(join(each, "cert.pem"), "utf8")));
  const [first, second, renewed] = await Promise.all(
    [folder, folder, other].map(async (each) =>
      replica(await freePort(), "https", {
        HD_MCP_TLS_CERT_FILE: join(each, "cert.pem"),
        HD_MCP_TLS_KEY_FILE: join(each, "key.pem"),
      }),
    ),
  );
  await assertHangIsNoticed(first, second);
  const through = async (owner) =>
    call(second, "execute_raw_sql_query", {
      fetch_id: (await call(owner, "execute_hd_query")).structuredContent.fetch_id,
    });
  assert.match((await through(renewed)).content[0].text, /^NO_FETCH/);

  copyFileSync(join(other, "cert.pem"), join(folder, "cert.pem"));
  for (const owner of [renewed, first])
    await eventually(async () => assert.deepEqual((await through(owner)).structuredContent.rows, [[108]]));
});
