// Orders rows by a column as SQL would: numbers by value, addresses by number, and NULL last.
import { kindOf } from "./columns.js";
import { cellText } from "./format.js";
/** @import {Column} from "./types.js" */

/**
 * Returns an address as a number. An IPv4 address sorts as its IPv4-mapped form in ::ffff:0:0/96.
 * @param {string} address
 */
function addressKey(address) {
  if (!address.includes(":")) return address.split(".").reduce((number, byte) => number * 256n + BigInt(byte), 0xffffn);
  const [head, tail = []] = address.split("::").map((part) => part.split(":").filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill("0"), ...tail];
  return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
}

/**
 * Returns a number's sort key. Integers use BigInt to stay exact beyond 2^53, and NaN sorts as the largest number.
 * @param {string} text
 */
const numberKey = (text) => (/^-?\d+$/.test(text) ? BigInt(text) : Number(text.replace("NaN", "Infinity")));

/**
 * Returns an interval in seconds. A month counts as 30 days, as it does when DuckDB compares intervals.
 * @param {string} text such as "1 month 2 days -03:00:00"
 */
function intervalKey(text) {
  const count = (/** @type {string} */ unit) => Number(new RegExp(`(-?\\d+) ${unit}`).exec(text)?.[1] ?? 0);
  const [, minus, hours = 0, minutes = 0, seconds = 0] = /(-?)(\d+):(\d+):([\d.]+)/.exec(text) ?? [];
  const clock = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  return (count("year") * 360 + count("month") * 30 + count("day")) * 86_400 + (minus ? -clock : clock);
}

/** @type {Record<string, (text: string) => bigint | number | string>} */
const KEYS = { address: addressKey, number: numberKey, time: (text) => text.replace("Z", "") };

/** @param {unknown[][]} rows @param {Column} column @param {number} at its position @param {boolean} descending */
export function sortedRows(rows, column, at, descending) {
  const keyOf = column.type === "INTERVAL" ? intervalKey : (KEYS[kindOf(column)] ?? String);
  const sorted = rows
    .filter((row) => row[at] !== null)
    .map((row) => ({ row, key: keyOf(cellText(row[at])) }))
    .sort((a, b) => (descending ? -1 : 1) * (a.key < b.key ? -1 : a.key > b.key ? 1 : 0));
  return [...sorted.map(({ row }) => row), ...rows.filter((row) => row[at] === null)];
}
