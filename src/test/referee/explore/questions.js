// Tests building a query in Data Explore, writing one in SQL, and opening one from a link.
import assert from "node:assert/strict";
import { browse } from "./page.js";
import { call, home, linkTo, MARKUP, resultOf, rowsOf, START } from "./service.js";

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
  const rows = await call(await ui.toolCall());
  assert.deepEqual(
    rows.map(([src, port, average]) => [`${src} · ${port}`, average]),
    expected,
  );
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
  async ({ page, click, button, settled, write }) => {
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

    // This query would wait behind the cancelled one, if that were still running.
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
  await page.getByText("Enter port in the side panel.").waitFor();
  assert.equal(await page.getByRole("alert").count(), 0);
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

/** Calls a tool, and returns its result's Data Explore link, pointed at the page under test. */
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
