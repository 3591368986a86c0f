// Runs the service once before the tests to create a class data sharing archive, so that later JVMs start faster.
import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { test } from "node:test";
import { callTool, CLASS_ARCHIVE, inProject, launcher, QUICK_JVM, start } from "./servers.js";

test("the service's classes are archived", async () => {
  rmSync(CLASS_ARCHIVE, { force: true });
  const service = await start(
    launcher,
    ["serve", "--demo", "--explore", "--data", inProject("src/test/resources/flows.csv")],
    {
      JDK_JAVA_OPTIONS: `${QUICK_JVM} "-XX:ArchiveClassesAtExit=${CLASS_ARCHIVE}" -Xlog:cds*=off`,
    },
  );
  await callTool(service, "execute_hd_query", {
    proxy_name: "demo",
    last_seconds: 60,
    sql_query: "SELECT count(*) FROM flows",
  });
  await service.stop();
  assert.ok(existsSync(CLASS_ARCHIVE));
});
