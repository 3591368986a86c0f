// Builds the requests to the service from the page's state.
import { Failure } from "./api.js";
import { columnOf } from "./columns.js";
import { windowArgumentsOf } from "./fetches.js";
import { filterFor, problemWith } from "./filters.js";
import { grouped, listed } from "./format.js";
import { MEASURES, spreads } from "./measures.js";
import { recordsSql, topValuesSql } from "./records-sql.js";
import { seriesSql } from "./series-sql.js";
import { bucketStartOf, extentOf, MINUTE, stepOf } from "./time.js";
/** @import {Catalog} from "./catalog.js" */
/** @import {QueryRequest} from "./fetches.js" */
/** @import {Cut} from "./records-sql.js" */
/** @import {Buckets} from "./series.js" */
/** @import {Dataset, Dimension, Exclusion, NamedQuery, Span, State} from "./types.js" */

/** The failure code for a query that the user has not finished filling in. The page shows a prompt, not an error. */
export const UNFINISHED = "UNFINISHED";

/** How far before the range to look for open flows. By default, exporters cut flows into records at most this long. */
export const LOOK_BACK = 30 * MINUTE;

/** Enough for a month of five-minute buckets. */
const MAX_BUCKETS = 10_000;

/** Whether the query comes from the query builder, and not from custom SQL or a named query. @param {State} state */
export const usesQueryBuilder = ({ sql, named }) => sql === null && !named;

/** @param {Exclusion} exclusion @param {Dataset} dataset */
const isApplicable = ({ dimensions, keys }, dataset) =>
  dimensions.every((dimension, i) => {
    const column = columnOf(dataset, dimension.column);
    return column && keys.every((key) => !problemWith(filterFor(column, key[i]), column));
  });

/** @param {State} state @param {Catalog} catalog */
function usableDataset(state, catalog) {
  const dataset = catalog.dataset(state.proxy, state.dataset);
  const error = catalog.proxy(state.proxy)?.error ?? (dataset?.columns ? undefined : dataset?.error);
  if (error || !dataset)
    throw new Failure(
      "UPSTREAM",
      error ?? `There is no dataset “${state.dataset}” on “${state.proxy}”. Choose one above.`,
    );
  if (state.filters.some((filter) => problemWith(filter, columnOf(dataset, filter.column))))
    throw new Failure("INVALID_ARGUMENT", "Correct the filter that is marked.");
  if (!state.exclusions.every((exclusion) => isApplicable(exclusion, dataset)))
    throw new Failure("INVALID_ARGUMENT", "The filter for Other cannot be applied to this dataset. Remove it.");
  return dataset;
}

/**
 * Returns a request for the records that begin in `span`. It can be answered from a longer fetch only if the dataset
 * has a time column.
 * @param {State} state
 * @param {Dataset} dataset
 * @param {Span} span
 * @param {(cut: Cut) => string} write
 * @returns {QueryRequest}
 */
const recordsThatBeginIn = ({ proxy }, dataset, span, write) => ({
  proxy,
  span,
  sql: write({}),
  sqlWithin: dataset.time_column ? write({ within: span }) : undefined,
});

/**
 * Whether the fetch starts LOOK_BACK early to find flows that were still open. Only a Proxy of files can find all such
 * flows without a full scan.
 * @param {State} state @param {Catalog} catalog @param {Span} span
 */
export const looksBack = (state, catalog, { start }) =>
  start !== null &&
  catalog.proxy(state.proxy)?.type !== "files" &&
  spreads(state, catalog.dataset(state.proxy, state.dataset));

/**
 * @param {State} state
 * @param {Catalog} catalog
 * @param {Span} span
 * @param {(cut: Cut) => string} write
 * @returns {QueryRequest}
 */
function recordsOpenIn(state, catalog, span, write) {
  const { proxy } = state;
  if (span.start === null) return { proxy, span, sql: write({}) };
  if (!looksBack(state, catalog, span)) return { proxy, span, windowBy: "active", sql: write({}) };
  return {
    proxy,
    span: { ...span, start: Math.max(0, span.start - LOOK_BACK) },
    sql: write({ openSince: span.start }),
  };
}

/**
 * Returns the time buckets of the query builder's chart.
 * @param {State} state @param {Catalog} catalog @param {Span} span @returns {Buckets}
 */
export function bucketsOf(state, catalog, span) {
  const dataset = catalog.dataset(state.proxy, state.dataset);
  const { start, end } = extentOf(span, dataset);
  const step = state.step || stepOf({ start, end });
  const { adds, isZeroIfEmpty = adds, perSecond } = MEASURES[state.measure.kind];
  // In a full scan, flows can last beyond the dataset's own range and are not clipped, so whole buckets are covered.
  const covered =
    span.start === null && dataset?.end_expression
      ? { start: bucketStartOf(start, step), end: Math.min(span.end, bucketStartOf(end - 1, step) + step) }
      : { start, end };
  return { ...covered, step, adds, isZeroIfEmpty, perSecond };
}

/** @param {State} state @param {Dataset} dataset @param {Buckets} buckets */
function checkChart({ dimensions, measure }, dataset, { start, end, step }) {
  const missing = dimensions.find(({ column }) => !columnOf(dataset, column));
  if (missing)
    throw new Failure("INVALID_ARGUMENT", `There is no column ${missing.column}. Choose another under Group by.`);
  if (MEASURES[measure.kind].takes !== "none" && !columnOf(dataset, measure.column))
    throw new Failure(UNFINISHED, "Choose the column to measure, under Measure.");
  if (dataset.time_column && (end - start) / step > MAX_BUCKETS)
    throw new Failure(
      "INVALID_ARGUMENT",
      `A chart takes up to ${grouped(MAX_BUCKETS)} buckets. Choose a larger Bucket, or a shorter time range.`,
    );
}

/** @param {State} state @param {Catalog} catalog @param {Span} span */
function builderRequest(state, catalog, span) {
  const dataset = usableDataset(state, catalog);
  const buckets = bucketsOf(state, catalog, span);
  if (state.view !== "records") checkChart(state, dataset, buckets);
  const write = (/** @type {Cut} */ cut) =>
    state.view === "records" ? recordsSql(state, dataset, cut) : seriesSql(state, dataset, buckets.step, cut);
  return spreads(state, dataset)
    ? recordsOpenIn(state, catalog, span, write)
    : recordsThatBeginIn(state, dataset, span, write);
}

/**
 * @param {State} state @param {NamedQuery} query @param {Catalog} catalog @param {Span} span @returns {QueryRequest}
 */
function namedRequest({ proxy }, { name, values }, catalog, span) {
  const schema = catalog.namedQuery(name)?.inputSchema;
  const missing = schema?.required?.filter((parameter) => values[parameter] === undefined) ?? [];
  if (missing.length > 0) throw new Failure(UNFINISHED, `Enter ${listed(missing)} in the side panel.`);
  const given = { ...values, ...(schema?.properties.proxy_name && { proxy_name: proxy }), ...windowArgumentsOf(span) };
  return { proxy, span, sql: "", named: { name, arguments: given } };
}

/**
 * Wraps custom SQL in an ORDER BY. The line break keeps a trailing comment from hiding the closing parenthesis.
 * @param {string} sql @param {State["order"]} order
 */
const sorted = (sql, order) =>
  order
    ? `FROM (${sql.replace(/;(\s|;|--.*(?!.))*$/, "")}\n) ORDER BY ${order.at + 1}${order.descending ? " DESC" : ""}`
    : sql;

/** @param {State} state @param {Catalog} catalog @param {Span} span @returns {QueryRequest} */
export function requestOf(state, catalog, span) {
  const { proxy, sql, named, order, windowBy } = state;
  if (named) return namedRequest(state, named, catalog, span);
  if (sql === null) return builderRequest(state, catalog, span);
  return { proxy, span, sql: sorted(sql, order), windowBy: windowBy === "active" ? "active" : undefined };
}

/** @param {State} state @param {Catalog} catalog @param {Span} span @param {Dimension} dimension */
export function topValuesRequest(state, catalog, span, dimension) {
  const dataset = usableDataset(state, catalog);
  return recordsThatBeginIn(state, dataset, span, (cut) => topValuesSql(dimension, state, dataset, cut));
}
