// The ECharts option for totals as horizontal bars. Measures have different units, so each has a panel of its own.
import { withSiPrefix } from "../format.js";
import { labelOf } from "../series.js";
import { tooltip } from "./tooltip.js";
/** @import {Drawing, Look} from "./chart.js" */

const PANEL_GAP = 24;

/** @param {Drawing} drawing @param {Look} look */
export function ranking({ plot, units }, look) {
  const { series, valueNames } = plot;
  const panels = valueNames.map((name, panel) => ({
    name,
    bars: [...series.keys()].filter((i) => i % valueNames.length === panel),
  }));
  const labelWidth = Math.min(220, look.width / 3);
  const panelWidth = (look.width - labelWidth - PANEL_GAP) / panels.length;
  const grids = panels.map((_, i) => ({
    left: labelWidth + PANEL_GAP + i * panelWidth,
    width: panelWidth - PANEL_GAP,
    top: 48,
    bottom: 8,
    outerBoundsMode: "none",
  }));
  return {
    ...(panels.length > 1 && { grid: grids }),
    tooltip: {
      formatter: (/** @type {{data: {seriesAt: number}}} */ { data: { seriesAt } }) =>
        tooltip(labelOf(series[seriesAt].keys), [
          { label: valueNames[seriesAt % panels.length], value: withSiPrefix(series[seriesAt].total, units.total) },
        ]),
    },
    xAxis: panels.map(({ name }, gridIndex) => ({
      ...look.axis({
        formatter: (/** @type {number} */ value) => withSiPrefix(value, units.total),
        showMaxLabel: panels.length === 1,
      }),
      ...(panels.length > 1 && { name, nameLocation: "middle", nameGap: 26, splitNumber: 2 }),
      gridIndex,
      type: "value",
      // The axis is at the top, because in the chat the bottom of a long ranking is scrolled out of view.
      position: "top",
    })),
    yAxis: panels.map(({ bars }, gridIndex) => ({
      ...look.axis({ width: labelWidth, overflow: "truncate", show: gridIndex === 0 }),
      gridIndex,
      type: "category",
      inverse: true,
      data: bars.map((i) => (panels.length > 1 ? labelOf(series[i].keys) : series[i].label)),
    })),
    series: panels.map(({ bars }, panel) => ({
      type: "bar",
      xAxisIndex: panel,
      yAxisIndex: panel,
      barMaxWidth: 28,
      data: bars.map((i) => ({ value: Number(series[i].total), itemStyle: { color: look.colors[i] }, seriesAt: i })),
    })),
  };
}
