// A result as series over time, with their statistics.
import { kindOf } from "./columns.js";
import { cellText } from "./format.js";
/** @import {Result} from "./types.js" */

const MAX_SERIES = 60;

/**
 * @typedef {object} Series
 * @property {unknown[] | null} keys Null for the rest, beyond the top ones.
 * @property {string} label
 * @property {(number | null)[]} points One for each time.
 * @property {unknown} total Exact, as the service gave it.
 */
/** @typedef {{keyNames: string[], valueName: string, times: number[], series: Series[]}} Plot */
/** @typedef {{start: number, end: number, step: number, adds: boolean, perSecond?: number}} Buckets */

/**
 * The first time column is the time, the last column the value, and the others name a series. Gives the reason if the
 * result has no such shape. With `buckets`, the empty ones are filled and sums become rates.
 * @param {Result} result @param {Buckets} [buckets] @returns {Plot | string}
 */
export function plotOf({ columns, rows, truncated }, buckets) {
  const valueAt = columns.length - 1;
  if (truncated) return "A chart needs every row, and this result was cut short.";
  if (kindOf(columns[valueAt]) !== "number") return "A chart needs a number in the last column.";
  const timeAt = columns.findIndex((column) => (buckets ? column.name === "bucket" : kindOf(column) === "time"));
  const rankAt = columns.findIndex(({ name }, i) => name === "rank" && columns[i + 1]?.name.startsWith("by_"));
  const keysAt = [...columns.keys()].filter((i) => ![valueAt, timeAt, rankAt].includes(i));

  /** @type {Map<string, {keys: unknown[] | null, values: Map<number | null, unknown>}>} */
  const groups = new Map();
  for (const row of rows) {
    const keys = row[rankAt] === null ? null : keysAt.map((i) => row[i]);
    const group = groups.get(JSON.stringify(keys)) ?? { keys, values: new Map() };
    const time = typeof row[timeAt] === "string" ? Date.parse(row[timeAt]) / 1000 : null;
    if (time === null && timeAt >= 0 && !buckets) return "A chart needs a time in every row.";
    if (group.values.has(time)) return "A chart needs one row for each series and time.";
    group.values.set(time, row[valueAt]);
    if (groups.set(JSON.stringify(keys), group).size > MAX_SERIES) return `A chart takes up to ${MAX_SERIES} series.`;
  }
  const seen = [...new Set([...groups.values()].flatMap(({ values }) => [...values.keys()]))]
    .filter((time) => time !== null)
    .sort((a, b) => a - b);
  // With no dimension, even no records have a total.
  if (timeAt >= 0 && seen.length === 0 && buckets) groups.clear();
  const times = buckets && timeAt >= 0 ? startsOf(buckets, seen) : seen;
  const valueName = columns[valueAt].name;
  const series = [...groups.values()].map(({ keys, values }) => ({
    keys,
    label: keys === null ? "Other" : keys.map(keyText).join(" · ") || valueName,
    points: times.map((time) => pointOf(values.get(time), time, buckets)),
    total: values.get(null) ?? null,
  }));
  return { keyNames: keysAt.map((i) => columns[i].name.replace(/^by_/, "")), valueName, times, series };
}

/** @param {unknown} key */
export const keyText = (key) => (key === null ? "(empty)" : key === "" ? '""' : cellText(key));

/** A full scan may bring records from beyond the range that the dataset had. @param {Buckets} buckets @param {number[]} seen */
function startsOf({ start, end, step }, seen) {
  const first = Math.min(seen[0] ?? Infinity, Math.floor(start / step) * step);
  return Array.from(
    { length: Math.ceil((Math.max(end, (seen.at(-1) ?? 0) + 1) - first) / step) },
    (_, i) => first + i * step,
  );
}

/** The first and last bucket may lie partly outside the window. @param {number} time @param {Buckets} buckets */
const secondsIn = (time, { start, end, step }) =>
  time + step <= start || time >= end ? step : Math.min(end, time + step) - Math.max(start, time);

/** @param {unknown} value @param {number} time @param {Buckets} [buckets] */
function pointOf(value, time, buckets) {
  if (value === undefined || value === null) return buckets?.adds ? 0 : null;
  return buckets?.perSecond ? (Number(value) * buckets.perSecond) / secondsIn(time, buckets) : Number(value);
}

/** The 95th percentile is by nearest rank. A rate's average is over the whole window. @param {Series} series @param {Buckets} [buckets] */
export function statisticsOf({ points, total }, buckets) {
  const sorted = points.filter((point) => point !== null).sort((a, b) => a - b);
  const mean = sorted.reduce((sum, point) => sum + point, 0) / sorted.length;
  const average = buckets?.perSecond ? (Number(total) * buckets.perSecond) / (buckets.end - buckets.start) : mean;
  return [
    sorted[0],
    sorted.at(-1),
    sorted.length > 0 ? average : undefined,
    sorted[Math.ceil(0.95 * sorted.length) - 1],
  ];
}
