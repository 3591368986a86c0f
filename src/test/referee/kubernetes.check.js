// Applies k8s/ to a real API server, and then runs each container as its manifest describes. This check needs root and
// an isolated network namespace: see test:kubernetes in package.json.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setDefaultCACertificates } from "node:tls";
import { environmentOf, podIp, run } from "./pods.js";
import { eventually, inProject, makeCertificate } from "./servers.js";

const sh = (command, input) =>
  execFileSync("sh", ["-c", command], { cwd: folder, input, encoding: "utf8", stdio: "pipe" });
assert.deepEqual(Object.keys(networkInterfaces()), [], "run this as npm run test:kubernetes");
const folder = mkdtempSync(join(tmpdir(), "hd-mcp-referee-"));
sh(`ip link set lo up && ip address add ${podIp}/32 dev lo`);
makeCertificate(folder, `IP:${podIp},IP:127.0.0.1`);
setDefaultCACertificates([readFileSync(join(folder, "cert.pem"), "utf8")]);
writeFileSync(join(folder, "tokens.csv"), "token,admin,1,system:masters\n");
const control = [
  "etcd --data-dir=etcd --unsafe-no-fsync --listen-client-urls=http://127.0.0.1:2379 --advertise-client-urls=http://127.0.0.1:2379",
  `kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --advertise-address=${podIp} --tls-cert-file=cert.pem --tls-private-key-file=key.pem --token-auth-file=tokens.csv --service-account-issuer=test --service-account-key-file=key.pem --service-account-signing-key-file=key.pem --service-cluster-ip-range=10.96.0.0/24`,
].map((command) => spawn("sh", ["-c", `exec ${command}`], { cwd: folder, stdio: "ignore" }));
after(() => {
  control.forEach((server) => server.kill("SIGKILL"));
  rmSync(folder, { recursive: true, maxRetries: 5 });
});

const kubectl = (command, input) =>
  sh(
    `kubectl --server=https://127.0.0.1:6443 --certificate-authority=cert.pem --token=token --cache-dir=cache --warnings-as-errors ${command}`,
    input,
  );
await eventually(() => kubectl("get --raw /readyz"));

const UNITS = { m: 2 ** 20, Mi: 2 ** 20, Gi: 2 ** 30, MB: 1e6, GB: 1e9 };
const bytes = (size = "0MB") => parseInt(size) * UNITS[size.replace(/\d+/, "")];

/** Applies an overlay, and runs its containers until `check` has ended. */
async function deploy(overlay, secrets, check) {
  const built = sh(`kustomize build '${inProject(`k8s/overlays/${overlay}`)}'`);
  const { items } = JSON.parse(kubectl("apply --validate=strict -o json -f -", built));
  const namespace = items.find((item) => item.kind === "Namespace").metadata.name;
  items.push(
    ...secrets.map((secret) =>
      JSON.parse(kubectl(`-n ${namespace} create secret generic ${secret} --dry-run=server -o json`)),
    ),
  );
  const find = (kind, name) =>
    items.find((item) => item.kind === kind && item.metadata.name === name) ??
    assert.fail(`There is no ${kind} ${name}`);
  const deployments = items.filter((item) => item.kind === "Deployment");

  for (const { spec } of deployments.filter((each) =>
    each.spec.template.spec.containers[0].image.startsWith("hd-mcp:"),
  )) {
    const pod = spec.template.spec;
    const [container] = pod.containers;
    const env = environmentOf(container, find);
    const heap = container.command.find((argument) => argument.startsWith("-Xmx")).slice(4);
    assert.ok(
      bytes(container.resources.limits.memory) >=
        bytes(heap) + (env.HD_MCP_MEMORY ? bytes(env.HD_MCP_MEMORY) + 900e6 : 200e6),
    );
    if (env.HD_MCP_SPILL) {
      const spill = pod.volumes.find((volume) => volume.name === "spill");
      assert.ok(bytes(spill.emptyDir.sizeLimit) >= 4 * bytes(env.HD_MCP_SPILL));
    }
    assert.ok(
      pod.terminationGracePeriodSeconds >=
        container.lifecycle.preStop.sleep.seconds + parseInt(env.HD_MCP_DRAIN_TIMEOUT) + 10,
    );
  }

  const pods = deployments.map((deployment) => run(deployment, find, folder));
  let exitCodes;
  try {
    for (const { container, log } of pods) {
      for (const { httpGet } of [container.startupProbe, container.readinessProbe, container.livenessProbe].filter(
        (probe) => probe?.httpGet,
      )) {
        const { containerPort } = container.ports.find((port) => port.name === httpGet.port);
        await eventually(async () =>
          assert.equal(
            (await fetch(`http://${podIp}:${containerPort}${httpGet.path}`).catch(() => assert.fail(log.join("\n"))))
              .status,
            200,
          ),
        );
      }
    }
    await check();
  } finally {
    exitCodes = await Promise.all(pods.map((pod) => pod.stop()));
  }
  assert.deepEqual(
    exitCodes,
    pods.map(() => 0),
  );
  return pods.find((pod) => pod.container.name === "hd-mcp").log.map((line) => JSON.parse(line));
}

const post = (url, body, headers) =>
  fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
  });
const call = (sql_query) => ({
  jsonrpc: "2.0",
  id: 1,
  method: "tools/call",
  params: { name: "execute_hd_query", arguments: { sql_query, last_seconds: 300 } },
});
const productionSecrets = [
  `hd-mcp-cluster --from-literal=key=${"k".repeat(64)}`,
  "hd-mcp-stores --from-literal=token=t",
];

test("the API server refuses what is wrong", () => {
  const built = sh(`kustomize build '${inProject("k8s/overlays/demo")}'`);
  assert.throws(
    () => kubectl("apply --validate=strict -f -", built.replace("readinessProbe", "readyProbe")),
    /unknown field/,
  );
  assert.throws(() => kubectl("apply -f -", built.replace("runAsNonRoot: true", "runAsNonRoot: false")), /PodSecurity/);
});

test("the demo works as it is", async () => {
  const log = await deploy("demo", [], async () => {
    for (const url of ["http://localhost:8082/mcp", "http://localhost:4321/api/mcp"]) {
      const { result } = await (await post(url, call("SELECT count(*) > 1000 FROM flows"))).json();
      assert.deepEqual(result.structuredContent.rows, [[true]]);
    }
    assert.match(
      await (await fetch(`http://${podIp}:9090/metrics`)).text(),
      /hdmcp_queries_total\{kind="fetch",outcome="OK"\} 2/,
    );
  });
  assert.equal(log.filter((line) => line.query_id && line.outcome === "OK").length, 2);
  assert.deepEqual(
    log.filter((line) => line.level !== "INFO" && line.logger.startsWith("io.hdmcp")),
    [],
  );
});

test("production starts, and lets nobody in without a token", async () => {
  await deploy("production", productionSecrets, async () => {
    for (const url of [`http://${podIp}:8082/mcp`, `http://${podIp}:8083/v1/query`, `http://${podIp}:4321/api/mcp`]) {
      assert.equal((await post(url, call("SELECT 1"))).status, 401);
    }
  });
});

test("the front door names the caller, and ids lead to the pod", async () => {
  const frontDoorSecret =
    "hd-front-door --from-file=tls.crt=cert.pem --from-file=tls.key=key.pem --from-literal=users.htpasswd=netops-user:{PLAIN}pw";
  const log = await deploy("front-door", [...productionSecrets, frontDoorSecret], async () => {
    for (const url of [`https://${podIp}:8443/mcp`, `https://${podIp}:8443/explore/api/mcp`]) {
      assert.equal((await post(url, call("SELECT 1"), { "X-Forwarded-User": "netops-user" })).status, 401);
      const { result } = await (
        await post(url, call("SELECT 1"), { Authorization: `Basic ${btoa("netops-user:pw")}` })
      ).json();
      assert.ok(Buffer.from(result.structuredContent.fetch_id, "base64url").includes(`${podIp}:8082`));
    }
  });
  assert.deepEqual(
    log.filter((line) => line.audit).map((line) => line.user),
    ["netops-user", "netops-user"],
  );
});
