// The official conformance suite. Every scenario that a revision requires is named here: it passes against the shipped
// jar, or against our dispatcher with the suite's fixtures, or it is left out for a reason.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { inProject, launcher, start } from "./servers.js";

const NEED_NO_FIXTURE = {
  "2025-11-25": ["server-initialize", "server-session-lifecycle", "ping", "server-sse-polling"],
  "2026-07-28": [
    "server-stateless",
    "http-header-validation",
    "caching",
    "sep-2164-resource-not-found",
    "input-required-result-unsupported-methods",
  ],
  both: ["tools-list", "resources-list", "prompts-list", "server-sse-multiple-streams", "dns-rebinding-protection"],
};

/** The checks of the server-stateless scenario that call a fixture. */
const FIXTURE_CHECKS = [
  "sep-2575-http-server-no-independent-requests-on-stream",
  "sep-2575-server-no-log-without-loglevel",
  "sep-2575-server-sends-tools-list-changed-on-subscription",
];

/** The scenarios and single checks that are left out, keyed by the reason. */
const LEFT_OUT = {
  "we return only text":
    /^(tools-call-(image|audio|embedded-resource|mixed-content)|resources-read-binary|prompts-get-(embedded-resource|with-image))$/,
  "logging, sampling and roots are deprecated, and we use none":
    /logging|sampling|list-roots|multiple-input-requests|capability-check/,
  "no completions or resource subscriptions": /^(completion-complete|resources-(un)?subscribe)$/,
  "a tool asks its question before it becomes a task": /^tasks-mrtr-input$/,
  "it wants a greeting as the text, and ours is always JSON": /^tasks-headers-tolerate-mcp-method-on-tools-call$/,
  "every tool also works without tasks": /^tasks-required-task-error$/,
  "the suite itself skips it, and tasks send no notifications": /^tasks-status-notifications$/,
  "the prompts never change": /^sep-2575-server-sends-prompts-list-changed/,
  "only tools ask questions": /^input-required-result-non-tool-request$/,
  "these need a tool that requires sampling; ours refuse with a tool error when they cannot ask":
    /^sep-2575-(server-rejects-undeclared-capability|missing-capability-http-400)$/,
  "it sends a reply without the signed state, and we ask again": /^input-required-result-ignore-extra-params$/,
  "our input schemas keep to what the strictest hosts take":
    /^(json-schema-2020-12|http-custom-header-server-validation)$/,
};
const isLeftOut = (name) => Object.values(LEFT_OUT).some((pattern) => pattern.test(name));

const folder = mkdtempSync(join(tmpdir(), "hd-mcp-referee-"));
after(() => rmSync(folder, { recursive: true }));
const shipped = await start(launcher, ["serve", "--demo"]);
const classPath = [inProject("target/test-classes"), inProject("target/hd-mcp.jar")].join(delimiter);
const withFixtures = await start("java", ["-cp", classPath, "io.hdmcp.server.mcp.FixtureServer"]);

/**
 * Runs the suite, and returns each scenario's failed checks. The results come from the suite's output files, because
 * its exit code also counts the checks that are left out.
 */
async function failuresOf(url, revision) {
  const results = mkdtempSync(join(folder, "results-"));
  const options = ["--url", new URL("/mcp", url).href, "--requirements", revision, "--output-dir", results];
  await new Promise((resolve) =>
    execFile("npx", ["conformance", "server", ...options], { maxBuffer: 64 << 20 }, resolve),
  );
  return new Map(
    readdirSync(results).map((name) => {
      const checks = JSON.parse(readFileSync(join(results, name, "checks.json")));
      const failed = checks.filter((check) => !["SUCCESS", "INFO"].includes(check.status) && !isLeftOut(check.id));
      return [/^server-(.*)-\d{4}-\d\d-\d\dT/.exec(name)[1], failed];
    }),
  );
}

for (const revision of ["2025-11-25", "2026-07-28"]) {
  test(`${revision}, the shipped jar`, { timeout: 300_000 }, async () => {
    const results = await failuresOf(shipped, revision);
    for (const scenario of [...NEED_NO_FIXTURE[revision], ...NEED_NO_FIXTURE.both]) {
      assert.deepEqual(
        results.get(scenario)?.filter((check) => !FIXTURE_CHECKS.includes(check.id)),
        [],
        scenario,
      );
    }
  });

  test(`${revision}, our dispatcher with fixtures`, { timeout: 300_000 }, async () => {
    const results = [...(await failuresOf(withFixtures, revision))].filter(([scenario]) => !isLeftOut(scenario));
    assert.ok(results.length >= 19, `only ${results.length} scenarios ran`);
    const taskScenarios = results.filter(([scenario]) => scenario.startsWith("tasks-"));
    assert.equal(taskScenarios.length, revision === "2026-07-28" ? 7 : 0);
    assert.deepEqual(
      results.filter(([, failed]) => failed.length > 0),
      [],
    );
  });
}
