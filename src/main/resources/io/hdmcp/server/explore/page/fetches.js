// Runs a query on the previous fetch, which the service still holds, if possible. Otherwise it fetches again.
import { Failure, stream } from "./api.js";
/** @import {Result, Span, QueryListener} from "./types.js" */

const MAX_ROWS = 100_000;

/**
 * @typedef {object} QueryRequest
 * @property {string} proxy
 * @property {Span} span
 * @property {string} [windowBy] The window_by argument, if it is not the default.
 * @property {string} [format] If set, the rows are exported in this format instead of being returned.
 * @property {string} sql The SQL for a fetch of exactly `span`.
 * @property {string} [sqlWithin] The SQL for a fetch of a longer span. It has conditions that select `span`.
 * @property {{name: string, arguments: object}} [named] A named query to run in place of SQL.
 */

/** @type {{request: QueryRequest, id: string, isGrouped: boolean, notes: string[]} | undefined} */
let held;

/** @param {QueryRequest} request @param {QueryRequest} fetched */
const hasSameWindow = ({ span, windowBy }, fetched) =>
  windowBy === fetched.windowBy && span.start === fetched.span.start && span.end === fetched.span.end;

/**
 * Returns the SQL that answers `request` from an earlier fetch, or undefined if that fetch cannot answer it.
 * @param {QueryRequest} request @param {QueryRequest} fetched
 */
function followUpOf(request, fetched) {
  const { proxy, span, named, sql, sqlWithin } = request;
  if (named || proxy !== fetched.proxy) return undefined;
  if (hasSameWindow(request, fetched)) return sql;
  const isInside = (span.start ?? -Infinity) >= (fetched.span.start ?? -Infinity) && span.end <= fetched.span.end;
  return isInside ? sqlWithin : undefined;
}

/** @param {Span} span */
export const windowArgumentsOf = ({ start, end }) => ({
  ...(start === null ? {} : { start_time: start }),
  end_time: end,
});

/** @param {QueryRequest} request */
export const argumentsOf = ({ proxy, span, windowBy, sql }) => ({
  proxy_name: proxy,
  ...windowArgumentsOf(span),
  ...(windowBy ? { window_by: windowBy } : {}),
  sql_query: sql,
});

/** @param {QueryRequest} request */
const outputOf = ({ format }) => (format ? { format } : { max_rows: MAX_ROWS });

/**
 * Runs the request on the previous fetch. Returns undefined if that fetch cannot answer it.
 * @param {QueryRequest} request @param {QueryListener} listener
 */
async function runOnHeldFetch(request, listener) {
  const fetched = held;
  const sql = fetched && followUpOf(request, fetched.request);
  if (!fetched || sql === undefined) return undefined;
  try {
    const result = await stream({ fetch_id: fetched.id, sql_query: sql, ...outputOf(request) }, listener);
    // A follow-up does not repeat the first result's notes about its datasets, so they are added for the same window.
    // For a shorter window the count of open flows is dropped, because it is true only of the whole window.
    const notes = hasSameWindow(request, fetched.request)
      ? [...new Set([...fetched.notes, ...result.notes])]
      : result.notes.filter((note) => !note.includes(" began before this window "));
    return { result: { ...result, notes }, sql, reused: true };
  } catch (error) {
    if (error instanceof Failure && ["NO_FETCH", "NOT_FETCHED"].includes(error.code)) return undefined;
    throw error;
  }
}

/**
 * @param {QueryRequest} request
 * @param {QueryListener} listener
 * @returns {Promise<{result: Result, sql: string, reused: boolean}>}
 */
export async function runQuery(request, listener) {
  const reused = await runOnHeldFetch(request, listener);
  if (reused) return reused;
  const { named, sql } = request;
  const query = named ? { named_query: named.name, arguments: named.arguments } : argumentsOf(request);
  const result = await stream({ ...query, ...outputOf(request) }, listener);
  if (!named) {
    const isGrouped = result.fetched.some(({ grouping }) => grouping);
    const notes = result.notes.filter((note) => result.fetched.some(({ dataset }) => note.startsWith(`'${dataset}' `)));
    held = { request, id: result.fetch_id, isGrouped, notes };
  }
  return { result, sql, reused: false };
}

/**
 * Runs an aggregation only if no records need to be transferred: on the previous fetch, or in a store that groups the
 * records itself. Otherwise returns undefined.
 * @param {QueryRequest} request @param {QueryListener} listener @returns {Promise<Result | undefined>}
 */
export async function runWithoutTransfer(request, listener) {
  const reused = await runOnHeldFetch(request, listener);
  const isCheap = held?.request.proxy === request.proxy && held.isGrouped;
  return reused?.result ?? (isCheap ? stream(argumentsOf(request), listener) : undefined);
}

export function forgetFetch() {
  held = undefined;
}
