// The ECharts option for series over time.
import { withSiPrefix } from "../format.js";
import { isPartial } from "../series.js";
import { DAY, lengthText } from "../time.js";
import { formatTime, offsetOf } from "../zones.js";
import { tooltip } from "./tooltip.js";
/** @import {Drawing, Look} from "./chart.js" */

const TOOLTIP_LINES = 12;

/** @param {Drawing} drawing */
const zoneOf = ({ plot, zone }) => (plot.isLocal ? "UTC" : zone);

/**
 * Returns each time's value on the axis. ECharts puts ticks at round UTC times, so the zone's offset is added.
 * @param {Drawing} drawing
 */
export function axisValuesOf(drawing) {
  const { times } = drawing.plot;
  const shift = offsetOf(times[times.length - 1], zoneOf(drawing));
  return { shift, values: times.map((time) => (time + shift) * 1000) };
}

/** @param {number} seconds @param {number} span of the axis @param {string} zone */
function tickText(seconds, span, zone) {
  const [date, clock] = formatTime(seconds, zone).split(" ");
  const day =
    span > 300 * DAY
      ? date
      : new Date(date).toLocaleDateString("en-US", { month: "short", day: "numeric", timeZone: "UTC" });
  if (clock === "00:00:00") return day;
  const time = clock.replace(/:00$/, "");
  return span > 5 * DAY ? `${day} ${time}` : time;
}

/** @param {Drawing} drawing @param {string[]} colors @param {number} at */
function pointsTooltip(drawing, colors, at) {
  const { plot, units } = drawing;
  const largest = plot.series
    .map(({ label, points }, i) => ({ color: colors[i], label, point: points[at] ?? 0 }))
    .filter(({ point }) => point !== 0)
    .sort((a, b) => b.point - a.point)
    .slice(0, TOOLTIP_LINES);
  const part = isPartial(plot, at) ? `, partial: ${lengthText(plot.seconds[at])} only` : "";
  return tooltip(
    `${formatTime(plot.times[at], zoneOf(drawing))} ${plot.isLocal ? "local time" : drawing.zone}${part}`,
    largest.map((line) => ({ ...line, value: withSiPrefix(line.point, units.point) })),
  );
}

/**
 * Returns the dashed frames that mark partial buckets. For lines, a frame reaches the neighbouring points, because a
 * partial value affects the whole slope. For bars, it covers only the bar.
 * @param {Drawing} drawing @param {number[]} values @param {Look} look
 */
function partialBands({ plot, view }, values, look) {
  const reach = plot.step * (view === "bars" ? 500 : 1000);
  return {
    silent: true,
    z: 10,
    itemStyle: { color: look.veil, borderColor: look.text, borderWidth: 1, borderType: "dashed" },
    data: values
      .filter((_, at) => isPartial(plot, at))
      .map((value) => [{ xAxis: value - reach }, { xAxis: value + reach }]),
  };
}

/** @param {Drawing} drawing @param {Look} look */
export function overTime(drawing, look) {
  const { plot, view, stacks, units } = drawing;
  const stacked = stacks && view !== "lines";
  const { shift, values } = axisValuesOf(drawing);
  const span = plot.times[plot.times.length - 1] - plot.times[0];
  return {
    tooltip: {
      trigger: "axis",
      formatter: (/** @type {{dataIndex: number}[]} */ [{ dataIndex }]) =>
        pointsTooltip(drawing, look.colors, dataIndex),
    },
    xAxis: {
      ...look.axis({
        formatter: (/** @type {number} */ value) => tickText(value / 1000 - shift, span, zoneOf(drawing)),
      }),
      type: "time",
      splitLine: { show: false },
    },
    yAxis: {
      ...look.axis({ formatter: (/** @type {number} */ value) => withSiPrefix(value, units.point) }),
      type: "value",
    },
    series: plot.series.map(({ points }, i) => ({
      type: view === "bars" ? "bar" : "line",
      color: look.colors[i],
      data: values.map((value, at) => [value, points[at]]),
      stack: stacked ? "all" : undefined,
      areaStyle: stacked ? { opacity: 0.85 } : undefined,
      lineStyle: { width: stacked ? 0 : 1.5 },
      // A point between two gaps has no line to show it.
      showSymbol: values.length === 1 || points.includes(null),
      symbolSize: 3,
      triggerLineEvent: true,
      markArea: i === 0 ? partialBands(drawing, values, look) : undefined,
    })),
  };
}
