// Which columns of a result are its measures, its time and its keys. A result does not say, so names and types have to.
import { kindOf } from "./columns.js";
/** @import {Column, Result} from "./types.js" */

/** @typedef {(column: Column) => boolean} IsComputed Whether the SQL made this column, and did not take it from the records. */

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

/** Whether its name is that of an identifier, such as a port, and not of an amount. @param {Column} column */
export const isIdentifier = (column) => IDENTIFIER_WORD.test(wordsOf(column)) && !AMOUNT_WORD.test(wordsOf(column));

/** @param {Column} column @param {IsComputed} [isComputed] */
export function isAmount(column, isComputed) {
  if (kindOf(column) !== "number" || isIdentifier(column)) return false;
  const words = wordsOf(column);
  return (
    AMOUNT_TYPE.test(column.type) || AMOUNT_WORD.test(words) || PLURAL.test(words) || Boolean(isComputed?.(column))
  );
}

/** In the builder's SQL, a rank stands before the keys that it ranks. @param {Column[]} columns */
export const rankColumnsOf = (columns) =>
  [...columns.keys()].filter((at) => /^rank(_\d)?$/.test(columns[at].name) && columns[at + 1]?.name.startsWith("by_"));

/** Whether the other columns tell the rows apart. @param {Result} result @param {number[]} positions */
const areUniqueWithout = ({ rows }, positions) =>
  new Set(rows.map((row) => JSON.stringify(row.filter((_, at) => !positions.includes(at))))).size === rows.length;

/**
 * The positions of the amounts that are not needed to tell the rows apart, and of the last column.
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

/** The first time column, unless every series would be one point at a time of its own, as with min(ts). @param {Result} result @param {number[]} measures */
export function timeColumnOf(result, measures) {
  const { columns, rows } = result;
  const at = columns.findIndex((column) => kindOf(column) === "time");
  return rows.some((row) => row[at] !== rows[0][at]) && areUniqueWithout(result, [at, ...measures]) ? -1 : at;
}
