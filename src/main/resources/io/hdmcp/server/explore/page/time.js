// Time ranges and their buckets.
/** @import {Dataset, Extent, Range, Span} from "./types.js" */

export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 86_400;
export const PRESETS = [5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY];
export const STEPS = [1, 2, 5, 10, 30, ...[1, 2, 5, 15, 30, 60, 180, 360].map((minutes) => minutes * MINUTE), DAY];
const AUTOMATIC_BUCKETS = 150;

/** DuckDB's time_bucket counts from 2000-01-03. */
const BUCKET_ORIGIN = 946_857_600;

/** @param {number} time @param {number} step */
export const bucketStartOf = (time, step) => Math.floor((time - BUCKET_ORIGIN) / step) * step + BUCKET_ORIGIN;

/** Formats a length of time, such as "1 hour" or "5 minutes". @param {number} seconds */
export function lengthText(seconds) {
  const [size, unit] = /** @type {const} */ ([
    [DAY, "day"],
    [HOUR, "hour"],
    [MINUTE, "minute"],
  ]).find(([size]) => seconds % size === 0) ?? [1, "second"];
  return `${seconds / size} ${unit}${seconds === size ? "" : "s"}`;
}

/** Formats a length of time to follow "last" or "every", such as "hour" or "5 minutes". @param {number} seconds */
export const duration = (seconds) => lengthText(seconds).replace(/^1 /, "");

/** @param {Range} range @param {number} anchor the latest time @returns {Span} */
export function spanOf(range, anchor) {
  if ("last" in range) return { start: anchor - range.last, end: anchor };
  return { start: "all" in range ? null : range.start, end: Math.min(range.end ?? anchor, anchor) };
}

/**
 * Returns the time range that a chart covers. For a full scan, that is the dataset's own range.
 * @param {Span} span @param {Dataset} [dataset] @returns {Extent}
 */
export function extentOf({ start, end }, dataset) {
  if (start !== null) return { start, end };
  const last = Math.min(end, dataset?.end_time ?? end);
  return { start: Math.min(dataset?.start_time ?? last - HOUR, last - 1), end: last };
}

/**
 * Returns the shortest standard step that divides the extent into at most `parts` buckets.
 * @param {Extent} extent @param {number} [parts]
 */
export function stepOf({ start, end }, parts = AUTOMATIC_BUCKETS) {
  return STEPS.find((step) => (end - start) / step <= parts) ?? Math.ceil((end - start) / parts / DAY) * DAY;
}

/**
 * Shifts the start by `before` times the range's length, and the end by `after` times that length. The result stays
 * between 1970 and now.
 * @param {Extent} extent @param {number} before @param {number} after @param {number} now @returns {Range}
 */
export function moved({ start, end }, before, after, now) {
  const length = end - start;
  const newEnd = Math.min(now, Math.max(length, Math.round(end + after * length)));
  return { start: Math.max(0, newEnd - Math.round(length * (1 + after - before))), end: newEnd };
}
