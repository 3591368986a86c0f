// The one ECharts instance. Values reach the page only as canvas text or text nodes.
import { human } from "../format.js";
import { init } from "../lib/echarts.js";
import { html, render } from "../lib/lit-html.js";
import { keyText } from "../series.js";
import { formatTime } from "../time.js";
/** @import {Plot, Series} from "../series.js" */

/**
 * @typedef {object} Drawing
 * @property {Plot} plot
 * @property {string} view
 * @property {boolean} stacks
 * @property {boolean} dark
 * @property {{point: string, total: string}} units
 * @property {(series: Series, dimension?: number) => void} onPick
 * @property {(start: number, end: number) => void} onZoom
 */

const COLORS = [
  "#3b76d9",
  "#ef8a17",
  "#2fa866",
  "#d9485f",
  "#8b62d9",
  "#17a9bd",
  "#c9a800",
  "#d965b8",
  "#7a9a2e",
  "#a56a43",
];
const OTHER_COLOR = "#a9b1bd";
const MIN_DRAG_PIXELS = 6;
const TOOLTIP_LINES = 12;

/** @param {Series} series @param {number} i */
export const colorOf = (series, i) => (series.keys === null ? OTHER_COLOR : COLORS[i % COLORS.length]);

/** @param {string} title @param {{color?: string, label: string, value: string}[]} lines */
function tooltip(title, lines) {
  const element = Object.assign(document.createElement("div"), { className: "tooltip" });
  render(
    html`<b>${title}</b
      >${lines.map(({ color, label, value }) => html`<div><i class="swatch" .style=${`background: ${color}`}></i><span>${label}</span>${value}</div>`)}`,
    element,
  );
  return element;
}

/** @param {Drawing} drawing @param {object} axis */
function overTime({ plot, view, stacks, units }, axis) {
  const stacked = stacks && view !== "lines";
  const formatter = (/** @type {{dataIndex: number}[]} */ [{ dataIndex }]) => {
    const points = plot.series.map((series, i) => ({
      color: colorOf(series, i),
      label: series.label,
      point: series.points[dataIndex] ?? 0,
    }));
    const largest = points
      .filter(({ point }) => point !== 0)
      .sort((a, b) => b.point - a.point)
      .slice(0, TOOLTIP_LINES);
    return tooltip(
      `${formatTime(plot.times[dataIndex])} ${plot.zone}`,
      largest.map((line) => ({ ...line, value: human(line.point, units.point) })),
    );
  };
  return {
    tooltip: { trigger: "axis", formatter },
    xAxis: { ...axis, type: "time", splitLine: { show: false } },
    yAxis: {
      ...axis,
      type: "value",
      axisLabel: { formatter: (/** @type {number} */ value) => human(value, units.point) },
    },
    series: plot.series.map((series, i) => ({
      type: view === "bars" ? "bar" : "line",
      color: colorOf(series, i),
      data: plot.times.map((time, at) => [time * 1000, series.points[at]]),
      stack: stacked ? "all" : undefined,
      areaStyle: stacked ? { opacity: 0.85 } : undefined,
      lineStyle: { width: stacked ? 0 : 1.5 },
      // A point between two gaps has no line to show it.
      showSymbol: plot.times.length === 1 || series.points.includes(null),
      symbolSize: 3,
      triggerLineEvent: true,
    })),
  };
}

/** @param {Drawing} drawing @param {object} axis */
function ranking({ plot, units }, axis) {
  return {
    tooltip: {
      formatter: (/** @type {{dataIndex: number}} */ { dataIndex }) =>
        tooltip(plot.series[dataIndex].label, [
          { label: plot.valueName, value: human(plot.series[dataIndex].total, units.total) },
        ]),
    },
    xAxis: {
      ...axis,
      type: "value",
      // In the chat, the end of a long ranking is scrolled out of view.
      position: "top",
      axisLabel: { formatter: (/** @type {number} */ value) => human(value, units.total) },
    },
    yAxis: {
      ...axis,
      type: "category",
      inverse: true,
      data: plot.series.map(({ label }) => label),
      axisLabel: { width: 220, overflow: "truncate" },
    },
    series: [
      {
        type: "bar",
        barMaxWidth: 28,
        data: plot.series.map((series, i) => ({
          value: Number(series.total),
          itemStyle: { color: colorOf(series, i) },
          seriesAt: i,
        })),
      },
    ],
  };
}

/** A node is a dimension and a value, so one host can be both a source and a destination. @param {Drawing} drawing @param {string} color */
function sankey({ plot, units }, color) {
  const nodes = new Map();
  const links = new Map();
  plot.series.forEach((series, seriesAt) => {
    const path = plot.keyNames.map((_, dimension) => {
      const name = JSON.stringify([dimension, series.keys?.slice(dimension, dimension + 1)]);
      const text = series.keys ? keyText(series.keys[dimension]) : "Other";
      const label = { position: dimension === plot.keyNames.length - 1 ? "left" : "right" };
      if (!nodes.has(name))
        nodes.set(name, { name, text, seriesAt, dimension, label, itemStyle: { color: colorOf(series, nodes.size) } });
      return name;
    });
    path.slice(1).forEach((target, i) => {
      const link = links.get(path[i] + target) ?? {
        source: path[i],
        target,
        value: 0,
        text: `${nodes.get(path[i]).text} → ${nodes.get(target).text}`,
      };
      links.set(path[i] + target, { ...link, value: link.value + Number(series.total) });
    });
  });
  /** @typedef {{data: {text: string}, value: number}} Part */
  return {
    tooltip: {
      formatter: (/** @type {Part} */ { data, value }) =>
        tooltip(data.text, [{ label: plot.valueName, value: human(value, units.total) }]),
    },
    series: [
      {
        type: "sankey",
        left: 8,
        right: 8,
        top: 12,
        bottom: 12,
        draggable: false,
        data: [...nodes.values()],
        links: [...links.values()],
        lineStyle: { color: "source", opacity: 0.35 },
        labelLayout: { hideOverlap: true },
        label: { color, formatter: (/** @type {Part} */ { data }) => data.text },
      },
    ],
  };
}

export class Chart {
  element = Object.assign(document.createElement("div"), {
    className: "chart",
    role: "img",
    ariaLabel: "Chart. A table has its numbers.",
  });
  #canvas = this.element.appendChild(Object.assign(document.createElement("div"), { className: "canvas" }));
  #selection = this.element.appendChild(
    Object.assign(document.createElement("div"), { className: "selection", hidden: true }),
  );
  #chart = init(this.#canvas, null, { width: 600, height: 300 });
  /** @type {Drawing | undefined} */ #drawing;

  constructor() {
    new ResizeObserver(
      () =>
        this.element.isConnected &&
        this.#chart.resize({ width: this.element.clientWidth, height: this.element.clientHeight }),
    ).observe(this.element);
    this.#chart.on("click", (/** @type {any} */ { data, seriesIndex, dataType }) => {
      const series = this.#drawing?.plot.series[data?.seriesAt ?? seriesIndex];
      if (series && dataType !== "edge") this.#drawing?.onPick(series, data?.dimension);
    });
    this.element.addEventListener("pointerdown", (event) => this.#drag(event));
  }

  /** @param {Drawing} drawing */
  draw(drawing) {
    const last = this.#drawing;
    this.#drawing = drawing;
    if (last?.plot === drawing.plot && last.view === drawing.view && last.dark === drawing.dark) return;
    const [text, rule, surface] = drawing.dark ? ["#c3cad5", "#303846", "#1b212b"] : ["#4b5563", "#e3e7ed", "#ffffff"];
    const axis = {
      axisLine: { lineStyle: { color: text } },
      splitLine: { lineStyle: { color: rule } },
      axisLabel: { color: text, hideOverlap: true },
    };
    /** @type {any} */
    const option =
      drawing.view === "sankey"
        ? sankey(drawing, text)
        : (drawing.plot.times.length > 0 ? overTime : ranking)(drawing, axis);
    for (const each of [option.xAxis, option.yAxis].filter(Boolean))
      each.axisLabel = { ...each.axisLabel, color: text };
    Object.assign(option.tooltip, {
      confine: true,
      backgroundColor: surface,
      borderColor: rule,
      textStyle: { color: text, fontSize: 12 },
    });
    this.#chart.setOption(
      {
        ...option,
        animation: false,
        useUTC: true,
        grid: { left: 8, right: 24, top: 16, bottom: 8, outerBounds: { left: 10, right: 10, top: 6, bottom: 8 } },
      },
      true,
    );
  }

  /** @param {PointerEvent} down */
  #drag(down) {
    const drawing = this.#drawing;
    if (down.button !== 0 || !drawing || drawing.view === "sankey" || drawing.plot.times.length === 0) return;
    const { left } = this.element.getBoundingClientRect();
    const pixelsTo = (/** @type {PointerEvent} */ event) =>
      [down.clientX - left, event.clientX - left].sort((a, b) => a - b);
    const over = new AbortController();
    addEventListener(
      "pointermove",
      (event) => {
        const [from, to] = pixelsTo(event);
        Object.assign(this.#selection, {
          hidden: to - from < MIN_DRAG_PIXELS,
          style: `left: ${from}px; width: ${to - from}px`,
        });
      },
      over,
    );
    addEventListener(
      "pointerup",
      (event) => {
        over.abort();
        this.#selection.hidden = true;
        const [from, to] = pixelsTo(event);
        const [start, end] = [from, to].map(
          (pixel) => Number(this.#chart.convertFromPixel({ xAxisIndex: 0 }, pixel)) / 1000,
        );
        if (to - from >= MIN_DRAG_PIXELS) drawing.onZoom(Math.floor(start), Math.ceil(end));
      },
      over,
    );
  }
}
