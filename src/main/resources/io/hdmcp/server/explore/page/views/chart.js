// The page's ECharts instance. Values from records are drawn only as canvas text or text nodes, never as HTML.
import { init } from "../lib/echarts.js";
import { colorsOf } from "./colors.js";
import { ranking } from "./ranking-chart.js";
import { sankey } from "./sankey-chart.js";
import { axisValuesOf, overTime } from "./time-chart.js";
/** @import {Plot, Series} from "../series.js" */

/**
 * @typedef {object} Drawing
 * @property {Plot} plot
 * @property {string} view
 * @property {boolean} stacks
 * @property {boolean} dark
 * @property {string} zone
 * @property {{point: string, total: string}} units
 * @property {(series: Series, dimension?: number) => void} onPick
 * @property {(first: number, last: number) => void} onZoom Receives the indexes of the first and last time selected.
 */

/**
 * @typedef {object} Look The size and theme with which a chart is drawn.
 * @property {number} width
 * @property {number} height
 * @property {string[]} colors The colour of each series.
 * @property {string} text
 * @property {string} veil A translucent colour that fades what lies under it.
 * @property {(label: object) => object} axis The style of an axis, with these settings for its labels.
 */

const MIN_DRAG_PIXELS = 6;
const GRID = { left: 8, right: 24, top: 16, bottom: 8, outerBounds: { left: 10, right: 10, top: 6, bottom: 8 } };

/** @param {number[]} values @param {number} wanted */
const positionNearest = (values, wanted) =>
  values.reduce((best, value, at) => (Math.abs(value - wanted) < Math.abs(values[best] - wanted) ? at : best), 0);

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
  #size = { width: 600, height: 300 };
  #chart = init(this.#canvas, null, { ...this.#size });
  /** @type {Drawing | undefined} */ #drawing;

  constructor() {
    new ResizeObserver(() => {
      if (!this.element.isConnected) return;
      this.#size = { width: this.element.clientWidth, height: this.element.clientHeight };
      this.#chart.resize({ ...this.#size });
      // Charts with no time axis are repainted, because their layout is computed from the size.
      if (this.#drawing?.plot.times.length === 0) this.#paint(this.#drawing);
    }).observe(this.element);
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
    const parts = /** @type {const} */ (["plot", "view", "dark", "zone"]);
    if (parts.some((part) => last?.[part] !== drawing[part])) this.#paint(drawing);
  }

  /** @param {Drawing} drawing */
  #paint(drawing) {
    const { plot, view, dark } = drawing;
    const [text, rule, surface] = dark ? ["#c3cad5", "#303846", "#1b212b"] : ["#4b5563", "#e3e7ed", "#ffffff"];
    const axis = (/** @type {object} */ label) => ({
      axisLine: { lineStyle: { color: text } },
      splitLine: { lineStyle: { color: rule } },
      axisLabel: { color: text, hideOverlap: true, ...label },
    });
    const look = { ...this.#size, colors: colorsOf(plot, view), text, veil: `${surface}a0`, axis };
    const option = (view === "sankey" ? sankey : plot.times.length > 0 ? overTime : ranking)(drawing, look);
    const box = {
      confine: true,
      backgroundColor: surface,
      borderColor: rule,
      textStyle: { color: text, fontSize: 12 },
    };
    this.#chart.setOption(
      { animation: false, useUTC: true, grid: GRID, ...option, tooltip: { ...option.tooltip, ...box } },
      true,
    );
  }

  /** @param {PointerEvent} down */
  #drag(down) {
    const drawing = this.#drawing;
    if (down.button !== 0 || !drawing || drawing.plot.times.length === 0) return;
    const { left } = this.element.getBoundingClientRect();
    const pixelsTo = (/** @type {PointerEvent} */ event) =>
      [down.clientX - left, event.clientX - left].sort((a, b) => a - b);
    const over = new AbortController();
    const end = () => {
      over.abort();
      this.#selection.hidden = true;
    };
    const select = (/** @type {PointerEvent} */ event) => {
      const [from, to] = pixelsTo(event);
      Object.assign(this.#selection, {
        hidden: to - from < MIN_DRAG_PIXELS,
        style: `left: ${from}px; width: ${to - from}px`,
      });
    };
    const zoom = (/** @type {PointerEvent} */ event) => {
      end();
      const [from, to] = pixelsTo(event);
      // A bar is centred on its time, so the nearest time is that of the bucket under the pointer.
      const [first, last] = [from, to].map((pixel) =>
        positionNearest(axisValuesOf(drawing).values, Number(this.#chart.convertFromPixel({ xAxisIndex: 0 }, pixel))),
      );
      if (to - from >= MIN_DRAG_PIXELS) drawing.onZoom(first, last);
    };
    addEventListener("pointermove", select, over);
    addEventListener("pointerup", zoom, over);
    addEventListener("pointercancel", end, over);
  }
}
