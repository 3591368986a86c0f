// Launches Debian's Chromium, and closes it when the test file ends. The headless shell is used because it opens a page
// with half the work of the full browser.
import { execFileSync } from "node:child_process";
import { after } from "node:test";
import { chromium } from "playwright-core";

export const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium-headless-shell"], { encoding: "utf8" }).trim(),
  chromiumSandbox: process.getuid() !== 0,
  args: ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(() => browser.close());
