// Data Explore rewords the service's messages, so each of its patterns must still match a message in the source.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { REPLACEMENTS } from "../../main/resources/io/hdmcp/server/explore/page/wording.js";
import { inProject } from "./servers.js";

test("each replacement is for something that the service says", () => {
  const sources = readdirSync(inProject("src/main/java"), { recursive: true })
    .filter((name) => name.endsWith(".java"))
    .map((name) => readFileSync(inProject(`src/main/java/${name}`), "utf8"))
    .join("\n");
  assert.deepEqual(
    REPLACEMENTS.filter(([pattern]) => !pattern.test(sources)),
    [],
  );
});
