// Checks that the manual's links, and the class names in its pages for developers, refer to things that exist.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import { inProject } from "./servers.js";

const filesIn = (folder, extension) =>
  readdirSync(inProject(folder), { recursive: true })
    .filter((name) => name.endsWith(extension))
    .map((name) => inProject(`${folder}/${name}`));

const proseOf = (page) => readFileSync(page, "utf8").replace(/^```[^]*?^```/gm, "");
const capturesOf = (pattern, page) => [...proseOf(page).matchAll(pattern)].map((match) => match[1]);

/** Returns the anchors that GitHub gives to a page's headings. */
const anchorsOf = (page) =>
  capturesOf(/^#+ (.*)/gm, page).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

function isBroken(link, page) {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;
  return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
}

test("each link leads to a file and a heading that exist", () => {
  const links = [inProject("README.md"), ...filesIn("docs", ".md")].flatMap((page) =>
    capturesOf(/\]\((?!https?:)([^)]+)\)/g, page).map((link) => ({ page, link })),
  );
  assert.ok(links.length > 100);
  assert.deepEqual(
    links.filter(({ page, link }) => isBroken(link, page)),
    [],
  );
});

test("each class that the pages for developers name exists", () => {
  const classes = [...filesIn("src/main/java", ".java"), ...filesIn("src/test/java", ".java")].map((path) =>
    basename(path, ".java"),
  );
  const named = ["docs/architecture.md", "docs/testing.md"].flatMap((page) =>
    capturesOf(/`([A-Z][a-z]\w*)[\w.]*`/g, inProject(page)),
  );
  assert.ok(named.length > 50);
  assert.deepEqual(
    named.filter((name) => !classes.includes(name)),
    [],
  );
});
