// Infers from their names and types which columns of a result are its measures, its time and its series keys.
import { kindOf } from "./columns.js";
/** @import {Column, Result} from "./types.js" */

/** @typedef {(column: Column) => boolean} IsComputed Whether the SQL computed the column, instead of copying it. */

/** Sums and averages have these types. */
const AMOUNT_TYPE = /^(HUGEINT|FLOAT|DOUBLE|DECIMAL)/;
const AMOUNT_WORD = /\b(count|distinct|unique|sum|total|num|n|avg|min|max|per|bytes|packets|flows)\b/;
const PLURAL = /[^aious]s$/;
const IDENTIFIER_WORD =
  /\b((s|d|src|dst|dest)?port|p|proto|protocol|flags|as|asn|id|vlan|code|status|type|number|hour|minute|day|weekday|month|year)$/;

/** @param {Column} column */
const wordsOf = ({ name }) =>
  name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .replace(/[\W_]+/g, " ")
    .trim();

/** Whether the column's name suggests an identifier, such as a port, and not an amount. @param {Column} column */
export const isIdentifier = (column) => IDENTIFIER_WORD.test(wordsOf(column)) && !AMOUNT_WORD.test(wordsOf(column));

/** @param {Column} column @param {IsComputed} [isComputed] */
export function isAmount(column, isComputed) {
  if (kindOf(column) !== "number" || isIdentifier(column)) return false;
  const words = wordsOf(column);
  return (
    AMOUNT_TYPE.test(column.type) || AMOUNT_WORD.test(words) || PLURAL.test(words) || Boolean(isComputed?.(column))
  );
}

/**
 * Returns the positions of the rank columns. In the query builder's SQL, each comes just before the keys that it ranks.
 * @param {Column[]} columns
 */
export const rankColumnsOf = (columns) =>
  [...columns.keys()].filter((at) => /^rank(_\d)?$/.test(columns[at].name) && columns[at + 1]?.name.startsWith("by_"));

/**
 * Whether the rows are still distinct without the columns at `positions`.
 * @param {Result} result @param {number[]} positions
 */
const areUniqueWithout = ({ rows }, positions) =>
  new Set(rows.map((row) => JSON.stringify(row.filter((_, at) => !positions.includes(at))))).size === rows.length;

/**
 * Returns the positions of the measures: the last column, and each amount that is not needed to keep the rows distinct.
 * @param {Result} result @param {IsComputed} [isComputed]
 */
export function measuresOf(result, isComputed) {
  const { columns } = result;
  const last = columns.length - 1;
  const firstRank = rankColumnsOf(columns)[0] ?? Infinity;
  const isBuilderKey = (/** @type {number} */ at) => at >= firstRank && /^(by_|rank)/.test(columns[at].name);
  const amounts = [...columns.keys()].filter(
    (at) => at < last && isAmount(columns[at], isComputed) && !isBuilderKey(at),
  );
  if (amounts.length === 0 || kindOf(columns[last]) !== "number") return [last];
  if (areUniqueWithout(result, [...amounts, last])) return [...amounts, last];
  return amounts.reduceRight(
    (measures, at) => (areUniqueWithout(result, [at, ...measures]) ? [at, ...measures] : measures),
    [last],
  );
}

/**
 * Returns the position of the first time column, or -1 if there is no time axis. A column such as min(ts) is not an
 * axis, because each series would be a single point at a different time.
 * @param {Result} result @param {number[]} measures
 */
export function timeColumnOf(result, measures) {
  const { columns, rows } = result;
  const at = columns.findIndex((column) => kindOf(column) === "time");
  return rows.some((row) => row[at] !== rows[0][at]) && areUniqueWithout(result, [at, ...measures]) ? -1 : at;
}
