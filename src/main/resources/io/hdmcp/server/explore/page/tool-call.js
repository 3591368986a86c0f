// Turns the page's query into a tool call that an assistant can make unchanged.
import { argumentsOf } from "./fetches.js";
import { grouped } from "./format.js";
import { bucketsOf, usesQueryBuilder, requestOf } from "./requests.js";
import { summarySql } from "./series-sql.js";
/** @import {Catalog} from "./catalog.js" */
/** @import {Result, Span, State} from "./types.js" */

const MAX_ROWS = 500;
/** A tool's result has up to 32 KB of rows. The margin is for the longer labels in a chart's summary. */
const MAX_BYTES = 24_000;

/** @param {Result} result */
const fitsInToolResult = ({ rows, total_rows }) =>
  total_rows <= MAX_ROWS && new Blob([JSON.stringify(rows)]).size <= MAX_BYTES;

/**
 * Returns the tool call, and a remark on what the call returns.
 * @param {State} state
 * @param {Catalog} catalog
 * @param {Span} span
 * @param {Result} [result] of that state, if it has run
 */
export function toolCallOf(state, catalog, span, result) {
  const request = requestOf(state, catalog, span);
  const dataset = catalog.dataset(state.proxy, state.dataset);
  const isChart = dataset && usesQueryBuilder(state) && state.view !== "records";
  const sql = isChart ? summarySql(request.sql, state, dataset, bucketsOf(state, catalog, span)) : request.sql;
  const { name, arguments: given } = request.named ?? {
    name: "execute_hd_query",
    arguments: argumentsOf({ ...request, sql }),
  };
  const call = { name, arguments: { ...given, max_rows: MAX_ROWS } };
  if (!result || fitsInToolResult(result) || (isChart && state.view !== "sankey"))
    return { call, remark: isChart ? "The call gives one row for each series." : "" };
  const tooMany = `The ${grouped(result.total_rows)} rows are more than an assistant is shown`;
  return request.named
    ? { call, remark: `${tooMany}, so it gets only the first. Choose a shorter time range for all of them.` }
    : { call: { name: "export_hd_query", arguments: given }, remark: `${tooMany}, so the call exports them.` };
}
