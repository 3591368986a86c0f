// Works out the filters that a click on a series adds to the query builder.
import { columnOf } from "./columns.js";
import { filterFor, filterValueOf } from "./filters.js";
import { OTHER } from "./series.js";
import { rankingsOf } from "./series-sql.js";
/** @import {Plot, Series} from "./series.js" */
/** @import {Column, Dataset, State} from "./types.js" */

/** @template T @param {T[]} items */
const distinct = (items) => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];

/**
 * Returns the state changes for a click on a series. Each of its keys becomes a filter. A click on Other excludes the
 * top series, and switches to the records view.
 * @param {State} state that gave the plot @param {Dataset} dataset @param {Plot} plot @param {Series} series
 * @param {number} [only] the one dimension of a Sankey node @returns {Partial<State>}
 */
export function narrowedTo(state, dataset, plot, series, only) {
  const rankings = rankingsOf(state).filter((positions) => only === undefined || positions.includes(only));
  const isOtherIn = (/** @type {Series} */ { keys }, /** @type {number[]} */ [first]) => keys[first] === OTHER;
  const filters = rankings
    .filter((positions) => !isOtherIn(series, positions))
    .flat()
    .map((at) =>
      filterFor(/** @type {Column} */ (columnOf(dataset, state.dimensions[at].column)), filterValueOf(series.keys[at])),
    );
  const exclusions = rankings
    .filter((positions) => isOtherIn(series, positions))
    .map((positions) => ({
      dimensions: positions.map((at) => state.dimensions[at]),
      keys: distinct(
        plot.series
          .filter((top) => !isOtherIn(top, positions))
          .map(({ keys }) => positions.map((at) => filterValueOf(keys[at]))),
      ),
    }));
  return {
    filters: distinct([...state.filters, ...filters]),
    exclusions: [...state.exclusions, ...exclusions],
    view: exclusions.length > 0 ? "records" : state.view,
  };
}
