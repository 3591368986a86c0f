// Runs the query that the page's state describes, and prepares its result for a chart.
import { Failure } from "./api.js";
import { measuresOf } from "./column-roles.js";
import { runQuery } from "./fetches.js";
import { bucketsOf, usesQueryBuilder } from "./requests.js";
import { plotOf } from "./series.js";
/** @import {Catalog} from "./catalog.js" */
/** @import {QueryRequest} from "./fetches.js" */
/** @import {Buckets, Plot} from "./series.js" */
/** @import {Column, QueryListener, Result, Span, State} from "./types.js" */

/**
 * @typedef {object} Answer
 * @property {State} state The state that the query was built from.
 * @property {Span} span
 * @property {Result} result
 * @property {string} sql The SQL that ran.
 * @property {boolean} reused Whether the result came from the previous fetch, without fetching again.
 * @property {Buckets} [buckets] Present only if the query builder wrote the SQL.
 * @property {string[]} [measureNames] The measure columns in the result of custom SQL or a named query.
 * @property {Plot | string} [plot] The chart's data, or the reason why no chart can be drawn.
 */

/** The limit is high because a Sankey diagram merges its series into a few nodes. */
const MAX_SANKEY_SERIES = 5000;

/** @param {State} state @param {Result} result @param {Buckets} buckets */
function builtPlot({ view }, result, buckets) {
  if (view === "records") return undefined;
  const plot = plotOf(result, { buckets, maxSeries: MAX_SANKEY_SERIES });
  if (typeof plot === "object") return plot;
  const advice = view === "sankey" ? "fewer dimensions" : "a larger Bucket";
  throw new Failure("INVALID_ARGUMENT", `The chart has too many points. Choose a lower Top, or ${advice}.`);
}

/** @param {State} state @param {Result} result @param {Catalog} catalog */
function ownPlot(state, result, catalog) {
  const datasets = catalog.proxy(state.proxy)?.datasets ?? [];
  const signatureOf = (/** @type {Column} */ { name, type }) => `${name} ${type}`;
  const recordColumns = new Set(datasets.flatMap(({ columns = [] }) => columns.map(signatureOf)));
  const isComputed = (/** @type {Column} */ column) => !recordColumns.has(signatureOf(column));
  const measures = measuresOf(result, isComputed);
  const chosen = measures.filter((at) => result.columns[at].name === state.plotted);
  const candidates = chosen.length > 0 ? chosen : measures;
  const isSankey = state.view === "sankey";
  const options = isSankey ? { plotted: candidates.slice(-1), maxSeries: MAX_SANKEY_SERIES } : { plotted: candidates };
  return {
    measureNames: measures.map((at) => result.columns[at].name),
    plot: plotOf(result, { measures, isComputed, ...options }),
  };
}

/**
 * @param {State} state
 * @param {Catalog} catalog
 * @param {Span} span
 * @param {QueryRequest} request
 * @param {QueryListener} listener
 * @returns {Promise<Answer>}
 */
export async function answerTo(state, catalog, span, request, listener) {
  const buckets = usesQueryBuilder(state) ? bucketsOf(state, catalog, span) : undefined;
  const ran = await runQuery(request, listener);
  const layout = buckets
    ? { buckets, plot: builtPlot(state, ran.result, buckets) }
    : ownPlot(state, ran.result, catalog);
  return { state, span, ...ran, ...layout };
}
