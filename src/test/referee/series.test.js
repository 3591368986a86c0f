// How the charts of the chat and of Data Explore read a result's columns.
import assert from "node:assert/strict";
import { test } from "node:test";
import { buildSync } from "esbuild";
import { inProject } from "./servers.js";

const [{ text }] = buildSync({
  entryPoints: [inProject("src/main/resources/io/hdmcp/server/explore/page/series.js")],
  bundle: true,
  format: "esm",
  write: false,
}).outputFiles;
const { plotOf } = await import(`data:text/javascript,${encodeURIComponent(text)}`);

const hour = (number) => new Date(number * 3_600_000).toISOString();

/**
 * Plots the rows, and returns each series as "label: values". `columns` lists each column's name and, unless it is
 * BIGINT, its type.
 */
function drawn(columns, ...rows) {
  const described = columns.split(", ").map((column) => column.split(" "));
  const plot = plotOf({ columns: described.map(([name, type = "BIGINT"]) => ({ name, type })), rows });
  return plot.series?.map(({ label, points, total }) => `${label}: ${total ?? points.join()}`) ?? plot;
}

test("a number that says which is part of the name, and the last column is drawn", () => {
  for (const name of ["id_resp_p", "service", "number", "tcp_flags", "status", "src_as"]) {
    assert.deepEqual(drawn(`host VARCHAR, ${name}, bytes HUGEINT`, ["a", 80, 5], ["b", 22, 7]), [
      "a · 80: 5",
      "b · 22: 7",
    ]);
  }
  assert.deepEqual(drawn("host VARCHAR, sent HUGEINT, peers, flows", ["a", 9, 1, 5], ["b", 8, 2, 7]), ["a: 5", "b: 7"]);
  assert.match(drawn("t TIMESTAMP, bytes HUGEINT, protocol", [hour(0), 5, 6]), /protocol does not look like one/);
});

test("beside a time alone, each amount is a series", () => {
  assert.deepEqual(drawn("t TIMESTAMP, flows_per_hour, bytes", [hour(0), 1, 5], [hour(1), 2, 7]), [
    "flows_per_hour: 1,2",
    "bytes: 5,7",
  ]);
});

test("a time that belongs to each row's own series is no axis", () => {
  assert.deepEqual(drawn("host VARCHAR, first_seen TIMESTAMP, bytes", ["a", hour(0), 5], ["b", hour(1), 7]), [
    `a · ${hour(0)}: 5`,
    `b · ${hour(1)}: 7`,
  ]);
});

test("a line breaks at missing buckets, but not at a short month", () => {
  assert.deepEqual(drawn("t TIMESTAMP, n", ...[0, 2, 5, 20].map((at) => [hour(at), 6])), ["n: 6,,6,,,6,,,6"]);
  assert.deepEqual(drawn("t DATE, n", ["2026-01-01", 1], ["2026-02-01", 2], ["2026-03-01", 3]), ["n: 1,2,3"]);
});

test("a measure never names a series, wherever it stands and however its name ends", () => {
  const rows = [
    [hour(0), 5, 6, 1],
    [hour(1), 7, 6, 2],
  ];
  for (const name of ["export HUGEINT", "distinct_dst_port", "by_udp HUGEINT", "FlowsPerHour"])
    assert.deepEqual(drawn(`t TIMESTAMP, ${name}, protocol, n_dst_port`, ...rows), ["6: 1,2"], name);
});
