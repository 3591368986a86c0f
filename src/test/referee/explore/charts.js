// Tests Data Explore's charts on realistic logs.
import assert from "node:assert/strict";
import { browse } from "./page.js";
import { call, linkTo, resultOf, rowsOf, START, withoutExternalFiles } from "./service.js";

const COUNT = { kind: "count", column: "" };
const TEN_MINUTES = { start: START, end: START + 600 };

browse("each flow format opens on its real traffic", linkTo({ proxy: "suricata" }), async (ui) => {
  const { totals, choose, chosen, click, sees } = ui;
  assert.deepEqual(await totals(), [
    ["10.0.0.1", 900],
    ["192.0.2.9", 70],
  ]);
  await choose("Dataset", "eve");
  assert.deepEqual(await totals(), [["10.0.0.1", 3]]);
  await choose("Measure", "Sum of");
  await sees("The real traffic is in eve_flows");
  await click("Open eve_flows");
  assert.equal(await chosen("Dataset"), "eve_flows");
  const largest = { nfdump: ["10.0.0.3", 4_500_000], goflow2: ["2001:db8::1", 3000], argus: ["10.0.0.2", 3000] };
  for (const proxy in largest) {
    await choose("Proxy", proxy);
    assert.deepEqual([await chosen("Measure"), (await totals())[0]], ["Bits per second of", largest[proxy]]);
  }
});

browse(
  "a real Suricata log opens on what its host sent",
  linkTo({ proxy: "sample" }),
  async ({ totals }) => assert.deepEqual((await totals())[0], ["192.168.168.100", 62_146]),
  { skip: withoutExternalFiles },
);

browse("a rate spreads each flow, in buckets of a chosen size", linkTo({ dataset: "long" }), async (ui) => {
  const { series, choose, paste, field, settled, click, rows, sees } = ui;
  await choose("Bucket", "5 minutes");
  assert.deepEqual(await series(), [
    ["10.0.0.1", 8000, 8000, 8000, 8000, 1_200_000],
    ["10.0.9.2", 0, 8, 2, 8, 300],
  ]);
  await field("Spread each flow over its duration").click().then(settled);
  assert.deepEqual((await series())[0], ["10.0.0.1", 0, 32_000, 8000, 32_000, 1_200_000]);

  // The long flow began before this range.
  await paste({ dataset: "long", range: { start: START + 300, end: START + 600 } });
  assert.deepEqual(await series(), [["10.0.0.1", 8000, 8000, 8000, 8000, 300_000]]);
  await click("Records");
  assert.equal((await rows()).length, 1);

  await paste({ dataset: "week", step: 1 });
  await sees("Choose a larger Bucket");
});

browse(
  "bits per second are of bytes, whatever was measured before",
  linkTo({ dataset: "long" }),
  async ({ choose, chosen, options }) => {
    for (const [kind, column] of [
      ["Distinct values of", "dst"],
      ["Distinct values of", "dst_port"],
      ["Sum of", "packets"],
    ]) {
      await choose("Measure", kind);
      await choose("Measured column", column);
      await choose("Measure", "Bits per second of");
      assert.deepEqual([await chosen("Measured column"), await options("Measured column")], ["bytes", ["bytes"]]);
    }
  },
);

const PARTIAL = { dataset: "steady", range: { start: START, end: START + 190 }, step: 60, dimensions: [] };

browse("a partial bucket is marked, and left out of Min", linkTo({ ...PARTIAL, measure: COUNT }), async (ui) => {
  const { series, onChart, exported, sees, paste, click } = ui;
  const marks = () =>
    onChart((chart) => chart.getOption().series[0].markArea.data.map(([from, to]) => (from.xAxis + to.xAxis) / 2000));
  assert.deepEqual([await series(), await marks()], [[["records", 6, 6, 6, 6, 19]], [START + 180]]);
  await sees("A dashed frame marks a partial bucket");
  assert.equal((await exported()).at(-1), "2026-01-01T00:03:00Z,1,10");
  await paste({ ...PARTIAL, measure: { kind: "distinct", column: "ts" } });
  assert.deepEqual(await series(), [["distinct_ts", 6, 6, 6, 6, 19]]);
  await click("Edit SQL");
  assert.deepEqual([await series(), await marks()], [[["distinct_ts", 6, 6, 6, 6]], [START + 180]]);
  await paste({
    ...PARTIAL,
    sql: "SELECT time_bucket(INTERVAL 3 MINUTE, ts) AS ts, sum(bytes) AS bytes FROM steady GROUP BY 1",
  });
  assert.deepEqual(await series(), [["bytes", 1800, 1800, 1800, 1800]]);

  // A bucket with no records has no distinct values.
  await paste({ ...PARTIAL, range: { start: START, end: START + 1200 }, measure: { kind: "distinct", column: "ts" } });
  assert.deepEqual(await series(), [["distinct_ts", 0, 6, 3, 6, 60]]);
});

browse(
  "each measure is a series",
  linkTo({
    range: TEN_MINUTES,
    named: { name: "traffic_by_minute", values: { dataset: "flows", network: "10.0.0.0/8" } },
  }),
  async ({ series, paste, choose }) => {
    const labels = async () => (await series()).map(([label]) => label);
    assert.deepEqual(await labels(), ["bytes_from", "bytes_to"]);
    const measures = "count(*) AS a, count(DISTINCT src) AS b FROM flows WHERE protocol = 6 GROUP BY ALL";
    await paste({ range: TEN_MINUTES, sql: `SELECT date_trunc('minute', ts) AS t, protocol, ${measures}` });
    assert.deepEqual(await labels(), ["6 · a", "6 · b"]);
    await choose("Charted measure", "a");
    assert.deepEqual(await labels(), ["6"]);
    const sql = `SELECT 'tcp' AS name, 1221 AS asn, ${measures}`;
    await paste({ range: TEN_MINUTES, sql });
    assert.deepEqual(await series(), [["tcp · 1221", ...(await rowsOf(sql))[0].slice(2)]]);
  },
);

browse("the builder groups and filters by network and service", linkTo({ dataset: "long" }), async (ui) => {
  const { choose, totals, click, page } = ui;
  await choose("Column", "src network");
  assert.deepEqual(await totals(), [
    ["office", 1_200_000],
    ["(empty)", 300],
  ]);
  await choose("Column", "service by port");
  await click("domain");
  assert.deepEqual(await totals(), [["domain", 300]]);
  await page.getByLabel("Value").focus();
  await page.waitForSelector('#suggestions option[value="https"]', { state: "attached" });
});

browse(
  "the builder groups and filters by country and AS",
  linkTo({ dataset: "long", dimensions: ["dst country", "dst AS", "dst AS name"].map((column) => ({ column })) }),
  async ({ totals, click }) => {
    const telstra = ["(empty) · 1221 · Telstra Pty Ltd", 300];
    assert.deepEqual(await totals(), [["GB · (empty) · (empty)", 1_200_000], telstra]);
    await click(telstra[0]);
    assert.deepEqual(await totals(), [telstra]);
  },
  { skip: withoutExternalFiles },
);

const BOTH_ENDS = [{ column: "src" }, { column: "dst" }];

browse("a tool call gives the whole table, with labels", linkTo({ dimensions: BOTH_ENDS, top: 20 }), async (ui) => {
  const { series, toolCall, paste } = ui;
  const { columns, rows, truncated } = await resultOf(await toolCall());
  assert.deepEqual(
    [truncated, columns.map(({ name }) => name).join(" ")],
    [false, "src dst sum_bytes average_bits_per_second peak_bits_per_second peak_bucket_of_5_seconds"],
  );
  assert.deepEqual(
    rows.map(([src, dst, total, average, peak]) => [
      src.startsWith("Other") ? "Other" : `${src} · ${dst}`,
      peak,
      average,
      total,
    ]),
    (await series()).map(([label, , max, average, , total]) => [label, max, average, total]),
  );
  await paste({ dataset: "long", dimensions: [], range: { start: START + 300, end: START + 600 } });
  assert.equal((await call(await toolCall()))[0][0], 300_000);
  await paste({ dataset: "mesh", view: "records" });
  assert.equal((await resultOf(await toolCall())).row_count, 1600);
});

browse(
  "a Sankey diagram fits, is not mostly Other, and has its table's colours",
  linkTo({ dataset: "mesh", top: 30 }),
  async (ui) => {
    const { page, paste, onChart, totals, sees, click, rows } = ui;
    const swatches = () => page.$$eval(".statistics .swatch", (all) => all.map((swatch) => swatch.style.background));
    assert.equal(new Set(await swatches()).size, 31);

    for (const top of [40, 10]) {
      await paste({ dataset: "mesh", dimensions: BOTH_ENDS, view: "sankey", top });
      const { height, nodes } = await onChart((chart) => {
        const data = chart.getModel().getSeriesByIndex(0).getData();
        const { style } = globalThis.document.createElement("i");
        const nodes = data.mapArray((i) => {
          style.background = data.getRawDataItem(i).itemStyle.color;
          return { ...data.getRawDataItem(i), ...data.getItemLayout(i), color: style.background };
        });
        return { height: chart.getHeight(), nodes };
      });
      assert.ok(nodes.every(({ y, dy }) => y > -1 && dy > 0 && y + dy <= height));
      const sources = nodes.filter(({ dimension }) => dimension === 0);
      const [first] = sources;
      assert.deepEqual([first.text, first.value], ["10.0.0.0", 4000]);
      const other = sources.find(({ text }) => text === "Other")?.value ?? 0;
      assert.ok(other < sources.reduce((sum, { value }) => sum + value, 0) / 2);
      const colorBySource = new Map(sources.map(({ text, color }) => [text, color]));
      assert.deepEqual(
        await swatches(),
        (await totals()).map(([label]) => colorBySource.get(label.split(" · ")[0])),
      );
    }
    await sees("Of 129 kB, the diagram leaves out the 68 kB whose src and dst are Other.");
    await click("10.0.0.0 · Other");
    await sees("30 rows.");
    assert.ok((await rows()).every(([, src, dst]) => src === "10.0.0.0" && Number(dst.split(".")[3]) >= 10));
  },
);
