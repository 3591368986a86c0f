// Data Explore's time range: where it opens, how it is changed, and how it follows the clock.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../servers.js";
import { browse } from "./page.js";
import { folder, linkTo, resultOf, START } from "./service.js";

const now = () => Math.floor(Date.now() / 1000);
const WEEK = { dataset: "week", measure: { kind: "count", column: "" } };

browse(
  "the boxes always give the range of the figures",
  linkTo({ ...WEEK, range: { start: START + 7200, end: START + 9000 } }),
  async (ui) => {
    const { page, field, range, fetches, settled, sees, totals, type } = ui;
    await field("Start, in UTC").fill("10:00");
    await page.keyboard.press("Tab");
    await sees("Start must be before End. The range has not changed.");
    await page.keyboard.type("2026-01-01 11:00");
    await page.keyboard.press("Tab").then(settled);
    const typed = ["2026-01-01 10:00:00", "2026-01-01 11:00:00"];
    assert.deepEqual(
      [await range(), fetches.at(-1).start_time, await totals()],
      [typed, START + 36_000, [["10.0.0.1", 1]]],
    );

    for (const refused of ["2026-01-01 09:00", "2026-02-30 00:00", "soon"]) {
      await field("End, in UTC").fill(refused);
      await page.keyboard.press("Tab");
      await sees("The range has not changed.");
      assert.deepEqual(await range(), typed);
    }
    for (const [refused, shown] of [
      ["500", "50"],
      ["", "50"],
      ["0", "1"],
    ]) {
      await type("Top and the rest as Other", refused);
      assert.equal(await field("Top and the rest as Other").inputValue(), shown);
      assert.ok(page.url().includes(`&top=${shown}&`));
    }
  },
);

browse(
  "a drag gives every bucket that it touches",
  linkTo({ ...WEEK, view: "bars", range: { start: START, end: START + 7 * 86_400 } }),
  async (ui) => {
    const { page, onChart, range, settled, totals } = ui;
    const box = await page.locator(".chart").boundingBox();
    const xOf = async (hours) =>
      box.x +
      (await onChart((chart, time) => chart.convertToPixel({ xAxisIndex: 0 }, time), (START + hours * 3600) * 1000));
    const drag = async (from, to) => {
      await page.mouse.move(from, box.y + 40);
      await page.mouse.down();
      await page.mouse.move(to, box.y + 40);
      await page.mouse.up().then(settled);
    };
    const bar = await xOf(84);
    await drag(bar - 4, bar + 4);
    assert.deepEqual(
      [await range(), await totals()],
      [["2026-01-04 12:00:00", "2026-01-04 15:00:00"], [["10.0.0.1", 103]]],
    );
    await page.goBack();
    await eventually(async () => assert.deepEqual(await totals(), [["10.0.0.1", 268]]));
    await drag(await xOf(160), box.x + box.width - 2);
    assert.deepEqual(await range(), ["2026-01-07 15:00:00", "2026-01-08 00:00:00"]);
  },
);

browse("times are shown and typed in a chosen zone", linkTo({ dataset: "steady", view: "records" }), async (ui) => {
  const { choose, range, rows, type, click, onChart, sees, field } = ui;
  await choose("Time zone", "Asia/Tokyo");
  assert.deepEqual(
    [await range(), (await rows())[0][0]],
    [["2026-01-01 09:00:00", "2026-01-01 09:10:00"], "2026-01-01T09:09:50+09:00"],
  );
  await type("Start, in Asia/Tokyo", "09:05");
  await sees("30 rows.");
  await click("Add filter");
  await ui.page.getByLabel("Column").first().selectOption({ label: "ts" }).then(ui.settled);
  await type("Value", "2026-01-01 09:09");
  await sees("6 rows.");
  assert.equal(await field("Value").inputValue(), "2026-01-01T09:09:00+09:00");
  await click("Lines");
  const ticks = await onChart((chart) =>
    chart
      .getModel()
      .getComponent("xAxis")
      .axis.getViewLabels()
      .map((label) => label.formattedLabel),
  );
  assert.ok(ticks.includes("09:06"), ticks.join());

  // The clocks skip this hour.
  await choose("Time zone", "Europe/Berlin");
  await type("End, in Europe/Berlin", "2026-03-29 02:30");
  await sees("Write a time that exists");
  await type("End, in Europe/Berlin", "2026-03-29 03:30");
  await choose("Time zone", "UTC");
  assert.equal((await range())[1], "2026-03-29 01:30:00");
  await ui.paste({ zone: "America/New_York", range: { start: 1762061400, end: 1762065000 } });
  assert.deepEqual(await range(), ["2025-11-02 01:30:00-04:00", "2025-11-02 01:30:00-05:00"]);
});

browse(
  "outlying times do not spoil the opening range, and future ones are explained",
  linkTo({ dataset: "outliers" }),
  async (ui) => {
    const { range, totals, choose, sees, button } = ui;
    assert.deepEqual(
      [await range(), await totals()],
      [["2026-01-01 00:00:00", "2026-01-01 00:10:00"], [["10.0.0.1", 6000]]],
    );
    await choose("Dataset", "ahead");
    await sees("All the records are dated in the future");
    await sees("--time-zone");
    assert.equal(await button("Show the newest").count(), 0);
  },
);

browse(
  "a change of dataset or a pasted link reaches the present",
  linkTo({ dataset: "ahead" }),
  async ({ choose, chosen, paste, fetches, totals }) => {
    for (const open of [() => paste({ dataset: "ahead", range: { last: 900 } }), () => choose("Dataset", "quiet")]) {
      // The page's clock may be a second behind the service's.
      const later = fetches.at(-1).end_time + 1;
      await sleep((later + 1) * 1000 - Date.now());
      await open();
      assert.ok(fetches.at(-1).end_time >= later);
    }
    // A log that has been quiet for ten minutes opens on a range that follows the clock.
    assert.match(await chosen("Time range"), /^Last /);
    assert.deepEqual(await totals(), [["10.0.0.1", 200]]);
  },
);

browse(
  "newer records are announced, and auto refresh leaves a time that is being typed",
  linkTo({ dataset: "stopped" }),
  async ({ page, click, choose, totals, field, fetches, settled, button }) => {
    assert.equal(await button("Newer records").count(), 0);
    appendFileSync(join(folder, "stopped.csv"), `${now() - 5},10.0.0.7,1\n`);
    const described = () => resultOf({ name: "describe_hd", arguments: { dataset: "stopped" } });
    await eventually(async () => assert.equal((await described()).proxies[0].datasets[0].records, 61));
    await page.clock.fastForward(30_000);
    await click("Newer records");
    assert.deepEqual(await totals(), [["10.0.0.7", 1]]);

    await choose("Auto refresh", "Every 10 seconds");
    await Promise.all([page.waitForRequest("**/query"), page.clock.fastForward(11_000)]).then(settled);
    assert.equal(fetches.length, 3);
    await field("Start, in UTC").fill("2026-0");
    await page.clock.fastForward(180_000);
    await button("As of 3 minutes ago").waitFor();
    assert.deepEqual([await field("Start, in UTC").inputValue(), fetches.length], ["2026-0", 3]);
  },
  { hasFakeClock: true },
);

browse("Back discards what was typed and not submitted", linkTo({ dataset: "mesh", top: 1 }), async (ui) => {
  const { page, click, field, totals, range, button } = ui;
  const before = [await totals(), await range()];
  for (const [label, text] of [
    ["Value", "10.0.0.9"],
    ["End, in UTC", "00:30"],
  ]) {
    await click("10.0.0.0");
    await field(label).focus();
    await page.keyboard.press("Control+A");
    await page.keyboard.type(text);
    await page.goBack();
    await button("Other").waitFor();
    await click("Stacked");
    assert.deepEqual([await totals(), await range()], before);
  }
});
