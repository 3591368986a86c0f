// Validates the query builder's filter rows, and turns them into SQL conditions.
import { kindOf, literal, quoted } from "./columns.js";
/** @import {Column, Filter} from "./types.js" */

const EMPTINESS = ["is empty", "is not empty"];
const OPERATORS = {
  address: ["is in", "is not in"],
  number: ["=", "≠", "<", "≤", ">", "≥"],
  time: ["≥", "<", "="],
  boolean: ["is"],
  text: ["is", "is not", "contains", "starts with"],
};
/** @type {Record<string, string>} */
const COMPARISONS = { "<": "<", "≤": "<=", ">": ">", "≥": ">=" };

/** The pattern of a valid value, and an example, for each kind of column. */
export const VALUES = {
  address: {
    pattern: /^(\d{1,3}(\.\d{1,3}){3}|[\da-f]*:[\da-f:.]*)(\/\d{1,3})?$/i,
    example: "10.0.0.0/8, 2001:db8::1",
  },
  number: { pattern: /^(-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?|0x[\da-f]+)$/i, example: "80, 443" },
  time: { pattern: /^\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[-+][\d:]+)?)?$/, example: "2026-01-01 12:00" },
  boolean: { pattern: /^(true|false)$/, example: "true" },
  text: { pattern: /^/, example: "text" },
};

/** @param {Column} column */
const isList = ({ type }) => type.endsWith("[]");

/** @param {Column} column */
export const operatorsOf = (column) => [
  ...OPERATORS[kindOf(column)],
  ...(isList(column) ? ["is exactly"] : []),
  ...(column.nullable || isList(column) ? EMPTINESS : []),
];

/** @param {Filter} filter */
export const takesValue = ({ op }) => !EMPTINESS.includes(op);

/** @param {Filter} filter @param {Column} column */
function valuesOf({ op, value }, column) {
  if (value === null) return [];
  if (kindOf(column) === "text") return [value];
  return (op in COMPARISONS ? [value] : value.split(",")).map((each) => each.trim());
}

/**
 * Returns the reason why the filter cannot be applied, or undefined if it is valid.
 * @param {Filter} filter @param {Column | undefined} column
 */
export function problemWith(filter, column) {
  if (!column) return `There is no column ${filter.column}.`;
  if (!takesValue(filter)) return undefined;
  if (!operatorsOf(column).includes(filter.op)) return "Choose how to compare.";
  if (kindOf(column) === "number" && /\d,\d/.test(filter.value ?? ""))
    return "Put a space after each comma of a list, and no comma inside a number.";
  const { pattern, example } = VALUES[kindOf(column)];
  const bad = valuesOf(filter, column).find((value) => !pattern.test(value));
  return bad === undefined ? undefined : `“${bad}” is not like ${example.replace(",", " or")}.`;
}

/**
 * Returns the filter's SQL condition, or undefined if it has no value yet. The filter must have passed `problemWith`,
 * because numbers and booleans go into the SQL unquoted.
 * @param {Filter} filter @param {Column} column
 */
export function conditionOf(filter, column) {
  const { op } = filter;
  const name = column.sql ?? quoted(column.name);
  if (isList(column)) return listConditionOf(filter, name);
  if (!takesValue(filter)) return `${name} IS ${op === "is empty" ? "" : "NOT "}NULL`;
  const isBare = ["number", "boolean"].includes(kindOf(column));
  const values = valuesOf(filter, column).map((value) => (isBare ? value : literal(value)));
  if (values.length === 0) return undefined;
  if (op in COMPARISONS) return `${name} ${COMPARISONS[op]} ${values[0]}`;
  if (op === "contains" || op === "starts with") return `${op.replace(" ", "_")}(${name}, ${values[0]})`;
  if (!["is not in", "is not", "≠"].includes(op)) return `${name} IN (${values.join(", ")})`;
  // A user expects "is not" to keep empty cells, but NOT IN alone would drop NULLs.
  const differs = `${name} NOT IN (${values.join(", ")})`;
  return column.nullable ? `(${differs} OR ${name} IS NULL)` : differs;
}

/**
 * Returns the condition for a list column, which matches if any element does. "is" also matches the elements joined by
 * commas, and "is exactly" matches only that joined text.
 * @param {Filter} filter @param {string} name
 */
function listConditionOf({ op, value }, name) {
  if (EMPTINESS.includes(op)) return `coalesce(len(${name}), 0) ${op === "is empty" ? "=" : ">"} 0`;
  if (value === null) return undefined;
  const texts = `${name}::VARCHAR[]`;
  if (op === "contains" || op === "starts with")
    return `len(list_filter(${texts}, lambda element: ${op.replace(" ", "_")}(element, ${literal(value)}))) > 0`;
  const isWhole = `array_to_string(${texts}, ',') = ${literal(value)}`;
  if (op === "is exactly") return isWhole;
  const matches = `coalesce(list_contains(${texts}, ${literal(value)}) OR ${isWhole}, false)`;
  return op === "is not" ? `NOT ${matches}` : matches;
}

/** A cell as a filter's value. @param {unknown} cell */
export const filterValueOf = (cell) =>
  cell === null || (Array.isArray(cell) && cell.length === 0) ? null : String(cell);

/**
 * Returns the filter that keeps only one value of a column.
 * @param {Column} column @param {string | null} value @returns {Filter}
 */
export function filterFor(column, value) {
  if (value === null) return { column: column.name, op: "is empty", value };
  const op = isList(column) ? "is exactly" : kindOf(column) === "time" ? "=" : operatorsOf(column)[0];
  return { column: column.name, op, value };
}
