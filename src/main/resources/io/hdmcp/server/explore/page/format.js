const MULTIPLES = ["", "k", "M", "G", "T", "P", "E"];

/**
 * Formats a number to three significant digits with an SI prefix, such as "1.23 MB".
 * @param {unknown} value @param {string} [unit]
 */
export function withSiPrefix(value, unit = "") {
  if (value === null || value === undefined) return "–";
  const number = Number(Number(value).toPrecision(3));
  if (!Number.isFinite(number)) return String(value);
  const power = Math.max(0, Math.min(MULTIPLES.length - 1, Math.floor(Math.log10(Math.abs(number)) / 3)));
  return `${Number((number / 1000 ** power).toPrecision(3))} ${MULTIPLES[power]}${unit}`.trim();
}

/** @param {number} count */
export const grouped = (count) => count.toLocaleString("en-US");

/** Joins names as in "a, b and c". @param {string[]} names */
export const listed = (names) => new Intl.ListFormat("en-GB").format(names);

/** Returns a cell's text. Big integers arrive as strings, so they stay exact. @param {unknown} cell */
export const cellText = (cell) => (typeof cell === "object" ? JSON.stringify(cell) : String(cell));
