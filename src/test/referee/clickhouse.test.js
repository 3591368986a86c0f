// The built jar against a current ClickHouse server: its newer types, and Data Explore on its tables.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { MEASURES } from "../../main/resources/io/hdmcp/server/explore/page/measures.js";
import { topValuesSql } from "../../main/resources/io/hdmcp/server/explore/page/records-sql.js";
import { seriesSql } from "../../main/resources/io/hdmcp/server/explore/page/series-sql.js";
import { browse, hashOf } from "./explore/page.js";
import { callTool, eventually, freePort, inProject, launcher, start } from "./servers.js";

const folder = mkdtempSync(join(tmpdir(), "hd-mcp-referee-"));
const url = new URL(`http://127.0.0.1:${await freePort()}`);
writeFileSync(
  join(folder, "config.xml"),
  `<clickhouse><listen_host>127.0.0.1</listen_host><http_port>${url.port}</http_port><tcp_port>${await freePort()}</tcp_port>
   <users_config>${inProject("src/test/resources/clickhouse-users.xml")}</users_config></clickhouse>`,
);
const server = spawn(
  "java",
  [
    ...["-Xss8m", "-cp", ["target/test-classes", "target/hd-mcp.jar"].map(inProject).join(delimiter)],
    "io.hdmcp.testing.EmbeddedClickHouse",
    fileURLToPath(new URL(`node_modules/@chdb/lib-linux-${process.arch}-gnu/libchdb.so`, import.meta.url)),
    ...["data", "config.xml"].map((name) => join(folder, name)),
  ],
  { cwd: folder, stdio: ["pipe", "inherit", "inherit"] },
);
after(async () => {
  server.kill("SIGKILL");
  await once(server, "close");
  rmSync(folder, { recursive: true });
});

async function run(sql) {
  const reply = await fetch(new URL("?allow_suspicious_low_cardinality_types=1", url), { method: "POST", body: sql });
  const text = await reply.text();
  assert.equal(reply.status, 200, text);
  return text.trim();
}

const version = await eventually(() => run("SELECT version()"));
for (const sql of [
  "CREATE DATABASE net",
  `CREATE TABLE net.flows (
     ts DateTime64(3, 'Asia/Kolkata') COMMENT 'When it began', fine Nullable(DateTime64(9)), tenth DateTime64(1), day Date32, received DateTime('America/Lima'),
     v4 IPv4, v6 IPv6, exporter LowCardinality(IPv6), hop Nullable(IPv6), name LowCardinality(Nullable(String)), country LowCardinality(FixedString(2)),
     ok Bool, wide Int128, widest UInt256, price Nullable(Decimal(9, 2)), huge Decimal(50, 1), side Enum16('in' = 1, 'out' = 1000),
     path Array(LowCardinality(String)), tags Map(String, UInt8), either Variant(UInt8, String), total SimpleAggregateFunction(sum, UInt64), input UInt8 EPHEMERAL 1
   ) ENGINE = MergeTree ORDER BY ts COMMENT 'Made-up flows'`,
  `INSERT INTO net.flows VALUES
   ('2026-01-01 05:30:00.123', '2026-01-01 00:00:00.123456789', '1969-12-31 23:59:59.9', '1950-06-01', 1767225600, '10.0.0.1', '2001:db8::1', '::ffff:10.0.0.9', NULL, 'é', 'DE',
    true, '-170141183460469231731687303715884105728', '340282366920938463463374607431768211456', -1.25, 1.5, 'out', ['a'], {'k': 1}, 7, 5),
   ('2026-01-01 05:31:00', NULL, 0, '2299-12-31', 0, '255.255.255.255', '::ffff:10.0.0.1', '::1', 'fe80::1', NULL, '',
    false, 1, 1, NULL, 0, 'in', [], {}, NULL, 6),
   ('2026-01-01 05:32:00', '2026-01-01 00:00:01', 0, '2026-01-01', 0, '0.0.0.0', '2001:db9::', '::1', '::2', 'b', 'FR',
    false, 2, 2, 0, 0, 'in', [], {}, 'x', 7)`,
  ...["DateTime", "UInt64"].map(
    (type) => `CREATE VIEW net.by_${type} AS SELECT CAST(1767225600 + number * 3, '${type}') AS ts,
     toIPv4(toUInt32(167772160 + number % 7 * 100)) AS src, nullIf(number % 5, 0) AS port, number * 999 AS bytes FROM numbers(1000)`,
  ),
  // Each flow lasts ten minutes, and one begins every minute.
  `CREATE VIEW net.lasting AS SELECT toDateTime(1767225600 + number * 60) AS ts, ts + 600 AS end_ts,
     toIPv4('10.0.0.1') AS src, 60000 AS bytes FROM numbers(60)`,
])
  await run(sql);

const PROXY_CONFIG_PATH = join(folder, "proxies.yaml");
writeFileSync(
  PROXY_CONFIG_PATH,
  `proxies: {ch: {type: clickhouse, url: '${url.origin}', database: net, tables: {flows: {time_column: ts}, by_DateTime: {time_column: ts}, by_UInt64: {time_column: ts}, lasting: {time_column: ts}}}}`,
);
const service = await start(launcher, ["serve", "--explore"], { PROXY_CONFIG_PATH, HD_MCP_WHOLE_WINDOW_RECORDS: "0" });
const wholeWindows = await start(launcher, ["serve"], { PROXY_CONFIG_PATH });

const call = (name, input = {}, on = service) => callTool(on, name, input);

test(`ClickHouse ${version} describes its table`, async () => {
  const [flows] = (await call("describe_hd")).proxies[0].datasets;
  assert.deepEqual(
    [flows.description, flows.columns[0].description, flows.records, flows.start_time],
    ["Made-up flows", "When it began", 3, 1767225600],
  );
  assert.doesNotMatch(JSON.stringify(await call("hd_doctor")), /"fail"/);
});

test("each type comes exactly, or as text", async () => {
  const { columns, rows } = await call("execute_hd_query", {
    sql_query: "FROM flows ORDER BY ts",
    start_time: 1767225600,
    end_time: 1767225720,
  });
  assert.deepEqual(
    Object.fromEntries(columns.map(({ name, type }, i) => [name, [type, ...rows.map((row) => row[i])]])),
    {
      ts: ["TIMESTAMP", "2026-01-01T00:00:00.123Z", "2026-01-01T00:01:00Z"],
      fine: ["TIMESTAMP_NS", "2026-01-01T00:00:00.123456789Z", null],
      tenth: ["TIMESTAMP", "1969-12-31T23:59:59.900Z", "1970-01-01T00:00:00Z"],
      day: ["TIMESTAMP", "1950-06-01T00:00:00Z", "2299-12-31T00:00:00Z"],
      received: ["TIMESTAMP", "2026-01-01T00:00:00Z", "1970-01-01T00:00:00Z"],
      v4: ["ADDRESS", "10.0.0.1", "255.255.255.255"],
      v6: ["ADDRESS", "2001:db8::1", "10.0.0.1"],
      exporter: ["ADDRESS", "10.0.0.9", "::1"],
      hop: ["ADDRESS", null, "fe80::1"],
      name: ["VARCHAR", "é", null],
      country: ["VARCHAR", "DE", ""],
      ok: ["BOOLEAN", true, false],
      wide: ["HUGEINT", "-170141183460469231731687303715884105728", 1],
      widest: ["BIGNUM", "340282366920938463463374607431768211456", 1],
      price: ["DECIMAL(38,2)", -1.25, null],
      huge: ["VARCHAR", "1.5", "0"],
      side: ["VARCHAR", "out", "in"],
      path: ["VARCHAR", "['a']", "[]"],
      tags: ["VARCHAR", "{'k':1}", "{}"],
      either: ["VARCHAR", "7", null],
      total: ["HUGEINT", 5, 6],
    },
  );
});

for (const [condition, totals] of Object.entries({
  "v4 <<= '10.0.0.0/8'": [5],
  "v4 IN ('10.0.0.1', '255.255.255.255')": [5, 6],
  "v6 <<= '2001:db8::/32'": [5],
  "v6 <<= '10.0.0.0/8'": [6],
  "v6 > '2001:db8::ff'": [7],
  "exporter IN ('10.0.0.9', '::5')": [5],
  "hop IS NULL OR hop = '::2'": [5, 7],
  "name = 'é'": [5],
  "name <> 'é'": [7],
  "country = ''": [6],
  "NOT ok": [6, 7],
  "wide < 0 OR wide = 2": [5, 7],
  "side = 'out'": [5],
  "either IS NULL": [6],
  "ts > '2026-01-01 00:00:00.1225' AND ts <= '2026-01-01 00:01:00'": [5, 6],
  "fine = '2026-01-01 00:00:00.123456789'": [5],
  "tenth < '1970-01-01'": [5],
  "day < '1960-01-01' OR day > '2200-01-01'": [5, 6],
  "received > '2000-01-01'": [5],
})) {
  test(`ClickHouse applies ${condition}`, async () => {
    const { rows, fetched } = await call("execute_hd_query", {
      sql_query: `SELECT total FROM flows WHERE ${condition} ORDER BY 1`,
    });
    assert.deepEqual([rows.flat(), fetched[0].records], [totals, totals.length]);
  });
}

for (const table of ["by_DateTime", "by_UInt64"]) {
  test(`ClickHouse groups every chart of ${table} that Data Explore builds`, async () => {
    const dataset = (await call("describe_hd")).proxies[0].datasets.find(({ name }) => name === table);
    const filters = [
      { column: "src", op: "is not in", value: "10.0.2.0/24" },
      { column: "bytes", op: ">", value: "5000" },
    ];
    const dimensions = [{ column: "src", prefix: 24 }, { column: "port" }];
    const state = { filters, exclusions: [], dimensions, top: 3 };
    const within = { start: 1767225607, end: 1767228000 };
    const statements = Object.keys(MEASURES).flatMap((kind) => {
      const measure = { kind, column: kind === "distinct" ? "port" : "bytes" };
      return [
        seriesSql({ ...state, filters: [], dimensions: [], measure }, dataset, 600, {}),
        seriesSql({ ...state, measure }, dataset, 600, { within }),
      ];
    });
    const sankey = seriesSql({ ...state, view: "sankey", measure: { kind: "count" } }, dataset, 600, {});
    for (const sql_query of [...statements, sankey, topValuesSql(dimensions[0], state, dataset, { within })]) {
      const input = { sql_query, start_time: 1767225600, end_time: 1767228600, max_rows: 500 };
      const [pushed, whole] = await Promise.all(
        [service, wholeWindows].map((on) => call("execute_hd_query", input, on)),
      );
      assert.deepEqual([pushed.columns, pushed.rows], [whole.columns, whole.rows], sql_query);
      assert.ok(pushed.fetched[0].groups < 200, `${JSON.stringify(pushed.fetched)} for ${sql_query}`);
    }
  });
}

test("each type is grouped, counted and compared as its records are", async () => {
  const { columns } = await call("execute_hd_query", { sql_query: "FROM flows" });
  for (const { name } of columns) {
    for (const sql_query of [
      `SELECT "${name}", count(*) FROM flows GROUP BY 1 ORDER BY 1`,
      `SELECT min("${name}"), max("${name}") FROM flows`,
      `SELECT count("${name}") FROM flows`,
    ]) {
      const [pushed, whole] = await Promise.all(
        [service, wholeWindows].map((on) => call("execute_hd_query", { sql_query }, on)),
      );
      assert.deepEqual([pushed.columns, pushed.rows], [whole.columns, whole.rows], sql_query);
      assert.ok(pushed.fetched[0].grouping, sql_query);
    }
  }
});

browse(
  "Data Explore has ClickHouse filter and group",
  service.all[2] + hashOf({ dataset: "by_DateTime", top: 2 }),
  async (ui) => {
    const { click, type, totals, series, sees, paste, page, toolCall, options } = ui;
    assert.deepEqual(await ui.range(), ["2026-01-01 00:00:00", "2026-01-01 00:50:00"]);
    await click("Add filter");
    await type("Value", "10.0.0.0/23");
    const sums = await run(
      "SELECT src, sum(bytes) FROM net.by_DateTime WHERE src < toIPv4('10.0.2.0') GROUP BY 1 ORDER BY 2 DESC",
    );
    const [first, second, ...rest] = sums.split("\n").map((line) => [line.split("\t")[0], Number(line.split("\t")[1])]);
    assert.deepEqual(await totals(), [first, second, ["Other", rest.reduce((sum, row) => sum + row[1], 0)]]);
    await click("Explain");
    assert.match(await page.locator("dialog[open]").innerText(), /The store applies: src [^]*The store computes: /);
    await click("Close");
    const { name, arguments: input } = await toolCall();
    const { rows, fetched } = await call(name, input);
    assert.deepEqual([rows[0].slice(0, 2), Boolean(fetched[0].grouping)], [first, true]);
    await click("Other");
    await sees("572 rows.");
    // This service has no address databases and no named networks.
    assert.deepEqual(await options("Column"), ["src", "port", "bytes"]);

    // A flow that began before the range counts only for its part inside the range. This range does not start on a
    // bucket boundary.
    await paste({ dataset: "lasting", range: { start: 1767226830, end: 1767227430 }, step: 60 });
    assert.deepEqual(await series(), [["10.0.0.1", 8000, 8000, 8000, 8000, 600_000]]);
    await sees("Flows that began more than 30 minutes before this range are left out.");
  },
);
