// Data Explore's everyday controls and its messages.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../servers.js";
import { browse } from "./page.js";
import { COMMAND, folder, home, linkTo, rowsOf, START, writeProxies } from "./service.js";

const TEN_MINUTES = { start: START, end: START + 600 };

browse(
  "sorting and exporting take all the rows, also those beyond the screen",
  linkTo({ dataset: "mesh", view: "records" }),
  async (ui) => {
    const { page, click, rows, paste, settled, totals } = ui;
    await click("dst");
    await click("dst ↑");
    assert.equal((await rows())[0][2], "10.0.1.39");
    await page.reload().then(settled);
    assert.equal((await rows())[0][2], "10.0.1.39");

    await paste({ sql: "SELECT range AS n, 'é' AS text FROM range(100500) ORDER BY 1; -- all of them" });
    await click("n");
    assert.equal((await rows())[0][0], "100499");
    await ui.sees("The first 100,000 of 100,500");
    const lines = await ui.exported();
    assert.deepEqual([lines.length, lines[0], lines[1], lines.at(-1)], [100_501, "n,text", "100499,é", "0,é"]);

    await paste({
      sql: "SELECT unnest(['10 days', '9 hours', '100 hours', '-1 minute', '1 month']::INTERVAL[]) AS age",
    });
    await click("age");
    assert.deepEqual((await rows()).flat(), ["-00:01:00", "09:00:00", "100:00:00", "10 days", "1 month"]);

    await paste({ dataset: "mesh", top: 3 });
    await click("Total");
    await click("Total ↓");
    assert.deepEqual(
      (await totals()).map(([label]) => label),
      ["10.0.0.2", "10.0.0.1", "10.0.0.0", "Other"],
    );
  },
);

browse(
  "a named query has all its rows",
  linkTo({ view: "records", named: { name: "top_talkers", values: { top: "1" } } }),
  async (ui) => {
    const { paste, sees, click, rows, exported } = ui;
    appendFileSync(
      join(folder, "queries.yaml"),
      "\n  many: {description: Many rows., sql: FROM range(600) ORDER BY 1}\n",
    );
    writeProxies({ added: { edge: { path: join(folder, "steady.csv") } } });
    // Refresh also loads the named query and the Proxy that were just added.
    await eventually(async () => {
      await click("Refresh");
      assert.ok((await ui.options("Named query")).includes("many") && (await ui.options("Proxy")).includes("added"));
    });
    await paste({ view: "records", named: { name: "many", values: {} } });
    await sees("600 rows.");
    await click("range");
    assert.deepEqual([(await rows())[0], (await exported()).length], [["599"], 601]);
  },
);

browse(
  "a record is shown whole, and its text is exported as it is",
  linkTo({ dataset: "shell", view: "records" }),
  async (ui) => {
    const { page, rows, click, exported, choose } = ui;
    assert.deepEqual(await rows(), [["2026-01-01T00:00:00Z", COMMAND, "one↵  two"]]);
    await page.getByRole("cell", { name: COMMAND }).click();
    assert.deepEqual(await page.locator("dialog[open] dd").allInnerTexts(), [
      "2026-01-01T00:00:00Z",
      COMMAND,
      "one\n  two",
    ]);
    await click("Close");
    assert.ok((await exported())[1].includes(COMMAND));
    await click("Lines");
    await choose("Column", "command");
    assert.equal((await exported())[0], `time,"${COMMAND}"`);
  },
);

const COUNTED = { measure: { kind: "count", column: "" }, top: 2 };

browse(
  "a click on Other shows its records",
  linkTo({ ...COUNTED, dimensions: [{ column: "src", prefix: 24 }, { column: "dst_port" }] }),
  async (ui) => {
    const { totals, click, sees, paste, rows } = ui;
    const [, count] = (await totals()).at(-1);
    await click("Other");
    await sees(`${count} rows.`);
    await click("Remove the filter for Other");
    await sees("108 rows.");

    // Other includes empty values, and also a list that contains a top value but is not equal to one.
    await paste({ ...COUNTED, dataset: "odd", dimensions: [{ column: "label" }] });
    await click("Other");
    assert.deepEqual(
      (await rows()).map((row) => row[1]),
      ["null", "it's"],
    );
    await paste({ ...COUNTED, dataset: "dns", dimensions: [{ column: "answers" }] });
    await click("Other");
    assert.deepEqual(
      (await rows()).map((row) => row[1]),
      ['["192.0.2.3","a.example"]'],
    );
  },
);

browse("typed SQL outlasts a reload and a change of dataset", linkTo({ sql: "SELECT 1" }), async (ui) => {
  const { page, write, settled, sees, choose, totals } = ui;
  await write("SELECT count(*) AS n FROM mesh");
  await sees("The edited SQL has not run");
  await page.reload().then(settled);
  await sees("The edited SQL has not run");
  await choose("Dataset", "mesh");
  assert.deepEqual(await totals(), [["n", 1600]]);
});

browse(
  "own SQL has the service's note on the dataset that it reads",
  linkTo({ range: TEN_MINUTES, sql: "SELECT count(*) FROM quiet" }),
  async (ui) => {
    const { page, write, click, sees } = ui;
    await sees("'quiet' has no records from");
    await write("FROM quiet");
    await click("Run");
    await sees("Reused the fetch");
    assert.match(await page.locator(".result").innerText(), /^'quiet' has no records from [^]*The result has no rows$/);
  },
);

browse(
  "errors name the control to change, and mark the place",
  linkTo({ range: TEN_MINUTES, sql: "SELECT 1,\n  nope(2) FROM flows" }),
  async (ui) => {
    const { page, write, click, sees, paste, choose, faults } = ui;
    const [mark, word] = await Promise.all(
      [".error-place", ".ace_identifier:text-is('nope')"].map((it) => page.locator(it).boundingBox()),
    );
    assert.ok(Math.abs(mark.x - word.x) < 2 && Math.abs(mark.y - word.y) < 4 && Math.abs(mark.width - word.width) < 2);
    await sees("The side panel lists the columns");
    for (const [sql, advice] of Object.entries({
      "FROM flows WHERE ts > '2020-01-01'": "Choose a time range that covers it",
      "EXPLAIN FROM flows": "choose Explain",
      "SHOW DATABASES": "The Dataset menu lists the datasets",
    })) {
      await write(sql);
      await click("Run");
      await sees(advice);
    }
    assert.equal(await page.locator(".error-place").count(), 0);

    await paste({ dataset: "odd" });
    await choose("Named query", "top_talkers");
    await sees("Choose one of these in the Dataset menu");
    await page.route("**/api/**", (route) => route.abort());
    await click("Refresh");
    await sees("The service cannot be reached. Check your connection, and choose Refresh.");
    await page.unrouteAll();
    await eventually(() => assert.ok(faults.length >= 3));
    assert.ok(faults.splice(0).every((fault) => fault.includes("ERR_FAILED")));
  },
);

browse(
  "the page fits a screen of 390 pixels",
  home,
  async ({ page, click }) => {
    for (const control of ["Stacked", "Records", "Edit SQL"]) {
      await click(control);
      const edges = await page.$$eval("header *, aside *, .toolbar *, .result, .chart, .editor", (all) =>
        all.map((it) => it.getBoundingClientRect().right),
      );
      assert.ok(Math.max(...edges) <= 390, control);
    }
    assert.ok(await page.$$eval("input.time", (boxes) => boxes.every((box) => box.scrollWidth <= box.clientWidth)));
  },
  { viewport: { width: 390, height: 800 } },
);

browse(
  "the keyboard alone builds a question, drills down and reads a record",
  home,
  async ({ page, button, field, settled, totals, range }) => {
    const press = (key) => page.keyboard.press(key).then(settled);
    const tabTo = async (control, key = "Tab") => {
      const target = await control.elementHandle();
      for (let presses = 0; !(await target.evaluate((it) => it.matches(":focus-visible"))); presses++) {
        assert.ok(presses < 40, `${control} cannot be reached`);
        await page.keyboard.press(key);
      }
    };
    await tabTo(field("End, in UTC"));
    await page.keyboard.type("00:05");
    await press("Enter");
    assert.equal((await range())[1], "2026-01-01 00:05:00");
    await tabTo(button("Add filter"));
    await press("Enter");
    await tabTo(field("Value"), "Shift+Tab");
    await page.keyboard.type("10.0.1.0/24");
    await press("Enter");
    await tabTo(field("Measure"));
    await press("n");
    const expected = await rowsOf(
      "SELECT src, count(*) FROM flows WHERE src <<= '10.0.1.0/24' AND minute(ts) < 5 GROUP BY 1 ORDER BY 2 DESC, 1",
    );
    assert.deepEqual(await totals(), expected);
    const [[host]] = expected;
    await tabTo(button(host));
    await press("Enter");
    await tabTo(button("Records"), "Shift+Tab");
    await press("Enter");
    await tabTo(button("bytes"));
    await press("Enter");
    await tabTo(page.locator(".records"), "Shift+Tab");
    await press("End");
    await press("Enter");
    const [[least]] = await rowsOf(`SELECT min(bytes) FROM flows WHERE src = '${host}' AND minute(ts) < 5`);
    assert.equal(await page.locator("dialog[open] dd").last().innerText(), String(least));
    await press("Escape");
    await tabTo(button("Edit SQL"));
    await press("Enter");
    await press("Control+A");
    await page.keyboard.insertText("SELECT 42 AS answer");
    await press("Control+Enter");
    await page.getByRole("cell", { name: "42" }).waitFor();
    await tabTo(button("Copy as tool call"), "Shift+Tab");
  },
);
