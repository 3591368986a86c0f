// The statistics of a series.
import { isPartial } from "./series.js";
/** @import {Buckets, Plot, Series} from "./series.js" */

export const STATISTIC_NAMES = ["Min", "Max", "Average", "95th"];

/** @param {(number | null)[]} points */
const ascending = (points) => points.filter((point) => point !== null).sort((a, b) => a - b);

/** @param {number[]} numbers */
const sumOf = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

/**
 * Returns the statistics in the order of STATISTIC_NAMES. A partial bucket counts only in the maximum, and in the
 * average of a rate, which is taken over the whole range. The 95th percentile uses the nearest-rank method.
 * @param {Series} series @param {Plot} plot @param {Buckets} [buckets]
 */
export function statisticsOf({ points, total }, plot, buckets) {
  const hasWholeBuckets = points.some((_, at) => !isPartial(plot, at));
  const whole = ascending(points.filter((_, at) => !hasWholeBuckets || !isPartial(plot, at)));
  const mean = whole.length > 0 ? sumOf(whole) / whole.length : undefined;
  const average = buckets?.perSecond ? (Number(total) * buckets.perSecond) / sumOf(plot.seconds) : mean;
  return [whole[0], ascending(points).at(-1), average, whole[Math.ceil(0.95 * whole.length) - 1]];
}
