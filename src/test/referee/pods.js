// Stands in for a kubelet: runs a Deployment's container as its manifest says, with this machine's programs in place of
// the image.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { inProject } from "./servers.js";

/** The address of the test's own network namespace. Every Service's name resolves to it. */
export const podIp = "10.244.0.5";

export function environmentOf(container, find) {
  const env = Object.assign(
    {},
    ...(container.envFrom ?? []).map((from) => find("ConfigMap", from.configMapRef.name).data),
  );
  for (const { name, value, valueFrom } of container.env ?? []) {
    // As in Kubernetes, a variable that is not yet defined is left as it is written.
    env[name] = valueFrom
      ? { "status.podIP": podIp }[valueFrom.fieldRef.fieldPath]
      : value.replace(/\$\((\w+)\)/g, (written, used) => env[used] ?? written);
  }
  return env;
}

function mount({ name, mountPath }, pod, find, parent) {
  const { configMap, secret, emptyDir } = pod.volumes.find((volume) => volume.name === name);
  const folder = mkdtempSync(join(parent, "volume-"));
  const files = configMap
    ? find("ConfigMap", configMap.name).data
    : secret
      ? find("Secret", secret.secretName).data
      : {};
  for (const [file, content] of Object.entries(files)) {
    writeFileSync(join(folder, file), content, {
      encoding: secret ? "base64" : "utf8",
      mode: (configMap ?? secret).defaultMode,
    });
  }
  execFileSync("chgrp", ["-R", `${pod.securityContext.fsGroup}`, folder]);
  chmodSync(folder, emptyDir ? 0o770 : 0o750);
  return ["--dir", join(mountPath, ".."), emptyDir ? "--bind" : "--ro-bind", folder, mountPath];
}

/** Runs the container as the pod's user, with a read-only root. `stop` sends SIGTERM and returns the exit code. */
export function run(deployment, find, folder) {
  const pod = deployment.spec.template.spec;
  const [container] = pod.containers;
  const { runAsUser, runAsGroup } = pod.securityContext;
  const [, jar] = /^COPY .*hd-mcp\.jar (\S+)$/m.exec(readFileSync(inProject("k8s/Dockerfile"), "utf8"));
  writeFileSync(join(folder, "hosts"), `127.0.0.1 localhost\n${podIp} hd-mcp hd-explore hd-front-door\n`);
  writeFileSync(join(folder, "resolv.conf"), "nameserver 127.0.0.1\n");
  const system = [
    "/usr",
    "/bin",
    "/lib",
    "/lib64",
    "/etc/alternatives",
    "/etc/java-17-openjdk",
    "/etc/ssl/certs",
    "/etc/nsswitch.conf",
    "/sys",
  ];
  const java = realpathSync(execFileSync("which", ["java"], { encoding: "utf8" }).trim());
  const sandbox = spawn(
    "bwrap",
    [
      ...["--die-with-parent", "--cap-add", "ALL", "--info-fd", "3", "--dev", "/dev", "--proc", "/proc"],
      ...["/etc", "/etc/ssl", "/run", "/opt", "/var"].flatMap((path) => ["--dir", path]),
      ...[...system, join(java, "../..")].flatMap((path) => ["--ro-bind-try", path, path]),
      ...["hosts", "resolv.conf"].flatMap((file) => ["--ro-bind", join(folder, file), `/etc/${file}`]),
      ...["--ro-bind", inProject("target/hd-mcp.jar"), jar],
      ...container.volumeMounts.flatMap((each) => mount(each, pod, find, folder)),
      ...[
        "--remount-ro",
        "/",
        "--chdir",
        "/",
        "setpriv",
        `--reuid=${runAsUser}`,
        `--regid=${runAsGroup}`,
        "--clear-groups",
        "--inh-caps=-all",
        "--pdeathsig=KILL",
      ],
      ...container.command,
      ...(container.args ?? []),
    ],
    {
      env: { PATH: `${join(java, "..")}:/usr/sbin:/usr/bin`, ...environmentOf(container, find) },
      stdio: ["ignore", "inherit", "pipe", "pipe"],
    },
  );
  const log = [];
  createInterface({ input: sandbox.stderr }).on("line", (line) => log.push(line));
  const info = sandbox.stdio[3].toArray();
  const closed = once(sandbox, "close");
  const stop = async () => {
    if (sandbox.exitCode === null) process.kill(JSON.parse((await info).join(""))["child-pid"], "SIGTERM");
    return (await closed)[0];
  };
  return { container, log, stop };
}
