// Data Explore in a real Chromium, run alone and under a path prefix, with its numbers held against the API's.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { browser } from "./browser.js";
import { inProject, launcher, start, underPrefix } from "./servers.js";

const START = 1767225600;
const MARKUP = "<img src=x onerror=alert(1)>";
const folder = mkdtempSync(join(tmpdir(), "hd-mcp-referee-"));
const odd = [`1,${MARKUP},9007199254740993`, "2,=1+1;=2,-5", "3,it's,7", "4,,1"].map((row) => `176722560${row}\n`);
writeFileSync(join(folder, "odd.csv"), `ts,label,big\n${odd.join("")}`);
writeFileSync(join(folder, "assets.csv"), "ip,team\n10.0.0.1,red\n10.0.0.2,red\n");
const answers = [["192.0.2.3", "a.example"], ["192.0.2.30"], ["192.0.2.30"], []];
writeFileSync(
  join(folder, "dns.json"),
  answers.map((list) => `${JSON.stringify({ ts: START, answers: list })}\n`).join(""),
);
const files = [
  inProject("src/test/resources/flows.csv"),
  ...["odd.csv", "assets.csv", "dns.json"].map((name) => join(folder, name)),
];
const service = await start(launcher, ["serve", ...files.flatMap((file) => ["--data", file])], {
  HD_MCP_QUERIES_PATH: inProject("conf/queries.yaml"),
  HD_EXPLORE_URL: "http://127.0.0.1:1/",
});
const explore = await start(launcher, ["explore"], {
  FERMIHDI_MCP_ENDPOINT: service.href,
  FERMIHDI_MCP_STREAM_ENDPOINT: service.all[1].href,
});
const home = `${await underPrefix(explore)}/`;

after(() => rmSync(folder, { recursive: true }));

async function resultOf(params) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const { result } = await (
    await fetch(service, { method: "POST", headers: { "Content-Type": "application/json" }, body })
  ).json();
  assert.ok(!result.isError, result.content[0].text);
  return result.structuredContent;
}

const call = async (params) => (await resultOf(params)).rows;

const rowsOf = (sql_query) => call({ name: "execute_hd_query", arguments: { sql_query, max_rows: 500 } });
const linkTo = (state) =>
  `${home}#${new URLSearchParams(Object.entries(state).map(([key, value]) => [key, JSON.stringify(value)]))}`;

/** Any script error, policy violation, alert or request outside the prefix fails the test. */
function browse(name, url, steps) {
  test(name, { timeout: 90_000 }, async (t) => {
    const context = await browser.newContext({
      viewport: { width: 1024, height: 720 },
      timezoneId: "America/Los_Angeles",
    });
    t.after(() => context.close());
    const page = await context.newPage();
    page.setDefaultTimeout(20_000);
    const faults = [];
    const fetches = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("dialog", (dialog) => faults.push(dialog.message()));
    page.on("request", (request) => {
      if (!request.url().startsWith(home) && !/^(blob|data):/.test(request.url())) faults.push(request.url());
      if (request.url().endsWith("/query") && !request.postDataJSON().fetch_id) fetches.push(request.postDataJSON());
    });
    const settled = () => page.waitForSelector('.result[aria-busy="false"]');
    const button = (name) => page.getByRole("button", { name, exact: true });
    const ui = {
      page,
      fetches,
      settled,
      button,
      click: (name) => button(name).click().then(settled),
      choose: (label, text) =>
        page.getByLabel(label, { exact: true }).last().selectOption({ label: text }).then(settled),
      async type(label, text) {
        await page.getByLabel(label, { exact: true }).last().fill(text);
        await page.keyboard.press("Enter");
        await settled();
      },
      /** Each series' label and exact numbers. */
      series: () =>
        page.$$eval(".statistics tbody tr", (rows) =>
          rows.map(({ cells }) =>
            [...cells].map((cell, i) => (i === 0 ? cell.textContent.trim() : Number(cell.title))),
          ),
        ),
      totals: async () => (await ui.series()).map((row) => [row[0], row.at(-1)]),
      async exported() {
        const [download] = await Promise.all([page.waitForEvent("download"), button("Export CSV").click()]);
        return readFileSync(await download.path(), "utf8")
          .slice(1)
          .trimEnd()
          .split(/\r?\n/);
      },
    };
    await page.goto(url);
    await settled();
    await steps(ui);
    assert.ok(await page.$eval("html", (html) => html.scrollWidth <= 1024));
    assert.deepEqual(faults, []);
  });
}

browse("an old file opens on a chart, whose numbers are the API's", home, async ({ series, totals, exported }) => {
  const all = await rowsOf("SELECT src, sum(bytes) FROM flows GROUP BY 1 ORDER BY 2 DESC, 1");
  assert.deepEqual(await totals(), [
    ...all.slice(0, 10),
    ["Other", all.slice(10).reduce((sum, row) => sum + row[1], 0)],
  ]);

  const [[peak, p95]] = await rowsOf(`SELECT max(rate), quantile_disc(rate, 0.95) FROM (
    SELECT (SELECT coalesce(sum(bytes), 0) * 8 / 5 FROM flows WHERE src = '${all[0][0]}' AND (epoch(ts)::BIGINT - ${START}) // 5 = range) AS rate FROM range(120))`);
  assert.deepEqual((await series())[0], [all[0][0], 0, peak, (all[0][1] * 8) / 600, p95, all[0][1]]);
  const csv = await exported();
  assert.equal(csv.length, 121);
  assert.ok(csv[0].startsWith(`time,${all[0][0]} (bit/s),`) && csv[1].startsWith("2026-01-01T00:00:00Z,"));
});

browse("a built query reuses the fetch, survives a reload, and is a tool call", home, async (ui) => {
  const { page, click, choose, type, totals, fetches, settled } = ui;
  await click("Add filter");
  await page.getByLabel("Value").focus();
  await page.waitForSelector('#suggestions option[value="10.0.1.0/24"]', { state: "attached" });
  await type("Value", "10.0.0.0/8, 192.0.2.44");
  await choose("Roll up to IPv4 and IPv6 prefixes", "/24, /64");
  await click("Add dimension");
  await choose("Column", "dst_port");
  await choose("Measure", "Average of");
  await type("Top and the rest as Other", "50");
  const expected = await rowsOf(`SELECT ip_prefix(src, 24) || ' · ' || dst_port, avg(bytes) FROM flows
    WHERE src <<= '10.0.0.0/8' OR src = '192.0.2.44' GROUP BY ip_prefix(src, 24), dst_port ORDER BY 2 DESC, ip_prefix(src, 24), dst_port`);
  assert.deepEqual(await totals(), expected);
  assert.equal(fetches.length, 1);
  await page.getByText("Reused the fetch").waitFor();
  await click("Sankey");
  await page.getByText("needs totals that add up").waitFor();

  await page.reload();
  await settled();
  assert.deepEqual(await totals(), expected);
  await click("Copy as tool call");
  const rows = await call(JSON.parse(await page.locator("dialog[open] pre").textContent()));
  assert.deepEqual(
    rows.filter(([bucket]) => bucket === null).map((row) => row.at(-1)),
    expected.map((row) => row[1]),
  );
  await click("Close");
  await click("Explain");
  await page.getByText("about 108 records").waitFor();
});

browse(
  "dragging zooms and a click filters, from the held fetch; zooming out fetches again",
  linkTo({ measure: { kind: "count", column: "" }, top: 1 }),
  async (ui) => {
    const { page, totals, fetches, settled, click } = ui;
    const box = await page.locator(".chart").boundingBox();
    await page.mouse.move(box.x + box.width * 0.3, box.y + 40);
    await page.mouse.down();
    await page.mouse.move(box.x + box.width * 0.7, box.y + 40, { steps: 3 });
    await page.mouse.up();
    await settled();
    const [from, to] = await Promise.all(
      ["Start, in UTC", "End, in UTC"].map((label) => page.getByLabel(label).inputValue()),
    );
    assert.match(`${from} ${to}`, /00:0[23]:\d\d .* 00:0[67]:\d\d$/);
    const [[count]] = await rowsOf(`SELECT count(*) FROM flows WHERE ts >= '${from}' AND ts < '${to}'`);
    assert.equal(
      (await totals()).reduce((sum, row) => sum + row[1], 0),
      count,
    );

    const [top] = await totals();
    await click("Bars");
    for (let x = 40; x < box.width && (await page.getByLabel("Value").count()) === 0; x += 4)
      await page.mouse.click(box.x + x, box.y + box.height - 40);
    await settled();
    assert.equal(await page.getByLabel("Value").inputValue(), top[0]);
    assert.deepEqual(await totals(), [top]);
    assert.equal(fetches.length, 1);
    await click("Zoom out");
    await click("Zoom out");
    assert.equal(fetches.length, 2);
    await page.goBack();
    await page.getByText("Reused the fetch").waitFor();
  },
);

browse("the full-scan question, both ways", home, async ({ page, click, series, totals, settled }) => {
  const before = await series();
  await page.getByLabel("Time range").selectOption({ label: "Everything" });
  await page.getByText("108 records", { exact: true }).waitFor();
  await page.keyboard.press("Escape");
  await page.getByText("The full scan was declined").waitFor();
  assert.deepEqual(await totals(), []);
  await page.getByRole("button", { name: "Refresh" }).click();
  await click("Scan everything");
  await settled();
  assert.deepEqual(await series(), before);
});

browse(
  "own SQL: completion, an error beside it, cancel, and 100,000 rows",
  home,
  async ({ page, click, button, settled }) => {
    const write = async (sql) => {
      await page.locator(".editor").click();
      await page.keyboard.press("Control+A");
      await page.keyboard.insertText(sql);
    };
    await click("Edit SQL");
    await write("FROM flows SELECT tcp_f");
    await page.keyboard.press("Control+Space");
    await page.locator(".ace_autocomplete").filter({ hasText: "tcp_flags" }).waitFor();
    await page.keyboard.press("Enter");
    await page.locator(".editor").filter({ hasText: "SELECT tcp_flags" }).waitFor();
    await write("SELECT nope FROM flows");
    await click("Run");
    assert.match(await page.locator(".sql .problem").textContent(), /nope.*dst_port/s);

    await write("SELECT sum(hash(range)) FROM range(1000000000000)");
    await button("Run").click();
    await page.getByText("Evaluating…").waitFor();
    await click("Cancel");
    await page.getByText("The query was cancelled").waitFor();

    // It would wait behind the last one, had that not stopped.
    await write("SELECT range + 9007199254740000 AS n, 'x' FROM range(100001) ORDER BY 1");
    await page.keyboard.press("Control+Enter");
    await settled();
    await page.getByText("The first 100,000 of 100,001 rows").waitFor();
    await page.locator(".records").focus();
    await page.keyboard.press("End");
    await page.getByRole("cell", { name: "9007199254839999" }).waitFor();
    assert.ok((await page.getByRole("row").count()) < 60);
  },
);

browse(
  "a list column is grouped whole, and filtered by its elements",
  linkTo({
    dataset: "dns",
    dimensions: [{ column: "answers" }],
    filters: [{ column: "answers", op: "is", value: "192.0.2.3" }],
    measure: { kind: "count", column: "" },
  }),
  async ({ totals, choose }) => {
    const counts = async () => (await totals()).map((row) => row[1]);
    assert.deepEqual(await counts(), [1]);
    assert.match((await totals())[0][0], /192\.0\.2\.3.*a\.example/);
    await choose("Comparison", "starts with");
    assert.deepEqual(await counts(), [2, 1]);
    await choose("Comparison", "is empty");
    assert.deepEqual(await counts(), [1]);
  },
);

browse(
  "values stay text, in the page and in a spreadsheet",
  linkTo({ dataset: "odd", dimensions: [{ column: "label" }] }),
  async (ui) => {
    const { page, totals, click, exported } = ui;
    assert.deepEqual(
      (await totals()).map((row) => row[0]),
      [MARKUP, "=1+1;=2", "it's", "(empty)"],
    );
    const box = await page.locator(".chart").boundingBox();
    for (let x = 40; x < 120 && !(await page.locator(".tooltip span").allTextContents()).includes(MARKUP); x += 4) {
      await page.mouse.move(box.x + x, box.y + 60);
      await page.waitForTimeout(80);
    }
    assert.ok((await page.locator(".tooltip span").allTextContents()).includes(MARKUP));
    await click("Records");
    assert.deepEqual(
      (await exported()).map((line) => line.replace(/^.*?,/, "")),
      ["label,big", ",1", "it's,7", "'=1+1;'=2,-5", `${MARKUP},9007199254740993`],
    );
    assert.equal(await page.locator("img").count(), 0);
    await click("Stacked");
    await click("it's");
    assert.deepEqual(await totals(), [["it's", 1]]);
    await ui.choose("Comparison", "is not");
    assert.equal((await totals()).length, 3);
  },
);

browse("mistakes and empty ranges say what to do", home, async ({ page, click, choose, type, totals }) => {
  await click("Add filter");
  for (const [value, said] of [
    ["10.0.0", /is not like/],
    ["10.0.0.999", /10\.0\.0\.999/],
  ]) {
    await type("Value", value);
    assert.match(await page.locator(".filter .problem").textContent(), said);
    assert.deepEqual(await totals(), []);
  }
  await type("Value", "203.0.113.200");
  await click("Remove the filters");
  await choose("Time range", "Last hour");
  await click("Show the newest");
  assert.equal((await totals()).length, 11);

  await choose("Dataset", "assets");
  await choose("Column", "team");
  assert.deepEqual(await totals(), [["red", 2]]);
  await page.goto(linkTo({ top: "1; DROP" }));
  await page.getByText("This link is damaged").waitFor();
});

browse("a named query", home, async ({ page, choose, settled }) => {
  await choose("Named query", "port_users");
  await page.getByText("port is missing").waitFor();
  await page.getByLabel("port (required)").fill("8443");
  await page.keyboard.press("Enter");
  await settled();
  assert.deepEqual((await page.getByRole("cell").allTextContents()).slice(0, 4), [
    "10.0.1.77",
    "192.0.2.44",
    "6",
    "10",
  ]);
});

browse("auto refresh fetches again", linkTo({ range: { last: 300 }, refresh: 10 }), async ({ page, fetches }) => {
  await page.waitForRequest("**/query");
  assert.ok(fetches[1].end_time >= fetches[0].end_time + 10);
});

browse(
  "a typed range, stepping, Lines, Sankey and the dark theme",
  linkTo({ dimensions: [{ column: "src" }, { column: "dst" }] }),
  async (ui) => {
    const { page, click, type, totals, fetches } = ui;
    const sum = async () => (await totals()).reduce((sum, row) => sum + row[1], 0);
    const bytesIn = async (from, to) =>
      (await rowsOf(`SELECT sum(bytes) FROM flows WHERE minute(ts) BETWEEN ${from} AND ${to}`))[0][0];
    await type("Start, in UTC", "2026-01-01 00:05");
    assert.equal(await sum(), await bytesIn(5, 9));
    await click("Earlier");
    assert.equal(await sum(), await bytesIn(0, 4));
    const pictures = new Set();
    for (const name of ["Stacked", "Lines", "Sankey", "Dark theme"]) {
      await click(name);
      pictures.add((await page.locator(".chart canvas").screenshot()).toString("base64"));
    }
    assert.equal(pictures.size, 4);
    await page.getByText("A node counts only the top combinations").waitFor();
    assert.equal(fetches.length, 1);
  },
);

browse("own SQL is charted as it is, and an edit is never mistaken for run", home, async ({ page, click, series }) => {
  await click("Edit SQL");
  await page.getByText("own values of sum_bytes, not rates").waitFor();
  await page.keyboard.press("Control+A");
  await page.keyboard.insertText(
    `SELECT TIMESTAMP '2026-01-01' + INTERVAL (range) MINUTE, range * 10 AS "${MARKUP}" FROM range(1, 4)`,
  );
  await page.getByText("The edited SQL has not run").waitFor();
  await click("Refresh");
  assert.deepEqual(await series(), [[MARKUP, 10, 30, 20, 30]]);
});

/** The link in a tool's result, on the page under test. */
const linkOf = async (name, args) => home + new URL((await resultOf({ name, arguments: args })).explore_url).hash;

const WINDOW = { start_time: START + 60, end_time: START + 300 };
const ODD_SQL = "SELECT 'a+b & #c, 100%\u00e9' AS text, -- (*)\n  count(*) AS n FROM flows";

browse("a result's link opens the same SQL and window", home, async ({ page, fetches, settled, series }) => {
  const open = async (name, args) => {
    await page.goto("about:blank");
    await page.goto(await linkOf(name, args));
    await settled();
  };
  const args = { ...WINDOW, sql_query: ODD_SQL, window_by: "active" };
  await open("execute_hd_query", args);
  assert.deepEqual(fetches.at(-1), { ...args, proxy_name: "local", max_rows: 100_000 });
  assert.deepEqual(await series(), await call({ name: "execute_hd_query", arguments: args }));

  const named = { ...WINDOW, top: 2, dataset: "flows" };
  await open("top_talkers", named);
  const [[first], [second]] = await call({ name: "top_talkers", arguments: named });
  assert.deepEqual([...new Set((await series()).map(([label]) => label.split(" · ")[0]))], [first, second]);

  await page.goto("about:blank");
  await page.goto((await linkOf("execute_hd_query", args)).slice(0, -3));
  await page.getByText("This link is damaged").waitFor();
});

browse(
  "an export has the rows beyond those on screen",
  await linkOf("execute_hd_query", {
    ...WINDOW,
    sql_query: "SELECT n, 'é' AS text FROM range(100500) t(n) ORDER BY n",
  }),
  async ({ page, exported }) => {
    await page.getByText("The first 100,000 of 100,500").waitFor();
    const lines = await exported();
    assert.deepEqual([lines.length, lines[0], lines.at(-1)], [100_501, "n,text", "100499,é"]);
  },
);
