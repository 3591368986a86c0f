// Draws a ChartModel with Data Explore's chart and table.
import { grouped } from "../format.js";
import { html } from "../lib/lit-html.js";
import { Chart } from "../views/chart.js";
import { colorsOf } from "../views/colors.js";
import { RecordsTable } from "../views/records.js";
import { formatTime } from "../zones.js";
/** @import {ChartModel} from "./model.js" */
/** @import {Plot} from "../series.js" */

/**
 * @typedef {object} Frame
 * @property {string} title
 * @property {boolean} dark
 * @property {(action: () => void) => void} change Applies a user's action to the model, and redraws.
 * @property {(() => void) | undefined} openExplore
 */

/** @type {Record<string, string>} */
const VIEW_NAMES = { lines: "Lines", area: "Stacked", bars: "Bars", sankey: "Sankey", table: "Table" };
const CHART_PIXELS = 300;
const MAX_PIXELS = 560;
const ROW_PIXELS = 26;

/** Matches the notes that are addressed to the assistant. The chart hides them, and shows its caption instead. */
const ASSISTANT_NOTE =
  /^(Only the first|Cells that end|The chart has all|No chart was drawn|This host did not|No start was given)/;

const chart = new Chart();
const table = new RecordsTable();

/** @param {ChartModel} model */
function heightOf({ plot, view, result }) {
  if (!plot) return Math.min(CHART_PIXELS + 64, (result.rows.length + 2) * ROW_PIXELS);
  if (plot.times.length > 0) return CHART_PIXELS;
  const rows = plot.series.length * ROW_PIXELS + 48;
  return view === "sankey" ? Math.max(CHART_PIXELS, Math.min(rows, MAX_PIXELS)) : rows;
}

/** @param {ChartModel} model @param {Frame} frame */
function picture(model, { dark, change }) {
  const { plot, view, result } = model;
  if (result.rows.length === 0) return html`<p>The result has no rows.</p>`;
  if (plot) {
    chart.draw({
      plot,
      view,
      dark,
      zone: "UTC",
      stacks: plot.valueNames.length === 1,
      units: { point: "", total: "" },
      onPick: (series, only) => change(() => model.select(series, only)),
      onZoom: (first, last) =>
        change(() => model.update({ zoom: { first: plot.times[first], last: plot.times[last] } })),
    });
  } else {
    table.show(result);
  }
  return html`<div class="scroller" .style=${`max-height: ${MAX_PIXELS}px`}>
    <div class="picture" .style=${`height: ${heightOf(model)}px`}>${plot ? chart.element : table.element}</div>
  </div>`;
}

/** @param {ChartModel} model @param {Plot} plot @param {Frame} frame */
function legend(model, plot, { change }) {
  const colors = colorsOf(plot, model.view);
  return html`<div class="legend" role="group" aria-label="Series">
    ${plot.series.map(
      (series, i) =>
        html`<button
          aria-pressed=${series.label === model.selection?.label}
          @click=${() => change(() => model.select(series))}
        >
          <i class="swatch" .style=${`background: ${colors[i]}`}></i>${series.label}
        </button>`,
    )}
  </div>`;
}

/**
 * Returns a caption that describes the data actually drawn, because the assistant's title may be wrong.
 * @param {ChartModel} model
 */
function caption({ plot, view, result, problem, selection }) {
  const { rows, total_rows: total, start_time: start, end_time: end } = result;
  const count = result.truncated
    ? `These are the first ${grouped(rows.length)} of ${grouped(total)} rows, and sorting orders only these.`
    : `${grouped(total)} ${total === 1 ? "row" : "rows"}.`;
  const hasTime = plot && plot.times.length > 0;
  return [
    problem,
    plot
      ? `${plot.valueNames.join(", ")}${plot.keyNames.length > 0 ? ` by ${plot.keyNames.join(" · ")}` : ""}.`
      : count,
    `Records ${start === null ? "up" : `from ${formatTime(start)}`} to ${formatTime(end)} UTC.`,
    hasTime && view !== "lines" && plot.series.length > 1 && plot.valueNames.length === 1 && "The series are stacked.",
    hasTime && plot.isLocal && "The axis is in local time.",
    hasTime && `Times with no row ${view === "area" ? "count as 0" : "are left out"}. Drag to zoom.`,
    plot && !hasTime && count,
    selection && `Selected: ${selection.label}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {ChartModel} model @param {Frame} frame */
function measureChoice(model, { change }) {
  const { measures, result, plot } = model;
  if (measures.length < 2 || !plot) return "";
  const measure = model.measure ?? (plot.valueNames.length > 1 ? undefined : measures.at(-1));
  const choose = (/** @type {Event} */ { target }) => {
    const { value } = /** @type {HTMLSelectElement} */ (target);
    change(() => model.update({ measure: value === "" ? undefined : Number(value) }));
  };
  return html`<select aria-label="Measure" @change=${choose}>
    ${model.hasTime && plot.keyNames.length === 0 ? html`<option value="" .selected=${measure === undefined}>All</option>` : ""}
    ${measures.map((at) => html`<option value=${at} .selected=${at === measure}>${result.columns[at].name}</option>`)}
  </select>`;
}

/** @param {ChartModel} model @param {Frame} frame */
export function chartView(model, frame) {
  const { plot, views } = model;
  const { change, openExplore } = frame;
  const shown = plot ? model.view : "table";
  return html`<header>
      <h1>${frame.title}</h1>
      ${model.zoom && plot ? html`<button @click=${() => change(() => model.update({ zoom: undefined }))}>Reset zoom</button>` : ""}
      ${measureChoice(model, frame)}
      ${views.length > 1 ? views.map((view) => html`<button aria-pressed=${view === shown} @click=${() => change(() => model.update({ view }))}>${VIEW_NAMES[view]}</button>`) : ""}
    </header>
    ${picture(model, frame)} ${plot && plot.times.length > 0 ? legend(model, plot, frame) : ""}
    <footer>
      <p class="quiet" role="status">${caption(model)}</p>
      ${openExplore ? html`<button @click=${openExplore}>Open in Data Explore</button>` : ""}
    </footer>
    ${model.result.notes.filter((note) => !ASSISTANT_NOTE.test(note)).map((note) => html`<p class="quiet">${note}</p>`)}`;
}
