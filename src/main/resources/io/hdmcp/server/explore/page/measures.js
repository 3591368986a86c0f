import { kindOf } from "./columns.js";
/** @import {Column, Measure} from "./types.js" */

/**
 * @typedef {object} Kind
 * @property {string} label
 * @property {string} aggregate With $ for the column.
 * @property {"none" | "number" | "any"} takes
 * @property {boolean} adds Whether parts add up to the whole, so that they may be stacked and an empty bucket is 0.
 * @property {number} [perSecond] For a rate, what the sum is multiplied by before it is divided by the time.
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
  distinct: { label: "Distinct values of", aggregate: "count(DISTINCT $)", takes: "any", adds: false },
};

/** @param {string} name */
const countsBytes = (name) => /byte|octet/i.test(name);

/** @param {string} kind @param {Column[]} columns */
export const measurable = (kind, columns) =>
  columns.filter((column) => MEASURES[kind].takes === "any" || kindOf(column) === "number");

/** @param {Column[]} columns @param {boolean} hasTime @returns {Measure} */
export function initialMeasure(columns, hasTime) {
  const bytes = measurable("bits", columns).find(({ name }) => countsBytes(name));
  return bytes && hasTime ? { kind: "bits", column: bytes.name } : { kind: "count", column: "" };
}

/** The units of a point and of a total. @param {Measure} measure */
export function unitsOf({ kind, column }) {
  const { takes, perSecond } = MEASURES[kind];
  const total = kind === "bits" || (takes === "number" && countsBytes(column)) ? "B" : "";
  return { point: kind === "bits" ? "bit/s" : perSecond ? `${total}/s` : total, total };
}
