// The builder's SQL.
import { kindOf, literal, quoted } from "./columns.js";
import { conditionOf } from "./filters.js";
import { MEASURES } from "./measures.js";
import { iso } from "./time.js";
/** @import {Column, Dataset, Dimension, Filter, Span, State} from "./types.js" */

/** The IPv6 length that goes with each IPv4 one. @type {Record<number, number>} */
export const PREFIXES = { 8: 32, 16: 48, 24: 64 };

/** @param {Dataset} dataset @param {string | null | undefined} name */
export const columnOf = (dataset, name) => dataset.columns?.find((column) => column.name === name);

/** @param {Dataset} dataset @param {Filter[]} filters @param {Span} [within] */
function fromWhere(dataset, filters, within) {
  const conditions = filters.map((filter) =>
    conditionOf(filter, /** @type {Column} */ (columnOf(dataset, filter.column))),
  );
  const time = columnOf(dataset, dataset.time_column);
  if (time && within) {
    const bound = (/** @type {number} */ seconds) => (kindOf(time) === "time" ? literal(iso(seconds)) : seconds);
    if (within.start !== null) conditions.push(`${quoted(time.name)} >= ${bound(within.start)}`);
    conditions.push(`${quoted(time.name)} < ${bound(within.end)}`);
  }
  const applied = conditions.filter(Boolean);
  return `FROM ${quoted(dataset.name)}${applied.length > 0 ? `\n  WHERE ${applied.join(" AND ")}` : ""}`;
}

/** @param {Dimension} dimension */
const keyOf = ({ column, prefix }) =>
  prefix ? `ip_prefix(${quoted(column)}, ${prefix}, ${PREFIXES[prefix]})` : quoted(column);

/** From 1970, as the chart counts them; DuckDB's own origin is in 2000. @param {Column} time @param {number} step */
function bucketOf(time, step) {
  const instant = kindOf(time) === "time" ? quoted(time.name) : `epoch_ms(${quoted(time.name)}::BIGINT * 1000)`;
  return `time_bucket(INTERVAL ${step} SECOND, ${instant}, TIMESTAMP 'epoch')`;
}

/**
 * One row for each bucket and series, and one with no bucket for each series' total. The series with no rank is the rest.
 * @param {State} state @param {Dataset} dataset @param {number} step @param {Span} [within]
 */
export function seriesSql({ filters, dimensions, measure, top }, dataset, step, within) {
  const time = columnOf(dataset, dataset.time_column);
  const { aggregate, takes } = MEASURES[measure.kind];
  const value = aggregate.replace("$", "amount");
  const keys = dimensions.map(({ column }) => (/^\w+$/.test(column) ? `by_${column}` : quoted(`by_${column}`)));
  const picked = [
    ...(time ? [`${bucketOf(time, step)} AS bucket`] : []),
    ...dimensions.map((dimension, i) => `${keyOf(dimension)} AS ${keys[i]}`),
    ...(takes === "none" ? [] : [`${quoted(measure.column)} AS amount`]),
  ];
  const series = keys.length > 0 ? ["rank", ...keys.map((key) => `leaders.${key}`)] : [];
  const groups = [...(time ? ["bucket"] : []), ...series];
  const name = takes === "none" ? "records" : `${/^\w+/.exec(aggregate)}_${measure.column}`;
  return [
    `WITH matching AS (\n  SELECT ${picked.join(", ") || "*"}\n  ${fromWhere(dataset, filters, within)})${keys.length > 0 ? "," : ""}`,
    keys.length > 0 &&
      `leaders AS (\n  SELECT ${keys.join(", ")}, row_number() OVER (ORDER BY ${value} DESC, ${keys.join(", ")}) AS rank\n  FROM matching GROUP BY ${keys.join(", ")} ORDER BY rank LIMIT ${top})`,
    `SELECT ${[...groups, `${value} AS ${quoted(name)}`].join(", ")}`,
    `FROM matching${keys.length > 0 ? ` LEFT JOIN leaders ON ${keys.map((key) => `matching.${key} IS NOT DISTINCT FROM leaders.${key}`).join(" AND ")}` : ""}`,
    groups.length > 0 &&
      `GROUP BY ${[...series, ...(time ? ["ROLLUP (bucket)"] : [])].join(", ")} ORDER BY ${[...series.slice(0, 1), ...(time ? ["bucket"] : [])].join(", ")}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** @param {State} state @param {Dataset} dataset @param {Span} [within] */
export function recordsSql({ filters }, dataset, within) {
  return `SELECT *\n${fromWhere(dataset, filters, within)}${dataset.time_column ? `\nORDER BY ${quoted(dataset.time_column)} DESC` : ""}`;
}

/** The commonest values. @param {Dimension} dimension @param {Dataset} dataset @param {Filter[]} filters @param {Span} [within] */
export function topValuesSql(dimension, dataset, filters, within) {
  return `SELECT ${keyOf(dimension)} ${fromWhere(dataset, filters, within)} GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 25`;
}

/** For taking over. Only the builder knows the rows with no bucket for totals, so they are left out. @param {string} sql of seriesSql */
export const withoutTotals = (sql) => sql.replace(/ROLLUP \(bucket\)(?= ORDER BY [\w, ]+$)/, "bucket");
