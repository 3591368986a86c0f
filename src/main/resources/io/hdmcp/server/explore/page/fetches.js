// Answers from the held fetch where that can be done, and fetches again where it cannot.
import { Failure, stream } from "./api.js";
/** @import {Result, Span, QueryListener} from "./types.js" */

export const MAX_ROWS = 100_000;

/**
 * @typedef {object} QueryRequest
 * @property {string} proxy
 * @property {Span} span
 * @property {string} [windowBy] As the argument window_by, if it is not the default.
 * @property {string} [format] To export the rows in that format, in place of reading them.
 * @property {string} sql For a fetch of just that span.
 * @property {string} [sqlWithin] For a fetch of a longer one.
 */

/** @type {{id: string, proxy: string, span: Span, windowBy?: string, isGrouped: boolean} | undefined} */
let held;

/** The SQL that answers the request from the held fetch, if there is any. @param {QueryRequest} request */
function followUpOf({ proxy, span, windowBy, sql, sqlWithin }) {
  if (held?.proxy !== proxy || held.windowBy !== windowBy) return undefined;
  if (held.span.start === span.start && held.span.end === span.end) return sql;
  return (span.start ?? -Infinity) >= (held.span.start ?? -Infinity) && span.end <= held.span.end
    ? sqlWithin
    : undefined;
}

/** @param {QueryRequest} request */
export const argumentsOf = ({ proxy, span, windowBy, sql }) => ({
  proxy_name: proxy,
  ...(span.start === null ? {} : { start_time: span.start }),
  end_time: span.end,
  ...(windowBy ? { window_by: windowBy } : {}),
  sql_query: sql,
});

/** @param {QueryRequest} request */
const outputOf = ({ format }) => (format ? { format } : { max_rows: MAX_ROWS });

/** Nothing if the held fetch cannot answer. @param {QueryRequest} request @param {QueryListener} listener */
async function runOnHeldFetch(request, listener) {
  const sql = followUpOf(request);
  if (sql === undefined) return undefined;
  try {
    return {
      result: await stream({ fetch_id: held?.id, sql_query: sql, ...outputOf(request) }, listener),
      sql,
      reused: true,
    };
  } catch (error) {
    if (error instanceof Failure && ["NO_FETCH", "NOT_FETCHED"].includes(error.code)) return undefined;
    throw error;
  }
}

/** @param {QueryRequest} request @param {QueryListener} listener @returns {Promise<{result: Result, sql: string, reused: boolean}>} */
export async function runQuery(request, listener) {
  const reused = await runOnHeldFetch(request, listener);
  if (reused) return reused;
  const result = await stream({ ...argumentsOf(request), ...outputOf(request) }, listener);
  const isGrouped = result.fetched.some(({ grouping }) => grouping);
  held = { id: result.fetch_id, proxy: request.proxy, span: request.span, windowBy: request.windowBy, isGrouped };
  return { result, sql: request.sql, reused: false };
}

/**
 * Answers an aggregation only if that moves no records: from the held fetch, or from a store that groups them.
 * @param {QueryRequest} request @param {QueryListener} listener @returns {Promise<Result | undefined>}
 */
export async function runWithoutTransfer(request, listener) {
  const reused = await runOnHeldFetch(request, listener);
  const isCheap = held?.proxy === request.proxy && held.isGrouped;
  return reused?.result ?? (isCheap ? stream(argumentsOf(request), listener) : undefined);
}

export function forgetFetch() {
  held = undefined;
}
