// Reads and writes the state in the URL. A link may come from anyone, so each part is checked before it reaches SQL.
import { kindOf } from "./columns.js";
import { MEASURES, measureOf } from "./measures.js";
import { RECENT } from "./opening-range.js";
import { PREFIXES } from "./records-sql.js";
import { STEPS } from "./time.js";
import { offsetTextOf } from "./zones.js";
/** @import {Catalog} from "./catalog.js" */
/** @import {State} from "./types.js" */

export const VIEWS = { area: "Stacked", lines: "Lines", bars: "Bars", sankey: "Sankey", records: "Records" };
export const REFRESHES = [0, 10, 30, 60, 300];
export const MAX_TOP = 50;
export const MAX_DIMENSIONS = 4;
const OWN_ENTRY = "written by Data Explore";

/** @param {unknown} value */
const isText = (value) => typeof value === "string";
/** @param {unknown} value */
const isTextOrNull = (value) => value === null || isText(value);
/** @param {any} value @param {number} min @param {number} max */
const isWhole = (value, min, max) => Number.isInteger(value) && value >= min && value <= max;

/** @param {any} dimensions */
const areDimensions = (dimensions) =>
  dimensions.length <= MAX_DIMENSIONS &&
  dimensions.every(
    (/** @type {any} */ { column, prefix }) =>
      isText(column) && (prefix === undefined || (isWhole(prefix, 1, 32) && prefix in PREFIXES)),
  );
/** @param {any} exclusion */
const isExclusion = ({ dimensions, keys }) =>
  areDimensions(dimensions) &&
  dimensions.length * keys.length > 0 &&
  keys.every((/** @type {any} */ key) => key.length === dimensions.length && key.every(isTextOrNull));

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
    rows.every((/** @type {any} */ row) => isText(row.column) && isText(row.op) && isTextOrNull(row.value)),
  exclusions: (exclusions) => exclusions.every(isExclusion),
  dimensions: areDimensions,
  measure: ({ kind, column }) => Object.hasOwn(MEASURES, kind) && isText(column),
  spread: (spread) => typeof spread === "boolean",
  step: (step) => step === 0 || STEPS.includes(step),
  top: (top) => isWhole(top, 1, MAX_TOP),
  view: (view) => isText(view) && Object.hasOwn(VIEWS, view),
  order: (order) => order === null || (isWhole(order.at, 0, 1e6) && typeof order.descending === "boolean"),
  sql: isTextOrNull,
  windowBy: (by) => ["start", "active"].includes(by),
  named: (named) => named === null || (isText(named.name) && Object.values(named.values).every(isText)),
  plotted: isText,
  refresh: (seconds) => REFRESHES.includes(seconds),
  zone: (zone) => isText(zone) && Boolean(offsetTextOf(0, zone)),
  theme: (theme) => ["", "light", "dark"].includes(theme),
};

const SOURCE_ADDRESS = /^(src|source|sa|id_orig_h|ip_src)$|(src|source)_?(ip|addr|address)$/i;

/**
 * Fills in the missing parts of the state with defaults that produce a working chart.
 * @param {Partial<State>} parts @param {Catalog} catalog @returns {State}
 */
export function completeState(parts, catalog) {
  const source = catalog.initialSource(parts.proxy);
  const { proxy } = source;
  const dataset = catalog.dataset(proxy, parts.dataset ?? parts.named?.values.dataset ?? "") ?? source.dataset;
  const name = dataset?.name ?? "";
  const columns = dataset?.columns ?? [];
  const key =
    columns.find((column) => SOURCE_ADDRESS.test(column.name)) ??
    columns.find((column) => kindOf(column) === "address") ??
    columns.find((column) => kindOf(column) === "text");
  const bits = measureOf("bits", dataset);
  // If the dataset has a flow view, its raw byte column is not the real traffic, so records are counted instead.
  const showsTraffic = bits.column && dataset?.time_column && !catalog.flowViewOf(proxy, name);
  const [named] = catalog.allowsCustomSql ? [] : catalog.namedQueries;
  return {
    proxy,
    dataset: name,
    range: RECENT,
    filters: [],
    exclusions: [],
    dimensions: key ? [{ column: key.name }] : [],
    measure: showsTraffic ? bits : { kind: "count", column: "" },
    spread: true,
    step: 0,
    top: 10,
    view: "area",
    order: null,
    sql: null,
    windowBy: "start",
    named: named ? catalog.appliedTo({ name: named.name, values: {} }, name) : null,
    plotted: "",
    refresh: 0,
    zone: "UTC",
    theme: "",
    ...parts,
  };
}

/** The parts of the state in a result's explore_url, which ExploreLinks.java writes. @param {URLSearchParams} link */
function partsOfShortLink(link) {
  const [proxy, start, end, windowBy] = (link.get("in") ?? "").split(",");
  return Object.entries({
    proxy,
    range: start === "" ? { all: true, end: Number(end) } : { start: Number(start), end: Number(end) },
    windowBy,
    // The values may not be additive, so by default they are not stacked.
    view: link.get("view") ?? "lines",
    ...(link.has("q") ? { sql: link.get("q"), named: null } : { named: JSON.parse(link.get("named") ?? "") }),
  });
}

/**
 * Returns the state in the URL, or undefined if any part is invalid, because the remaining parts would describe a
 * different query.
 * @returns {Partial<State> | undefined}
 */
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
  history[replace || hash === location.hash ? "replaceState" : "pushState"](OWN_ENTRY, "", hash);
}

/** Whether the page itself wrote this entry of the history, unlike a link that was pasted. */
export const isOwnEntry = () => history.state === OWN_ENTRY;
