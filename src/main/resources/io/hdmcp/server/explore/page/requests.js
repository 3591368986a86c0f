// Builds the requests to the service from the page's state.
import { Failure } from "./api.js";
import { argumentsOf } from "./fetches.js";
import { problemWith } from "./filters.js";
import { MEASURES } from "./measures.js";
import { columnOf, topValuesSql, recordsSql, seriesSql } from "./sql.js";
import { extentOf, stepOf } from "./time.js";
/** @import {Catalog} from "./catalog.js" */
/** @import {QueryRequest} from "./fetches.js" */
/** @import {Dataset, Dimension, Span, State} from "./types.js" */

const MAX_TOOL_ROWS = 500;

/** @param {State} state @param {Catalog} catalog */
function usableDataset(state, catalog) {
  const dataset = catalog.dataset(state.proxy, state.dataset);
  const error = catalog.proxy(state.proxy)?.error ?? (dataset?.columns ? undefined : dataset?.error);
  if (error || !dataset)
    throw new Failure(
      "UPSTREAM",
      error ?? `There is no dataset “${state.dataset}” on “${state.proxy}”. Choose one above.`,
    );
  if (state.filters.some((filter) => problemWith(filter, columnOf(dataset, filter.column)))) {
    throw new Failure("INVALID_ARGUMENT", "Mend the filter that is marked.");
  }
  return dataset;
}

/** Only records that have a time can be cut from a longer fetch. @param {State} state @param {Dataset} dataset @param {Span} span @param {(within?: Span) => string} write @returns {QueryRequest} */
const builderRequest = ({ proxy }, dataset, span, write) => ({
  proxy,
  span,
  sql: write(),
  sqlWithin: dataset.time_column ? write(span) : undefined,
});

/** @param {State} state @param {Catalog} catalog @param {Span} span @returns {QueryRequest} */
export function requestOf(state, catalog, span) {
  if (state.sql !== null)
    return { proxy: state.proxy, span, sql: state.sql, windowBy: state.windowBy === "active" ? "active" : undefined };
  const dataset = usableDataset(state, catalog);
  const step = stepOf(extentOf(span, dataset));
  return builderRequest(state, dataset, span, (within) =>
    state.view === "records" ? recordsSql(state, dataset, within) : seriesSql(state, dataset, step, within),
  );
}

/** How the builder's result is laid over time; nothing for any other. @param {State} state @param {Catalog} catalog @param {Span} span */
export function bucketsOf(state, catalog, span) {
  if (state.sql !== null || state.named) return undefined;
  const extent = extentOf(span, catalog.dataset(state.proxy, state.dataset));
  const { adds, perSecond } = MEASURES[state.measure.kind];
  return { ...extent, step: stepOf(extent), adds, perSecond };
}

/** @param {State} state @param {Catalog} catalog @param {Span} span @param {Dimension} dimension */
export function topValuesRequest(state, catalog, span, dimension) {
  const dataset = usableDataset(state, catalog);
  return builderRequest(state, dataset, span, (within) => topValuesSql(dimension, dataset, state.filters, within));
}

/** The same query as an assistant would put it. @param {State} state @param {Catalog} catalog @param {Span} span */
export function toolCallOf(state, catalog, span) {
  if (!state.named)
    return {
      name: "execute_hd_query",
      arguments: { ...argumentsOf(requestOf(state, catalog, span)), max_rows: MAX_TOOL_ROWS },
    };
  const { name, values } = state.named;
  // Nobody would be asked about a full scan there.
  if (span.start === null) throw new Failure("INVALID_ARGUMENT", "A named query needs a time range. Choose one above.");
  const takesProxy = catalog.namedQueries.find((tool) => tool.name === name)?.inputSchema.properties.proxy_name;
  return {
    name,
    arguments: {
      ...values,
      ...(takesProxy ? { proxy_name: state.proxy } : {}),
      start_time: span.start,
      end_time: span.end,
      max_rows: MAX_TOOL_ROWS,
    },
  };
}
