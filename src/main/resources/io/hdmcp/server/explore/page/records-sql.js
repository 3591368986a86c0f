// Writes the SQL that selects the records for the query builder.
import { columnOf, expressionOf, kindOf, literal, quoted } from "./columns.js";
import { conditionOf, filterFor } from "./filters.js";
import { iso } from "./zones.js";
/** @import {Column, Dataset, Dimension, Exclusion, Filter, Span, State} from "./types.js" */

/**
 * @typedef {object} Cut The condition that selects a time range from a longer fetch.
 * @property {Span} [within] Keeps the records that begin in this span.
 * @property {number} [openSince] Keeps the records that had not ended before this time.
 */

/** Maps each IPv4 prefix length to the IPv6 prefix length that is used with it. @type {Record<number, number>} */
export const PREFIXES = { 8: 32, 16: 48, 24: 64 };

/** @param {number} seconds */
export const timestamp = (seconds) => `TIMESTAMP ${literal(iso(seconds))}`;

/**
 * SQL for the timestamps at which a record began and ended. The dataset must have a time column.
 * @param {Dataset} dataset
 */
export function lifetimeOf(dataset) {
  const time = /** @type {Column} */ (columnOf(dataset, dataset.time_column));
  const instant = (/** @type {string} */ sql) => (kindOf(time) === "time" ? sql : `epoch_ms(${sql}::BIGINT * 1000)`);
  return { start: instant(quoted(time.name)), end: dataset.end_expression && instant(dataset.end_expression) };
}

/** @param {Dataset} dataset @param {Dimension} dimension */
export const keyOf = (dataset, { column, prefix }) =>
  prefix ? `ip_prefix(${quoted(column)}, ${prefix}, ${PREFIXES[prefix]})` : expressionOf(dataset, column);

/** @param {Dataset} dataset @param {Filter} filter */
const conditionOn = (dataset, filter) => conditionOf(filter, /** @type {Column} */ (columnOf(dataset, filter.column)));

/** @param {Dataset} dataset @param {Exclusion} exclusion */
function exclusionOf(dataset, { dimensions, keys }) {
  // A prefix is compared as text, because one such as ::/64 also holds every IPv4 address.
  const isKey = (/** @type {Dimension} */ dimension, /** @type {string | null} */ key) =>
    dimension.prefix && key !== null
      ? `${keyOf(dataset, dimension)} = ${literal(key)}::VARCHAR`
      : conditionOn(dataset, filterFor(/** @type {Column} */ (columnOf(dataset, dimension.column)), key));
  const series = keys.map((values) => dimensions.map((dimension, i) => isKey(dimension, values[i])).join(" AND "));
  return `NOT coalesce(${series.join(" OR ")}, false)`;
}

/** @param {Dataset} dataset @param {Cut} cut */
function timeConditionsOf(dataset, { within, openSince }) {
  if (openSince !== undefined) {
    const { start, end } = lifetimeOf(dataset);
    return [`greatest(${start}, ${end}) >= ${timestamp(openSince)}`];
  }
  const time = columnOf(dataset, dataset.time_column);
  if (!time || !within) return [];
  const bound = (/** @type {number} */ seconds) => (kindOf(time) === "time" ? literal(iso(seconds)) : seconds);
  const name = quoted(time.name);
  return [within.start !== null && `${name} >= ${bound(within.start)}`, `${name} < ${bound(within.end)}`];
}

/** @param {State} state @param {Dataset} dataset @param {Cut} cut */
export function fromWhere({ filters, exclusions }, dataset, cut) {
  const conditions = [
    ...filters.map((filter) => conditionOn(dataset, filter)),
    ...exclusions.map((exclusion) => exclusionOf(dataset, exclusion)),
    ...timeConditionsOf(dataset, cut),
  ].filter(Boolean);
  return `FROM ${quoted(dataset.name)}${conditions.length > 0 ? `\n  WHERE ${conditions.join(" AND ")}` : ""}`;
}

/**
 * Returns the SQL that lists the records, newest first unless the user has sorted by a column.
 * @param {State} state @param {Dataset} dataset @param {Cut} cut
 */
export function recordsSql(state, dataset, cut) {
  const chosen = state.order && dataset.columns?.[state.order.at];
  const order = [
    chosen && `${quoted(chosen.name)}${state.order?.descending ? " DESC" : ""}`,
    dataset.time_column && dataset.time_column !== chosen?.name && `${quoted(dataset.time_column)} DESC`,
  ].filter(Boolean);
  return `SELECT *\n${fromWhere(state, dataset, cut)}${order.length > 0 ? `\nORDER BY ${order.join(", ")}` : ""}`;
}

/**
 * Returns the SQL for a dimension's most frequent values.
 * @param {Dimension} dimension @param {State} state @param {Dataset} dataset @param {Cut} cut
 */
export function topValuesSql(dimension, state, dataset, cut) {
  return `SELECT ${keyOf(dataset, dimension)} ${fromWhere(state, dataset, cut)} GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 25`;
}
