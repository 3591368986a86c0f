import { cellText } from "./format.js";

const FORMULA = /^([\t\r]|\s*[-=+@].)/s;
const NEGATIVE_NUMBER = /^-(\d+(\.\d+)?(e[-+]?\d+)?|Infinity)$/i;

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. @param {unknown} cell */
function field(cell) {
  if (cell === null) return "";
  const text = cellText(cell);
  // Where the list separator is a semicolon, a spreadsheet starts a cell after one, whatever the quotes.
  const safe = (FORMULA.test(text) && !NEGATIVE_NUMBER.test(text) ? `'${text}` : text).replace(
    /[;\n](?=[\s"]*[-=+@])/g,
    "$&'",
  );
  return /^$|[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/** @param {string} name @param {unknown[][]} rows with the header first */
export function downloadCsv(name, rows) {
  // The mark is how Excel knows that it is UTF-8.
  const file = new Blob(["\uFEFF", ...rows.map((row) => `${row.map(field).join(",")}\r\n`)], { type: "text/csv" });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `${name}.csv` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
