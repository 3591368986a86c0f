// The SQL of the builder's charts.
import { columnOf, expressionOf, quoted } from "./columns.js";
import { MEASURES, spreads } from "./measures.js";
import { fromWhere, keyOf, lifetimeOf, timestamp } from "./records-sql.js";
/** @import {Cut} from "./records-sql.js" */
/** @import {Buckets} from "./series.js" */
/** @import {Dataset, Measure, State} from "./types.js" */

/** @param {string} name */
const alias = (name) => (/^\w+$/.test(name) ? name : quoted(name));

/** @param {Measure} measure */
function valueNameOf({ kind, column }) {
  const { aggregate, takes } = MEASURES[kind];
  return takes === "none" ? "records" : `${kind === "distinct" ? kind : /^\w+/.exec(aggregate)}_${column}`;
}

/** A Sankey diagram has no time axis. @param {State} state @param {Dataset} dataset */
const isOverTime = ({ view }, dataset) => view !== "sankey" && Boolean(dataset.time_column);

/**
 * Returns the groups of dimensions that are ranked together, as lists of positions. A Sankey diagram ranks each
 * dimension separately, so that a node includes all of its traffic. Other charts rank combinations of all dimensions.
 * @param {State} state
 */
export function rankingsOf({ view, dimensions }) {
  const positions = [...dimensions.keys()];
  if (view === "sankey") return positions.map((at) => [at]);
  return positions.length > 0 ? [positions] : [];
}

/** The names that each ranking has in the SQL. @param {State} state */
function namedRankingsOf(state) {
  return rankingsOf(state).map((positions, i, all) => {
    const suffix = all.length > 1 ? `_${i + 1}` : "";
    const columns = positions.map((at) => state.dimensions[at].column);
    return {
      table: `leaders${suffix}`,
      rank: `rank${suffix}`,
      columns,
      keys: columns.map((name) => alias(`by_${name}`)),
    };
  });
}

/**
 * Returns the SELECT items for the columns `bucket` and `amount`, omitting any that the query does not need.
 * @param {State} state @param {Dataset} dataset @param {number} step @param {Cut} cut
 */
function bucketAndAmountOf(state, dataset, step, { openSince }) {
  const amount = MEASURES[state.measure.kind].takes !== "none" && expressionOf(dataset, state.measure.column);
  const width = `INTERVAL ${step} SECOND`;
  if (!spreads(state, dataset)) {
    const bucket = isOverTime(state, dataset) && `time_bucket(${width}, ${lifetimeOf(dataset).start}) AS bucket`;
    return [bucket, amount && `${amount} AS amount`].filter(Boolean);
  }
  const { start, end } = lifetimeOf(dataset);
  if (openSince === undefined) return [`spread(${start}, ${end}, ${amount}, ${width})`];
  const from = `greatest(${start}, ${timestamp(openSince)})`;
  const share = `coalesce(epoch(${end} - ${from}) / nullif(epoch(${end} - ${start}), 0), 1)`;
  return [`spread(${from}, ${end},\n    ${amount} * ${share}, ${width})`];
}

/**
 * Returns the chart's SQL. Its result has a row for each bucket and series, and a row with a NULL bucket for each
 * series' total. A NULL rank marks the series Other.
 * @param {State} state @param {Dataset} dataset @param {number} step @param {Cut} cut
 */
export function seriesSql(state, dataset, step, cut) {
  const aggregate = MEASURES[state.measure.kind].aggregate.replace("$", "amount");
  // Spreading an integer yields doubles, so their sum is rounded to remove floating-point error.
  const isRounded = spreads(state, dataset) && columnOf(dataset, state.measure.column)?.type.includes("INT");
  const value = isRounded ? `round(${aggregate}, 3)` : aggregate;
  const rankings = namedRankingsOf(state);
  const keys = state.dimensions.map((each) => `${keyOf(dataset, each)} AS ${alias(`by_${each.column}`)}`);
  const picked = [...bucketAndAmountOf(state, dataset, step, cut), ...keys].join(", ");
  const leaders = rankings.map(
    ({ table, rank, keys }) => `${table} AS (
  SELECT ${keys.join(", ")}, row_number() OVER (ORDER BY ${value} DESC, ${keys.join(", ")}) AS ${rank}
  FROM matching GROUP BY ${keys.join(", ")} ORDER BY ${rank} LIMIT ${state.top})`,
  );
  const joins = rankings.map(
    ({ table, keys }) =>
      ` LEFT JOIN ${table} ON ${keys.map((key) => `matching.${key} IS NOT DISTINCT FROM ${table}.${key}`).join(" AND ")}`,
  );
  const series = rankings.flatMap(({ table, rank, keys }) => [rank, ...keys.map((key) => `${table}.${key}`)]);
  const bucket = isOverTime(state, dataset) ? ["bucket"] : [];
  const groups = [...series, ...bucket.map(() => "ROLLUP (bucket)")].join(", ");
  const largestFirst = rankings.length > 1 ? [`${value} DESC`] : [];
  const order = [...largestFirst, ...rankings.map(({ rank }) => rank), ...bucket].join(", ");
  return `WITH ${[`matching AS (\n  SELECT ${picked || "*"}\n  ${fromWhere(state, dataset, cut)})`, ...leaders].join(",\n")}
SELECT ${[...bucket, ...series, `${value} AS ${quoted(valueNameOf(state.measure))}`].join(", ")}
FROM matching${joins.join("\n ")}${groups && `\nGROUP BY ${groups} ORDER BY ${order}`}`;
}

/**
 * Removes the total rows from SQL that the user is about to edit. Only the query builder's chart interprets a row with
 * a NULL bucket as a total.
 * @param {string} sql of seriesSql
 */
export const withoutTotals = (sql) => sql.replace(/ROLLUP \(bucket\)(?= ORDER BY [\w, ]+$)/, "bucket");

/**
 * Returns the SELECT items for a series' total, its average if it is a rate, its peak, and the time of the peak.
 * @param {Measure} measure @param {Buckets} buckets
 */
function summaryOverTime(measure, { start, end, step, perSecond }) {
  const name = valueNameOf(measure);
  const value = `points.${quoted(name)}`;
  const total = `max(${value}) FILTER (points.bucket IS NULL)`;
  const seconds = `epoch(least(points.bucket + INTERVAL ${step} SECOND, ${timestamp(end)}) - greatest(points.bucket, ${timestamp(start)}))`;
  const point = perSecond ? `${value} * ${perSecond} / ${seconds}` : value;
  const unit = perSecond ? `${measure.kind === "bits" ? "bits" : name.replace("sum_", "")}_per_second` : name;
  return [
    `${total} AS ${quoted(name)}`,
    ...(perSecond ? [`${total} * ${perSecond} / ${end - start} AS ${quoted(`average_${unit}`)}`] : []),
    `max(${point}) FILTER (points.bucket IS NOT NULL) AS ${quoted(`peak_${unit}`)}`,
    `arg_max(points.bucket, ${point}) AS peak_bucket_of_${step}_seconds`,
  ];
}

/**
 * Returns SQL for a summary like the table under the chart, with one labelled row for each series. A reader can
 * understand it without knowing the query builder's ranks and total rows.
 * @param {string} sql of seriesSql @param {State} state @param {Dataset} dataset @param {Buckets} buckets
 */
export function summarySql(sql, state, dataset, buckets) {
  const rankings = namedRankingsOf(state);
  const labels = rankings.flatMap(({ rank, keys, columns }) =>
    keys.map(
      (key, i) => `if(points.${rank} IS NULL, 'Other (all the rest)', points.${key}::VARCHAR) AS ${quoted(columns[i])}`,
    ),
  );
  const values = isOverTime(state, dataset)
    ? summaryOverTime(state.measure, buckets)
    : [`points.${quoted(valueNameOf(state.measure))}`];
  const series = rankings.flatMap(({ rank, keys }) => [rank, ...keys].map((name) => `points.${name}`)).join(", ");
  const order = state.view === "sankey" ? `ORDER BY ${values[0]} DESC` : `ORDER BY ${series}`;
  const ending = isOverTime(state, dataset) ? `GROUP BY ${series} ${order}` : order;
  return `SELECT ${[...labels, ...values].join(",\n  ")}\nFROM (\n${sql}) points${series && `\n${ending}`}`;
}
