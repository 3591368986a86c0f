// A result as series over time, with their statistics.
import { kindOf } from "./columns.js";
import { cellText } from "./format.js";
/** @import {Column, Result} from "./types.js" */

const MAX_SERIES = 60;

/** Sums and averages have these types. A plain integer may be a port, so it is an amount only if its name says so. */
const AMOUNT_TYPE = /^(HUGEINT|FLOAT|DOUBLE|DECIMAL)/;
const AMOUNT_NAME = /(^|[^a-z])(count|sum|total|num|n|avg|min|max|bytes|packets|flows)([^a-z]|$)|[^aious]s$/i;
const IDENTIFIER_NAME = /^by_|(port|proto|protocol|flags|_p)$/i;

/** @param {Column} column */
const isAmount = (column) =>
  kindOf(column) === "number" &&
  !IDENTIFIER_NAME.test(column.name) &&
  (AMOUNT_TYPE.test(column.type) || AMOUNT_NAME.test(column.name));

/**
 * @typedef {object} Series
 * @property {unknown[] | null} keys Null for the rest, beyond the top ones.
 * @property {string} label
 * @property {(number | null)[]} points One for each time.
 * @property {unknown} total Exact, as the service gave it.
 */
/** @typedef {{keyNames: string[], valueName: string, measureCount: number, times: number[], zone: string, series: Series[]}} Plot */
/** @typedef {{start: number, end: number, step: number, adds: boolean, perSecond?: number}} Buckets */

/** Whether these columns tell the rows apart. @param {unknown[][]} rows @param {number[]} positions */
const areUniqueBy = (rows, positions) =>
  new Set(rows.map((row) => JSON.stringify(positions.map((at) => row[at])))).size === rows.length;

/** The positions of the last column, and of the amounts just before it that are not needed to tell the rows apart. @param {Result} result */
export function measuresOf({ columns, rows }) {
  const positions = [...columns.keys()];
  let first = columns.length - 1;
  while (first > 0 && isAmount(columns[first - 1]) && areUniqueBy(rows, positions.slice(0, first - 1))) first--;
  return positions.slice(first);
}

/** The first time column, unless every series would be one point at a time of its own, as with min(ts). @param {Result} result @param {number[]} measures */
function timeColumnOf({ columns, rows }, measures) {
  const at = columns.findIndex((column) => kindOf(column) === "time");
  const others = [...columns.keys()].filter((i) => i !== at && !measures.includes(i));
  return rows.some((row) => row[at] !== rows[0][at]) && areUniqueBy(rows, others) ? -1 : at;
}

/** The end of a time that has no Z. */
const LOCAL_TIME = /T[\d:.]+$/;

/** A local time is read as UTC, so that the axis shows it unchanged. @param {unknown} cell */
const secondsOf = (cell) => (typeof cell === "string" ? Date.parse(cell.replace(LOCAL_TIME, "$&Z")) / 1000 : null);

/**
 * The first time column is the time, the measures are the values, and the other columns name a series. Gives the reason
 * if the result has no such shape. With `buckets`, the empty ones are filled and sums become rates.
 * @param {Result} result @param {Buckets} [buckets]
 * @param {{measure?: number, maxSeries?: number}} [options] `measure` is the position of the one to plot. By
 * default that is the last, or all of them if only a time stands beside them
 * @returns {Plot | string}
 */
export function plotOf(result, buckets, { measure, maxSeries = MAX_SERIES } = {}) {
  const { columns, rows, truncated } = result;
  if (truncated) return "A chart needs every row, and this result was cut short.";
  const last = columns.length - 1;
  if (kindOf(columns[last]) !== "number") return "A chart needs a number in the last column.";
  if (!buckets && IDENTIFIER_NAME.test(columns[last].name) && columns.some(isAmount))
    return `A chart needs an amount in the last column, and ${columns[last].name} is none.`;
  const measures = buckets ? [last] : measuresOf(result);
  const timeAt = buckets ? columns.findIndex(({ name }) => name === "bucket") : timeColumnOf(result, measures);
  const rankAt = columns.findIndex(({ name }, i) => name === "rank" && columns[i + 1]?.name.startsWith("by_"));
  const keysAt = [...columns.keys()].filter((i) => ![...measures, timeAt, rankAt].includes(i));
  const plotted = measure === undefined && timeAt >= 0 && keysAt.length === 0 ? measures : [measure ?? last];

  /** @type {Map<string, {keys: unknown[] | null, rowsByTime: Map<number | null, unknown[]>}>} */
  const groups = new Map();
  for (const row of rows) {
    const keys = row[rankAt] === null ? null : keysAt.map((i) => row[i]);
    const group = groups.get(JSON.stringify(keys)) ?? { keys, rowsByTime: new Map() };
    const time = secondsOf(row[timeAt]);
    if (!Number.isFinite(time) && timeAt >= 0 && !buckets) return "A chart needs a time in every row.";
    if (group.rowsByTime.has(time)) return "A chart needs one row for each series and time.";
    group.rowsByTime.set(time, row);
    if (groups.set(JSON.stringify(keys), group).size > maxSeries) return `A chart takes up to ${maxSeries} series.`;
  }
  const seen = [...new Set([...groups.values()].flatMap(({ rowsByTime }) => [...rowsByTime.keys()]))]
    .filter((time) => time !== null)
    .sort((a, b) => a - b);
  // With no dimension, even no records have a total.
  if (timeAt >= 0 && seen.length === 0 && buckets) groups.clear();
  const times = buckets && timeAt >= 0 ? startsOf(buckets, seen) : withGaps(seen);
  const series = [...groups.values()].flatMap(({ keys, rowsByTime }) =>
    plotted.map((at) => ({
      keys,
      label: labelOf(keys, plotted.length > 1 || keys?.length === 0 ? [columns[at].name] : []),
      points: times.map((time) => pointOf(rowsByTime.get(time)?.[at], time, buckets)),
      total: rowsByTime.get(null)?.[at] ?? null,
    })),
  );
  return {
    keyNames: keysAt.map((i) => columns[i].name.replace(/^by_/, "")),
    valueName: plotted.map((at) => columns[at].name).join(", "),
    measureCount: plotted.length,
    times,
    zone: rows.some((row) => LOCAL_TIME.test(String(row[timeAt]))) ? "local time" : "UTC",
    series,
  };
}

/** @param {unknown[] | null} keys @param {string[]} suffix */
const labelOf = (keys, suffix) => [...(keys?.map(keyText) ?? ["Other"]), ...suffix].join(" · ");

/** Why it cannot be drawn as a Sankey diagram, if that is so. @param {Plot} plot @param {Buckets} [buckets] */
export function sankeyProblemOf({ keyNames, times, series }, buckets) {
  if (keyNames.length < 2)
    return `A Sankey diagram needs two dimensions or more.${buckets ? " Add one under Group by." : ""}`;
  if (!buckets && times.length > 0) return "A Sankey diagram needs a result with no time column.";
  return buckets?.adds === false || series.some(({ total }) => total === null || !(Number(total) >= 0))
    ? "A Sankey diagram needs totals that add up, such as sums or counts."
    : undefined;
}

/** @param {unknown} key */
export const keyText = (key) => (key === null ? "(empty)" : key === "" ? '""' : cellText(key));

/** @param {number} a @param {number} b @returns {number} */
const greatestCommonDivisor = (a, b) => (b === 0 ? a : greatestCommonDivisor(b, a % b));

/** Adds the first and last time of each run of buckets with no row, so that no line is drawn across the gap. @param {number[]} times */
function withGaps(times) {
  const distances = times.slice(1).map((time, i) => Math.round((time - times[i]) * 1000));
  // Months, and days in a time zone, differ a little in length.
  if (distances.every((distance) => Math.abs(distance / distances[0] - 1) < 0.15)) return times;
  const step = distances.reduce(greatestCommonDivisor);
  return times.flatMap((time, i) => {
    const offsets = distances[i] > step ? new Set([0, step, distances[i] - step]) : [0];
    return [...offsets].map((offset) => time + offset / 1000);
  });
}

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
