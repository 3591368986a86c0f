// Answers from the held fetch where that can be done, and fetches again where it cannot.
import { Failure, stream } from "./api.js";
/** @import {Result, Span, Watch} from "./types.js" */

export const MAX_ROWS = 100_000;

/**
 * @typedef {object} Question
 * @property {string} proxy
 * @property {Span} span
 * @property {string} sql For a fetch of just that span.
 * @property {string} [sqlWithin] For a fetch of a longer one.
 */

/** @type {{id: string, proxy: string, span: Span} | undefined} */
let held;

/** The SQL that answers the question from the held fetch, if there is any. @param {Question} question */
function followUpOf({ proxy, span, sql, sqlWithin }) {
  if (held?.proxy !== proxy) return undefined;
  if (held.span.start === span.start && held.span.end === span.end) return sql;
  return (span.start ?? -Infinity) >= (held.span.start ?? -Infinity) && span.end <= held.span.end
    ? sqlWithin
    : undefined;
}

/** @param {Question} question */
export const argumentsOf = ({ proxy, span, sql }) => ({
  proxy_name: proxy,
  ...(span.start === null ? {} : { start_time: span.start }),
  end_time: span.end,
  sql_query: sql,
});

/** Nothing if the held fetch cannot answer. @param {Question} question @param {Watch} watch */
export async function askHeld(question, watch) {
  const sql = followUpOf(question);
  if (sql === undefined) return undefined;
  try {
    return {
      result: await stream({ fetch_id: held?.id, sql_query: sql, max_rows: MAX_ROWS }, watch),
      sql,
      reused: true,
    };
  } catch (error) {
    if (error instanceof Failure && ["NO_FETCH", "NOT_FETCHED"].includes(error.code)) return undefined;
    throw error;
  }
}

/** @param {Question} question @param {Watch} watch @returns {Promise<{result: Result, sql: string, reused: boolean}>} */
export async function ask(question, watch) {
  const reused = await askHeld(question, watch);
  if (reused) return reused;
  const result = await stream({ ...argumentsOf(question), max_rows: MAX_ROWS }, watch);
  held = { id: result.fetch_id, proxy: question.proxy, span: question.span };
  return { result, sql: question.sql, reused: false };
}

export function forgetFetch() {
  held = undefined;
}
