// What a column's type allows, and how names and values are written in SQL.
/** @import {Column} from "./types.js" */

/** @param {Column} column @returns {"address" | "number" | "time" | "boolean" | "text"} */
export function kindOf({ type }) {
  if (type === "ADDRESS") return "address";
  if (type === "BOOLEAN") return "boolean";
  if (/^(TIMESTAMP[\w ]*|DATE)$/.test(type)) return "time";
  return /^(\w*INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\(.*\))$/.test(type) ? "number" : "text";
}

/** Always quoted, as any name may be a keyword. @param {string} name */
export const quoted = (name) => `"${name.replaceAll('"', '""')}"`;

/** @param {string} text */
export const literal = (text) => `'${text.replaceAll("'", "''")}'`;
