// Runs the service from the tarball and from a fresh clone: on each JDK, not as root, and from a path with a space.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { inProject, QUICK_JVM, settings, start } from "./servers.js";

const folder = mkdtempSync(join(tmpdir(), "hd-mcp-referee-"));
chmodSync(folder, 0o755);
after(() => rmSync(folder, { recursive: true }));
const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : { uid: process.getuid(), gid: process.getgid() };
const own = (path) => execFileSync("chown", ["-R", `${user.uid}:${user.gid}`, path]);

// A copy of the local Maven repository, which the unprivileged user can read.
const repository = join(folder, "repository");
execFileSync("cp", ["-r", join(homedir(), ".m2/repository"), repository]);
own(repository);

const flows = join(folder, "flows.csv");
copyFileSync(inProject("src/test/resources/flows.csv"), flows);

const installs = {
  "the tarball": (home) => {
    const tarball = readdirSync(inProject("target")).find((name) => name.endsWith(".tar.gz"));
    execFileSync("tar", ["-xzf", inProject(`target/${tarball}`), "--strip-components=1", "-C", home]);
    assert.ok(existsSync(join(home, "conf/proxies.yaml")));
  },
  "a fresh clone": (home) => {
    execFileSync("git", ["clone", "--quiet", "--no-hardlinks", inProject(""), home]);
    own(home);
  },
};

for (const jdk of [17, 25]) {
  for (const [name, install] of Object.entries(installs)) {
    test(`${name} on JDK ${jdk}`, { timeout: 300_000 }, async (t) => {
      const JAVA_HOME = process.env[`JAVA${jdk}_HOME`] ?? assert.fail(`Set JAVA${jdk}_HOME`);
      assert.match(readFileSync(join(JAVA_HOME, "release"), "utf8"), new RegExp(`JAVA_VERSION="${jdk}\\b`));
      const home = join(folder, `${name} ${jdk}`);
      mkdirSync(home);
      install(home);
      const userCache = `${home} cache`;
      mkdirSync(userCache);
      own(userCache);
      const env = {
        JAVA_HOME,
        HOME: home,
        HD_MCP_CACHE_DIR: "",
        // The tarball runs with the JVM's defaults, as it does for a user.
        JDK_JAVA_OPTIONS: name === "the tarball" ? undefined : QUICK_JVM,
        XDG_CACHE_HOME: userCache,
        MAVEN_OPTS: `-XX:TieredStopAtLevel=1 -Dmaven.repo.local=${repository}`,
        HD_MCP_QUERIES_PATH: "conf/queries.yaml",
      };
      const options = { cwd: home, ...user };
      // In a clone, neither launcher finds a jar, so one must wait for the other's build.
      const [url, { stdout: version }] = await Promise.all([
        start("scripts/hd-mcp", ["serve", "--demo", "--explore", "--data", flows], env, options),
        promisify(execFile)("scripts/hd-mcp", ["--version"], { ...options, env: { ...settings, ...env } }),
      ]);

      assert.match(version, /\d+\.\d+/);
      assert.ok(existsSync(join(userCache, "hd-mcp")));
      const client = new Client({ name: "referee", version: "1" });
      t.after(() => client.close());
      await client.connect(new StreamableHTTPClientTransport(url));
      const rows = async (tool, input) => {
        const { isError, content, structuredContent } = await client.callTool({
          name: tool,
          arguments: { proxy_name: "demo", ...input },
        });
        return isError ? content : structuredContent.rows;
      };
      assert.deepEqual(
        await rows("execute_hd_query", {
          last_seconds: 300,
          sql_query: "SELECT count(*) > 1000 FROM flows",
        }),
        [[true]],
      );
      assert.deepEqual(
        await rows("execute_raw_sql_query", {
          sql_query: "SELECT DISTINCT dst FROM flows WHERE src = '10.0.1.77' AND dst_port = 8443",
        }),
        [["192.0.2.44"]],
      );
      assert.deepEqual(
        await rows("execute_hd_query", { proxy_name: "local", sql_query: "SELECT sum(bytes) FROM flows" }),
        [[6028067692]],
      );
      assert.match(await (await fetch(url.all[2])).text(), /Data Explore/);
      assert.equal(await url.stop(), 0);
    });
  }
}
