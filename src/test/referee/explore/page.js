// Drives Data Explore's page as a person would.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { browser } from "../browser.js";

export const hashOf = (state) =>
  `#${new URLSearchParams(Object.entries(state).map(([key, value]) => [key, JSON.stringify(value)]))}`;

/** Loading the libraries is most of a short test's work, so the tests paste their links into one tab. */
let sharedPage;
const newContext = (options) =>
  browser.newContext({ viewport: { width: 1024, height: 720 }, timezoneId: "America/Los_Angeles", ...options });

const pasteHash = (page, hash) =>
  page.evaluate(
    (hash) =>
      new Promise((resolve) => {
        globalThis.addEventListener("popstate", () => resolve(), { once: true });
        globalThis.location.hash = hash;
      }),
    hash,
  );

function controlsOf(page) {
  const settled = () => page.waitForSelector('.result[aria-busy="false"]');
  const button = (name) => page.getByRole("button", { name, exact: true });
  const field = (label) => page.getByLabel(label, { exact: true }).last();
  /** Returns each series' label and exact statistics. */
  const series = () =>
    page.$$eval(".statistics tbody tr", (rows) =>
      rows.map(({ cells }) => [...cells].map((cell, i) => (i === 0 ? cell.textContent.trim() : Number(cell.title)))),
    );
  /** Calls `use` in the page with the ECharts instance. */
  const onChart = (use, argument) =>
    page.evaluate(`import("./lib/echarts.js").then((echarts) =>
      (${use})(echarts.getInstanceByDom(document.querySelector(".canvas")), ${JSON.stringify(argument)}))`);
  return {
    page,
    settled,
    button,
    field,
    series,
    onChart,
    totals: async () => (await series()).map((row) => [row[0], row.at(-1)]),
    click: (name) => button(name).click().then(settled),
    choose: (label, text) => field(label).selectOption({ label: text }).then(settled),
    chosen: (label) => field(label).evaluate((select) => select.selectedOptions[0].text),
    options: (label) => field(label).locator("option").allTextContents(),
    sees: (text) => page.getByText(text).first().waitFor(),
    range: () => page.$$eval("input.time", (boxes) => boxes.map((box) => box.value)),
    rows: () =>
      page.$$eval(".records [role=rowgroup] > *", (rows) =>
        rows.map((row) => [...row.children].map((cell) => cell.textContent)),
      ),
    /** Opens the link for `state` as if it were pasted into this tab. */
    paste: (state) => pasteHash(page, hashOf(state)).then(settled),
    async type(label, text) {
      await field(label).fill(text);
      await page.keyboard.press("Enter");
      await settled();
    },
    async write(sql) {
      await page.locator(".editor").click();
      await page.keyboard.press("Control+A");
      await page.keyboard.insertText(sql);
    },
    async toolCall() {
      await button("Copy as tool call").click();
      const call = JSON.parse(await page.locator("dialog[open] pre").textContent());
      await button("Close").click();
      return call;
    },
    async exported() {
      const [download] = await Promise.all([page.waitForEvent("download"), button("Export CSV").click()]);
      await settled();
      return readFileSync(await download.path(), "utf8")
        .slice(1)
        .trimEnd()
        .split(/\r?\n/);
    },
  };
}

/**
 * Defines a test that opens `url` and runs `steps`. The test fails on any script error, Content Security Policy
 * violation, alert, or request outside the page's folder. `options` holds `skip`, `hasFakeClock` and any options for
 * Playwright's browser context.
 */
export function browse(name, url, steps, { skip, hasFakeClock, ...options } = {}) {
  test(name, { timeout: 90_000, skip }, async (t) => {
    const isAlone = hasFakeClock || Object.keys(options).length > 0;
    const page = (!isAlone && sharedPage) || (await (await newContext(options)).newPage());
    // A failed test may leave the tab in any state, so the tab is shared again only once this test has passed.
    if (!isAlone) sharedPage = undefined;
    t.after(() => (page === sharedPage ? page.removeAllListeners() : page.context().close()));
    page.setDefaultTimeout(20_000);
    if (hasFakeClock) await page.clock.install();
    const [home] = url.split("#");
    const faults = [];
    const fetches = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on(
      "console",
      (message) => message.type() === "error" && faults.push(`${message.text()} ${message.location().url}`),
    );
    page.on("dialog", (dialog) => faults.push(dialog.message()));
    page.on("request", (request) => {
      if (!request.url().startsWith(home) && !/^(blob|data):/.test(request.url())) faults.push(request.url());
      const query = request.url().endsWith("/query") && request.postDataJSON();
      // A query that starts at 0 is the page's search for its initial time range, and does not count as a fetch.
      if (query && !query.fetch_id && query.start_time !== 0) fetches.push(query);
    });
    const ui = { ...controlsOf(page), fetches, faults };
    await (url.includes("#") && page.url().startsWith(home) ? pasteHash(page, new URL(url).hash) : page.goto(url));
    await ui.settled();
    await steps(ui);
    assert.ok(await page.$eval("html", (html) => html.scrollWidth <= html.clientWidth));
    assert.deepEqual(faults, []);
    if (!isAlone && (await page.locator("dialog[open]").count()) === 0) sharedPage = page;
  });
}
