import { isIdentifier } from "./column-roles.js";
import { columnsOf, kindOf } from "./columns.js";
/** @import {Column, Dataset, Measure, State} from "./types.js" */

/**
 * @typedef {object} Kind
 * @property {string} label
 * @property {string} aggregate The SQL aggregate, in which $ stands for the column.
 * @property {"none" | "number" | "any"} takes The kind of column that the measure needs.
 * @property {boolean} adds Whether the measure is additive, so that its series may be stacked.
 * @property {boolean} [isZeroIfEmpty] Whether an empty bucket counts as 0. Defaults to `adds`.
 * @property {number} [perSecond] For a rate, the factor applied to the sum before it is divided by the seconds.
 */

/** @type {Record<string, Kind>} */
export const MEASURES = {
  bits: { label: "Bits per second of", aggregate: "sum($)", takes: "number", adds: true, perSecond: 8 },
  rate: { label: "Per second of", aggregate: "sum($)", takes: "number", adds: true, perSecond: 1 },
  records: { label: "Records per second", aggregate: "count(*)", takes: "none", adds: true, perSecond: 1 },
  count: { label: "Number of records", aggregate: "count(*)", takes: "none", adds: true },
  sum: { label: "Sum of", aggregate: "sum($)", takes: "number", adds: true },
  average: { label: "Average of", aggregate: "avg($)", takes: "number", adds: false },
  max: { label: "Largest of", aggregate: "max($)", takes: "number", adds: false },
  distinct: {
    label: "Distinct values of",
    aggregate: "count(DISTINCT $)",
    takes: "any",
    adds: false,
    isZeroIfEmpty: true,
  },
};

/** @param {string} name */
const countsBytes = (name) => /byt|octet|^(frame_len|length)$/i.test(name);

/** @param {Column} column */
const mayCountBytes = (column) =>
  countsBytes(column.name) || !(/pkt|packet/i.test(column.name) || isIdentifier(column));

/** @param {string} kind @param {Dataset | undefined} dataset */
export function measurable(kind, dataset) {
  if (MEASURES[kind].takes === "any") return columnsOf(dataset);
  const numbers = (dataset?.columns ?? []).filter((column) => kindOf(column) === "number");
  return kind === "bits" ? numbers.filter(mayCountBytes) : numbers;
}

/**
 * Returns a measure of that kind on the most likely column. The column is empty if the user has to choose one.
 * @param {string} kind
 * @param {Dataset | undefined} dataset
 * @param {Measure} [previous] whose column is kept if it suits
 * @returns {Measure}
 */
export function measureOf(kind, dataset, previous) {
  const { takes } = MEASURES[kind];
  const names = measurable(kind, dataset)
    .filter((column) => column.name !== dataset?.time_column && !isIdentifier(column))
    .map(({ name }) => name);
  const bytes = [...names.filter((name) => /^bytes$/i.test(name)), ...names.filter(countsBytes)];
  const suitable = kind === "bits" ? bytes : takes === "number" ? [...bytes, ...names] : names;
  const isKept = previous && MEASURES[previous.kind].takes === takes && suitable.includes(previous.column);
  return { kind, column: isKept ? previous.column : (suitable[0] ?? "") };
}

/**
 * Whether the measure is a rate that can spread each record over its duration in this dataset.
 * @param {Measure} measure @param {Dataset | undefined} dataset
 */
export const canSpread = ({ kind }, dataset) =>
  Boolean(
    MEASURES[kind].perSecond && MEASURES[kind].takes === "number" && dataset?.time_column && dataset.end_expression,
  );

/** @param {State} state @param {Dataset | undefined} dataset */
export const spreads = ({ measure, spread }, dataset) => spread && canSpread(measure, dataset);

/** The units of a point and of a total. @param {Measure} measure */
export function unitsOf({ kind, column }) {
  const { takes, perSecond } = MEASURES[kind];
  const total = kind === "bits" || (takes === "number" && countsBytes(column)) ? "B" : "";
  return { point: kind === "bits" ? "bit/s" : perSecond ? `${total}/s` : total, total };
}
