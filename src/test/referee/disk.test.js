// Tests the import cache and the spill folder on real file systems: as a user other than root, and on a full disk.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { inProject, settings } from "./servers.js";

const folder = mkdtempSync(join(tmpdir(), "hd-mcp-referee-"));
chmodSync(folder, 0o755);
after(() => rmSync(folder, { recursive: true }));
const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : { uid: process.getuid(), gid: process.getgid() };
const jar = join(folder, "hd-mcp.jar");
copyFileSync(inProject("target/hd-mcp.jar"), jar);

const query = (...args) => ["java", "-jar", jar, "query", "--format", "csv", ...args];
// The JVM would announce its options on standard error, ahead of the message under test.
const run = ([command, ...args], env, options = {}) =>
  spawnSync(command, args, {
    env: { ...settings, JDK_JAVA_OPTIONS: undefined, ...env },
    cwd: folder,
    encoding: "utf8",
    ...options,
  });

test("with no writable home the cache is in the spill folder, and an unreadable file is not served from it", () => {
  const [spill, log] = [join(folder, "spill"), join(folder, "log.csv")];
  mkdirSync(spill);
  execFileSync("chown", [`${user.uid}:${user.gid}`, spill]);
  writeFileSync(log, "ts,n\n1767225600,7\n");
  const env = { HOME: "/proc/no-home", XDG_CACHE_HOME: "", HD_MCP_CACHE_DIR: "", HD_MCP_SPILL_DIR: spill };
  const ask = () => run(query("--data", log, "SELECT sum(n) AS n FROM log"), env, user);

  assert.equal(ask().stdout, "n\n7\n");
  assert.match(readdirSync(spill).join(), /^hd-mcp-imports-\w+$/);

  chmodSync(log, 0o000);
  const { status, stdout, stderr } = ask();
  assert.deepEqual([status, stdout], [1, ""]);
  assert.match(stderr, /log\.csv: it cannot be read: .*AccessDenied.*Check its permissions/);
});

const small = join(folder, "small");
mkdirSync(small);
const onSmallDisk = (bytes, command) => [
  "bwrap",
  "--dev-bind",
  "/",
  "/",
  "--size",
  `${bytes}`,
  "--tmpfs",
  small,
  ...command,
];

// The first disk is too small for a chunk's text. The second holds the text, but not the segment as well.
for (const bytes of [1_000_000, 5_000_000]) {
  test(`a cache on a full disk of ${bytes} bytes is a clear error`, () => {
    const log = join(folder, "large.csv");
    const rows = Array.from({ length: 200_000 }, (_, i) => `${1767225600 + i},${(i * 2654435761) % 2 ** 32}\n`);
    writeFileSync(log, `ts,n\n${rows.join("")}`);
    const { status, stdout, stderr } = run(onSmallDisk(bytes, query("--data", log, "SELECT count(*) FROM large")), {
      HD_MCP_CACHE_DIR: small,
    });
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(
      stderr,
      /large\.csv: it cannot be imported, because the disk of the import cache is full.*HD_MCP_CACHE_DIR/,
    );
  });
}

test("a fetch to a full spill folder is a clear error", () => {
  const { status, stderr } = run(onSmallDisk(1_000_000, query("--demo", "SELECT count(*) FROM flows")), {
    HD_MCP_SPILL_DIR: small,
  });
  assert.equal(status, 1);
  assert.match(stderr, /^TOO_LARGE: The fetch could not be written to HD_MCP_SPILL_DIR \(No space left on device\)/);
});
