// Converts a query result into the series of a chart.
import { isAmount, isIdentifier, measuresOf, rankColumnsOf, timeColumnOf } from "./column-roles.js";
import { kindOf } from "./columns.js";
import { cellText } from "./format.js";
import { bucketStartOf } from "./time.js";
/** @import {IsComputed} from "./column-roles.js" */
/** @import {Result} from "./types.js" */

const MAX_SERIES = 60;

/** The key that represents all the values outside the top N. */
export const OTHER = { isOther: true };

/**
 * @typedef {object} Series
 * @property {unknown[]} keys
 * @property {string} label
 * @property {(number | null)[]} points One for each time.
 * @property {unknown} total The exact value that the service returned.
 */

/**
 * @typedef {object} Plot
 * @property {string[]} keyNames
 * @property {string[]} valueNames The measures. Each set of keys has a series for each, one after the other.
 * @property {number[]} times
 * @property {boolean} isLocal Whether the times are local ones, which belong to no known zone.
 * @property {number} step The seconds in a bucket, or 0 if the times are not known to be buckets.
 * @property {number[]} seconds How many seconds of each bucket lie in the time range.
 * @property {Series[]} series
 */

/** @typedef {{start: number, end: number, step: number, adds: boolean, isZeroIfEmpty: boolean, perSecond?: number}} Buckets */

/**
 * @typedef {object} PlotOptions
 * @property {Buckets} [buckets] The query builder's buckets. If set, empty buckets are filled and sums become rates.
 * @property {number[]} [plotted] The positions of the measures to plot. The default is the last measure, or all of
 *   them if the only other column is a time.
 * @property {number[]} [measures] The positions of all the measures, if the caller has found them already.
 * @property {IsComputed} [isComputed]
 * @property {number} [maxSeries]
 */

/** Matches the end of a timestamp that has no Z, and so is a local time. */
const LOCAL_TIME = /T[\d:.]+$/;

/** A local time is read as UTC, so that the axis shows it unchanged. @param {unknown} cell */
const secondsOf = (cell) => (typeof cell === "string" ? Date.parse(cell.replace(LOCAL_TIME, "$&Z")) / 1000 : null);

/**
 * Builds a plot in which the first time column is the axis, the measures are the values, and the other columns identify
 * the series. If the result does not have that shape, returns the reason as a string.
 * @param {Result} result @param {PlotOptions} [options] @returns {Plot | string}
 */
export function plotOf(result, options = {}) {
  const { buckets, plotted, isComputed, maxSeries = MAX_SERIES } = options;
  const { columns, rows, truncated } = result;
  if (truncated) return "A chart needs every row, and this result was cut short.";
  const last = columns.length - 1;
  if (kindOf(columns[last]) !== "number") return "A chart needs a number in the last column.";
  if (!buckets && isIdentifier(columns[last]) && columns.some((column) => isAmount(column)))
    return `A chart needs an amount in the last column, and ${columns[last].name} does not look like one.`;
  const measures = buckets ? [last] : (options.measures ?? measuresOf(result, isComputed));
  const timeAt = buckets ? columns.findIndex(({ name }) => name === "bucket") : timeColumnOf(result, measures);
  const ranksAt = rankColumnsOf(columns);
  const keysAt = [...columns.keys()].filter((i) => ![...measures, timeAt, ...ranksAt].includes(i));
  const valuesAt = plotted ?? (timeAt >= 0 && keysAt.length === 0 ? measures : [last]);

  /** @type {Map<string, {keys: unknown[], rowsByTime: Map<number | null, unknown[]>}>} */
  const groups = new Map();
  for (const row of rows) {
    const keys = keysAt.map((at) => (row[ranksAt.findLast((rankAt) => rankAt < at) ?? -1] === null ? OTHER : row[at]));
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
  // A query with no dimension returns a total row even if no records match. That row is not a series.
  if (timeAt >= 0 && seen.length === 0 && buckets) groups.clear();
  const times = buckets && timeAt >= 0 ? startsOf(buckets, seen) : withGaps(seen);
  const isLocal = rows.some((row) => LOCAL_TIME.test(String(row[timeAt])));
  // Times count as buckets only if the SQL computed the time or a measure. Evenly spaced raw readings are not buckets.
  const isGrouped = timeAt >= 0 && !isLocal && [timeAt, ...measures].some((at) => isComputed?.(columns[at]));
  const window = buckets ?? {
    start: result.start_time ?? 0,
    end: result.end_time,
    step: isGrouped ? stepBetween(times) : 0,
  };
  const seconds = times.map((time) => secondsIn(time, window));
  const series = [...groups.values()].flatMap(({ keys, rowsByTime }) =>
    valuesAt.map((at) => ({
      keys,
      label: [labelOf(keys), (valuesAt.length > 1 || keys.length === 0) && columns[at].name]
        .filter(Boolean)
        .join(" · "),
      points: times.map((time, i) => pointOf(rowsByTime.get(time)?.[at], seconds[i], buckets)),
      total: rowsByTime.get(null)?.[at] ?? null,
    })),
  );
  const keyNames = keysAt.map((at) => columns[at].name.replace(/^by_/, ""));
  const valueNames = valuesAt.map((at) => columns[at].name);
  return { keyNames, valueNames, times, isLocal, step: window.step, seconds, series };
}

/** Whether these are the keys of the one series that is Other in every dimension. @param {unknown[]} keys */
export const isOther = (keys) => keys.length > 0 && keys.every((key) => key === OTHER);

/**
 * Returns a key's label. A value that could be mistaken for one of the page's own labels is quoted.
 * @param {unknown} key
 */
export function keyText(key) {
  if (key === OTHER) return "Other";
  return key === null ? "(empty)" : ["", "Other", "(empty)"].includes(cellText(key)) ? `"${key}"` : cellText(key);
}

/** @param {unknown[]} keys */
export const labelOf = (keys) => (isOther(keys) ? "Other" : keys.map(keyText).join(" · "));

/** Whether only a part of that bucket lies in the time range. @param {Plot} plot @param {number} at */
export const isPartial = ({ seconds, step }, at) => seconds[at] < step;

/**
 * Returns the reason why the plot cannot be drawn as a Sankey diagram, or undefined if it can.
 * @param {Plot} plot @param {Buckets} [buckets]
 */
export function sankeyProblemOf({ keyNames, times, series }, buckets) {
  if (keyNames.length < 2)
    return `A Sankey diagram needs two dimensions or more.${buckets ? " Add one under Group by." : ""}`;
  if (times.length > 0) return "A Sankey diagram needs a result with no time column.";
  return buckets?.adds === false || series.some(({ total }) => (total === null && !buckets) || !(Number(total) >= 0))
    ? "A Sankey diagram needs totals that add up, such as sums or counts."
    : undefined;
}

/** @param {number} a @param {number} b @returns {number} */
const greatestCommonDivisor = (a, b) => (b === 0 ? a : greatestCommonDivisor(b, a % b));

/** Returns the gaps between consecutive times, in milliseconds. @param {number[]} times */
const distancesBetween = (times) => times.slice(1).map((time, i) => Math.round((time - times[i]) * 1000));

/**
 * Returns the width of the buckets that start at these times, or 0 if the times do not look like time_bucket's output.
 * @param {number[]} times
 */
function stepBetween(times) {
  const step = distancesBetween(times).reduce(greatestCommonDivisor, 0) / 1000;
  return step >= 1 && bucketStartOf(times[0], step) === times[0] ? step : 0;
}

/**
 * Adds the first and last time of each run of buckets with no row, so that no line is drawn across the gap.
 * @param {number[]} times
 */
function withGaps(times) {
  const distances = distancesBetween(times);
  // Months, and days in a time zone, differ a little in length.
  if (distances.every((distance) => Math.abs(distance / distances[0] - 1) < 0.15)) return times;
  const step = distances.reduce(greatestCommonDivisor);
  return times.flatMap((time, i) => {
    const offsets = distances[i] > step ? new Set([0, step, distances[i] - step]) : [0];
    return [...offsets].map((offset) => time + offset / 1000);
  });
}

/**
 * Returns the start of every bucket. The buckets extend to every time in `seen`, because a full scan may return records
 * outside the range that the catalog reported.
 * @param {Buckets} buckets @param {number[]} seen
 */
function startsOf({ start, end, step }, seen) {
  const first = Math.min(seen[0] ?? Infinity, bucketStartOf(start, step));
  return Array.from(
    { length: Math.ceil((Math.max(end, (seen.at(-1) ?? 0) + 1) - first) / step) },
    (_, i) => first + i * step,
  );
}

/**
 * Returns the seconds that a bucket covers. The first and last bucket may lie partly outside the window.
 * @param {number} time @param {{start: number, end: number, step: number}} window
 */
const secondsIn = (time, { start, end, step }) =>
  time + step <= start || time >= end ? step : Math.min(end, time + step) - Math.max(start, time);

/** @param {unknown} value @param {number} seconds @param {Buckets} [buckets] */
function pointOf(value, seconds, buckets) {
  if (value === undefined || value === null) return buckets?.isZeroIfEmpty ? 0 : null;
  return buckets?.perSecond ? (Number(value) * buckets.perSecond) / seconds : Number(value);
}
