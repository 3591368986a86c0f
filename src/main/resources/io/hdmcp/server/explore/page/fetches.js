// Answers from the held fetch where that can be done, and fetches again where it cannot.
import { Failure, stream } from "./api.js";
/** @import {Result, Span, QueryListener} from "./types.js" */

const MAX_ROWS = 100_000;

/**
 * @typedef {object} QueryRequest
 * @property {string} proxy
 * @property {Span} span
 * @property {string} [windowBy] As the argument window_by, if it is not the default.
 * @property {string} [format] To export the rows in that format, in place of reading them.
 * @property {string} sql For a fetch of just that span.
 * @property {string} [sqlWithin] For a fetch of more.
 * @property {{name: string, arguments: object}} [named] A named query to run in place of SQL.
 */

/** @type {{request: QueryRequest, id: string, isGrouped: boolean, notes: string[]} | undefined} */
let held;

/** @param {QueryRequest} request @param {QueryRequest} fetched */
const hasSameWindow = ({ span, windowBy }, fetched) =>
  windowBy === fetched.windowBy && span.start === fetched.span.start && span.end === fetched.span.end;

/** The SQL that answers the request from a fetch, if there is any. @param {QueryRequest} request @param {QueryRequest} fetched */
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

/** Nothing if the held fetch cannot answer. @param {QueryRequest} request @param {QueryListener} listener */
async function runOnHeldFetch(request, listener) {
  const fetched = held;
  const sql = fetched && followUpOf(request, fetched.request);
  if (!fetched || sql === undefined) return undefined;
  try {
    const result = await stream({ fetch_id: fetched.id, sql_query: sql, ...outputOf(request) }, listener);
    // A follow-up lacks the first answer's notes on its datasets. Its count of open flows holds only for the whole window.
    const notes = hasSameWindow(request, fetched.request)
      ? [...new Set([...fetched.notes, ...result.notes])]
      : result.notes.filter((note) => !note.includes(" began before this window "));
    return { result: { ...result, notes }, sql, reused: true };
  } catch (error) {
    if (error instanceof Failure && ["NO_FETCH", "NOT_FETCHED"].includes(error.code)) return undefined;
    throw error;
  }
}

/** @param {QueryRequest} request @param {QueryListener} listener @returns {Promise<{result: Result, sql: string, reused: boolean}>} */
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
 * Answers an aggregation only if that moves no records: from the held fetch, or from a store that groups them.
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
