import { cellText } from "./format.js";

// The same rules as in SpreadsheetText.java.
const FORMULA = /^([\t\r]|\s*[-=+@].)/s;
const INNER_FORMULA = /[;\t\r\n](?=[ "]*(=|[-+@][^;\t\r\n]*[(|]))/g;
const NEGATIVE_NUMBER = /^-(\d+(\.\d+)?(e[-+]?\d+)?|Infinity)$/i;

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. @param {unknown} cell */
function field(cell) {
  if (cell === null) return "";
  const text = cellText(cell);
  const safe = (FORMULA.test(text) && !NEGATIVE_NUMBER.test(text) ? `'${text}` : text).replace(INNER_FORMULA, "$&'");
  return /^$|[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/** @param {string} name @param {unknown[][]} rows with the header first */
export function downloadCsv(name, rows) {
  // Excel needs the byte order mark to read the file as UTF-8.
  const file = new Blob(["\uFEFF", ...rows.map((row) => `${row.map(field).join(",")}\r\n`)], { type: "text/csv" });
  const url = URL.createObjectURL(file);
  download(name, url);
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** @param {string} name @param {string} url of a CSV file */
export const download = (name, url) =>
  Object.assign(document.createElement("a"), { href: url, download: `${name}.csv` }).click();
