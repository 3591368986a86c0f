// Chooses the time range that is shown when a dataset is opened.
import { stream } from "./api.js";
import { quoted } from "./columns.js";
import { lifetimeOf } from "./records-sql.js";
import { DAY, HOUR, MINUTE, stepOf } from "./time.js";
/** @import {Catalog} from "./catalog.js" */
/** @import {Dataset, Extent, QueryListener, Range} from "./types.js" */

export const RECENT = { last: 15 * MINUTE };

/** About the largest number of records that the service, by default, fetches as a whole window. */
const OPENING_RECORDS = 1_000_000;

/** @param {number} newest @param {number} now */
export const isLive = (newest, now) => newest > now - 5 * MINUTE;

/**
 * Returns SQL for the time span of the records without outliers, the latest end time in that span, and the number of
 * records in it. Outliers are among the oldest or newest 1% of the records, and are separated from the rest by a gap
 * that is longer than both an hour and the span of the rest.
 * @param {Dataset} dataset
 */
function usualSpanSql(dataset) {
  const { start, end = start } = lifetimeOf(dataset);
  return `WITH minutes AS (
  SELECT epoch(time_bucket(INTERVAL 1 MINUTE, ${start})) AS minute, count(*) AS n, epoch(max(${end})) AS ended
  FROM ${quoted(dataset.name)} GROUP BY 1),
ranked AS (
  SELECT minute, n, minute - lag(minute) OVER by_time AS gap_before, lead(minute) OVER by_time - minute AS gap_after,
    sum(n) OVER by_time AS so_far, sum(n) OVER () AS total
  FROM minutes WINDOW by_time AS (ORDER BY minute)),
bulk AS (
  SELECT min(minute) FILTER (so_far > few) AS first, max(minute) FILTER (so_far - n < total - few) AS last
  FROM (SELECT *, if(total < 5, 0, ceil(total / 100)) AS few FROM ranked)),
usual AS (
  SELECT max(minute) FILTER (minute <= first AND coalesce(gap_before > greatest(last - first, ${HOUR}), true)) AS oldest,
    min(minute) FILTER (minute >= last AND coalesce(gap_after > greatest(last - first, ${HOUR}), true)) AS newest
  FROM ranked, bulk)
SELECT oldest, newest + ${MINUTE}, max(ended), sum(n) FROM minutes, usual WHERE minute BETWEEN oldest AND newest GROUP BY ALL`;
}

/**
 * Returns the span of the records without outliers, or undefined if the query fails or finds no record before now.
 * @param {string} proxy
 * @param {Dataset} dataset
 * @param {QueryListener} listener
 * @returns {Promise<Extent & {records: number} | undefined>}
 */
async function findUsualSpan(proxy, dataset, listener) {
  const query = { proxy_name: proxy, start_time: 0, sql_query: usualSpanSql(dataset) };
  const row = (await stream(query, listener).catch(() => undefined))?.rows[0];
  if (!row) return undefined;
  const [start, end, lastEnded, records] = row.map(Number);
  // The range is extended to where the last flow ends. A flow that outlasts the range counts only in part, so the
  // totals of a log that is shown whole would otherwise be too low.
  const laterEnds = [dataset.end_time ?? 0, records <= OPENING_RECORDS ? Math.ceil(lastEnded / MINUTE) * MINUTE : 0];
  const reach = end + Math.max(HOUR, end - start);
  return { start, end: Math.max(end, ...laterEnds.filter((time) => time <= reach)), records };
}

/**
 * Returns a range that covers the extent. If the extent ended recently, more records will probably follow, so the range
 * is relative to now.
 * @param {Extent} extent @param {number} now @returns {Range}
 */
function rangeAround({ start, end }, now) {
  if (now - end > Math.min(DAY, Math.max(HOUR, end - start))) return { start, end };
  const step = stepOf({ start, end: now }, 30);
  return { last: Math.max(RECENT.last, Math.ceil((now - start) / step) * step) };
}

/**
 * Returns a range that shows the dataset's newest records, however old they are.
 * @param {Catalog} catalog
 * @param {string} proxy
 * @param {Dataset | undefined} dataset
 * @param {QueryListener} listener
 * @returns {Promise<Range>}
 */
export async function openingRange(catalog, proxy, dataset, listener) {
  if (dataset?.start_time === undefined || dataset.end_time === undefined) return RECENT;
  const now = catalog.now();
  const whole = { start: Math.max(0, dataset.start_time), end: dataset.end_time, records: dataset.records ?? 0 };
  const isSmall = whole.records <= OPENING_RECORDS;
  const isInDoubt = !isLive(whole.end, now) || catalog.isAheadOfClock(proxy, dataset);
  // Looking for outliers is cheap for files, which are read in place. A store would send or scan every record.
  const isWorthALook = catalog.proxy(proxy)?.type === "files" ? isSmall || isInDoubt : isSmall && isInDoubt;
  const looks = isWorthALook && catalog.allowsCustomSql && dataset.time_column;
  // For a large flow view, the underlying dataset is queried instead, because the view may have to sort its records.
  const table = isSmall ? dataset : (catalog.dataset(proxy, dataset.dataset ?? "") ?? dataset);
  const { start, end, records } = (looks && (await findUsualSpan(proxy, table, listener))) || whole;
  if (isLive(end, now) || end <= start) return RECENT;
  const share = Math.min(1, OPENING_RECORDS / Math.max(1, records));
  return rangeAround({ start: end - Math.ceil((end - start) * share), end }, now);
}
