// The state, to and from the URL. A link may come from anyone, so each part is checked before it reaches SQL.
import { kindOf } from "./columns.js";
import { MEASURES, initialMeasure } from "./measures.js";
import { PREFIXES } from "./sql.js";
import { initialRange } from "./time.js";
/** @import {Dataset, State} from "./types.js" */

export const VIEWS = { area: "Stacked", lines: "Lines", bars: "Bars", sankey: "Sankey", records: "Records" };
export const REFRESHES = [0, 10, 30, 60, 300];
export const MAX_TOP = 50;
export const MAX_DIMENSIONS = 4;

/** @param {unknown} value */
const isText = (value) => typeof value === "string";
/** @param {any} value @param {number} min @param {number} max */
const isWhole = (value, min, max) => Number.isInteger(value) && value >= min && value <= max;

/** @type {Record<keyof State, (value: any) => boolean>} */
const VALID = {
  proxy: isText,
  dataset: isText,
  range: (range) =>
    ({
      last: isWhole(range.last, 1, 1e9),
      all: true,
      "all,end": isWhole(range.end, 1, 1e11),
      "start,end": isWhole(range.start, 0, range.end - 1) && isWhole(range.end, 1, 1e11),
    })[Object.keys(range).join()] ?? false,
  filters: (rows) =>
    rows.every(
      (/** @type {any} */ row) => isText(row.column) && isText(row.op) && (row.value === null || isText(row.value)),
    ),
  dimensions: (rows) =>
    rows.length <= MAX_DIMENSIONS &&
    rows.every(
      (/** @type {any} */ row) =>
        isText(row.column) && (row.prefix === undefined || (isWhole(row.prefix, 1, 32) && row.prefix in PREFIXES)),
    ),
  measure: ({ kind, column }) => Object.hasOwn(MEASURES, kind) && isText(column),
  top: (top) => isWhole(top, 1, MAX_TOP),
  view: (view) => isText(view) && Object.hasOwn(VIEWS, view),
  sql: (sql) => sql === null || isText(sql),
  windowBy: (by) => ["start", "active"].includes(by),
  named: (named) => named === null || (isText(named.name) && Object.values(named.values).every(isText)),
  refresh: (seconds) => REFRESHES.includes(seconds),
  theme: (theme) => ["", "light", "dark"].includes(theme),
};

/** A chart that works for this dataset. @param {string} proxy @param {Dataset | undefined} dataset @param {number} now */
export function initialQueryState(proxy, dataset, now) {
  const columns = dataset?.columns ?? [];
  const key =
    columns.find((column) => kindOf(column) === "address") ?? columns.find((column) => kindOf(column) === "text");
  return {
    proxy,
    dataset: dataset?.name ?? "",
    range: initialRange(dataset, now),
    filters: [],
    dimensions: key ? [{ column: key.name }] : [],
    measure: initialMeasure(columns, Boolean(dataset?.time_column)),
    top: 10,
    view: "area",
    sql: null,
    windowBy: "start",
  };
}

/** The parts of the state in a result's explore_url, which ExploreLinks.java writes. @param {URLSearchParams} link */
function partsOfShortLink(link) {
  const [proxy, start, end, windowBy] = (link.get("in") ?? "").split(",");
  return Object.entries({
    proxy,
    range: start === "" ? { all: true, end: Number(end) } : { start: Number(start), end: Number(end) },
    windowBy,
    // Nothing says that the values add up, so by default they are not stacked.
    view: link.get("view") ?? "lines",
    ...(link.has("q") ? { sql: link.get("q"), named: null } : { named: JSON.parse(link.get("named") ?? "") }),
  });
}

/** Nothing if any part is damaged, as the rest alone would be another question. @returns {Partial<State> | undefined} */
export function readUrl() {
  try {
    const link = new URLSearchParams(location.hash.slice(1));
    const parts =
      link.has("q") || link.has("in")
        ? partsOfShortLink(link)
        : [...link].map(([key, json]) => [key, JSON.parse(json)]);
    return parts.every(([key, value]) => VALID[/** @type {keyof State} */ (key)](value))
      ? Object.fromEntries(parts)
      : undefined;
  } catch {
    return undefined;
  }
}

/** @param {State} state @param {boolean} replace the entry in the history */
export function writeUrl(state, replace) {
  const hash = `#${new URLSearchParams(Object.entries(state).map(([key, value]) => [key, JSON.stringify(value)]))}`;
  if (hash !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", hash);
}
