/** @import {Dataset, Range, Span} from "./types.js" */

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
export const PRESETS = [5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY];
const STEPS = [
  1,
  2,
  5,
  10,
  30,
  MINUTE,
  2 * MINUTE,
  5 * MINUTE,
  15 * MINUTE,
  30 * MINUTE,
  HOUR,
  3 * HOUR,
  6 * HOUR,
  DAY,
];
const MAX_BUCKETS = 150;
/** About as many as the service fetches whole by default. */
const INITIAL_RECORDS = 1_000_000;

/** @param {number} seconds as 2026-01-01T00:00:00, in UTC */
export const iso = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19);

/** @param {number} seconds */
export const formatTime = (seconds) => iso(seconds).replace("T", " ");

/** NaN unless it is a date, with or without a time, that exists. @param {string} text in UTC */
export function parsed(text) {
  const [, date, minute = "00:00", second = ":00"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?Z?)?$/.exec(text.trim()) ?? [];
  const seconds = Date.parse(`${date}T${minute}${second}Z`) / 1000;
  return seconds >= 0 && iso(seconds).startsWith(date) ? seconds : NaN;
}

/** @param {number} seconds */
export function duration(seconds) {
  const [size, unit] = /** @type {const} */ ([
    [DAY, "day"],
    [HOUR, "hour"],
    [MINUTE, "minute"],
  ]).find(([size]) => seconds % size === 0) ?? [1, "second"];
  return seconds === size ? unit : `${seconds / size} ${unit}s`;
}

/** @param {Range} range @param {number} anchor the latest time @returns {Span} */
export function spanOf(range, anchor) {
  if ("last" in range) return { start: anchor - range.last, end: anchor };
  return { start: "all" in range ? null : range.start, end: Math.min(range.end ?? anchor, anchor) };
}

/** What a chart covers: a full scan has only the dataset's own range. @param {Span} span @param {Dataset} [dataset] */
export function extentOf({ start, end }, dataset) {
  if (start !== null) return { start, end };
  const last = Math.min(end, dataset?.end_time ?? end);
  return { start: Math.min(dataset?.start_time ?? last - HOUR, last - 1), end: last };
}

/** @param {{start: number, end: number}} extent */
export function stepOf({ start, end }) {
  return (
    STEPS.find((step) => (end - start) / step <= MAX_BUCKETS) ?? Math.ceil((end - start) / MAX_BUCKETS / DAY) * DAY
  );
}

/** The newest records, however old those are. @param {Dataset | undefined} dataset @param {number} now @returns {Range} */
export function initialRange(dataset, now) {
  const { start_time: first, end_time: end, records = 0 } = dataset ?? {};
  if (first === undefined || end === undefined || end > now - 5 * MINUTE) return { last: 15 * MINUTE };
  return { start: end - Math.ceil((end - first) * Math.min(1, INITIAL_RECORDS / Math.max(1, records))), end };
}

/** The range `before` and `after` times its length away from each end, kept between 1970 and now.
 * @param {{start: number, end: number}} extent @param {number} before @param {number} after @param {number} now @returns {Range} */
export function moved({ start, end }, before, after, now) {
  const length = end - start;
  const newEnd = Math.min(now, Math.max(length, Math.round(end + after * length)));
  return { start: Math.max(0, newEnd - Math.round(length * (1 + after - before))), end: newEnd };
}
