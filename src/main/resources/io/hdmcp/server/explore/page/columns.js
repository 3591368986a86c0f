// Classifies columns by type, and writes names and values as SQL.
/** @import {Column, Dataset} from "./types.js" */

/** @param {Column} column @returns {"address" | "number" | "time" | "boolean" | "text"} */
export function kindOf({ type }) {
  if (type === "ADDRESS") return "address";
  if (type === "BOOLEAN") return "boolean";
  if (/^(TIMESTAMP[\w ]*|DATE)$/.test(type)) return "time";
  return /^(\w*INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\(.*\))$/.test(type) ? "number" : "text";
}

/** Returns the dataset's columns, followed by its lookup columns. @param {Dataset | undefined} dataset */
export const columnsOf = (dataset) => [...(dataset?.columns ?? []), ...(dataset?.lookups ?? [])];

/** @param {Dataset} dataset @param {string | null | undefined} name */
export const columnOf = (dataset, name) => columnsOf(dataset).find((column) => column.name === name);

/** Quotes an identifier. Every name is quoted, because any name may be a keyword. @param {string} name */
export const quoted = (name) => `"${name.replaceAll('"', '""')}"`;

/** The SQL that reads a column or a lookup. @param {Dataset} dataset @param {string} name */
export const expressionOf = (dataset, name) => columnOf(dataset, name)?.sql ?? quoted(name);

/** @param {string} text */
export const literal = (text) => `'${text.replaceAll("'", "''")}'`;
