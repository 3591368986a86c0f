// The table under a chart.
import { cellText, withSiPrefix } from "../format.js";
import { html } from "../lib/lit-html.js";
import { isOther, labelOf, OTHER } from "../series.js";
import { STATISTIC_NAMES, statisticsOf } from "../statistics.js";
import { duration } from "../time.js";
import { colorsOf } from "./colors.js";
import { sortMarkOf } from "./records.js";
/** @import {Answer} from "../answer.js" */
/** @import {App} from "../app.js" */
/** @import {Plot, Series} from "../series.js" */

/** @typedef {{series: Series, label: string, color: string, cells: {value: unknown, unit: string}[]}} Row */

/** @type {{name: string, descending: boolean} | undefined} The column to sort by. If unset, rows are in rank order. */
let order;

/**
 * Returns the table's column names and rows. With no time axis, the measures of one set of keys share a row.
 * @param {Answer} answer @param {Plot} plot @param {{point: string, total: string}} units @param {string} view
 */
function contentOf({ buckets }, plot, units, view) {
  const colors = colorsOf(plot, view);
  const totalName = buckets && (buckets.adds ? "Total" : "Whole range");
  const total = (/** @type {Series} */ series) => ({ value: series.total, unit: units.total });
  if (plot.times.length === 0) {
    const width = plot.valueNames.length;
    const rows = plot.series.flatMap((series, i) => {
      const cells = plot.series.slice(i, i + width).map(total);
      return i % width === 0
        ? [{ series, label: width > 1 ? labelOf(series.keys) : series.label, color: colors[i], cells }]
        : [];
    });
    return { names: totalName ? [totalName] : plot.valueNames, rows };
  }
  const rows = plot.series.map((series, i) => {
    const cells = statisticsOf(series, plot, buckets).map((value) => ({ value, unit: units.point }));
    // The values of custom SQL may not be additive, so no total is shown for them.
    return { series, label: series.label, color: colors[i], cells: totalName ? [...cells, total(series)] : cells };
  });
  return { names: totalName ? [...STATISTIC_NAMES, totalName] : STATISTIC_NAMES, rows };
}

const collator = new Intl.Collator("en", { numeric: true });

/**
 * Empty values and Other come last.
 * @param {Row[]} rows @param {number} at 0 for the labels @param {boolean} descending
 */
function sorted(rows, at, descending) {
  const valueOf = (/** @type {Row} */ { cells }) => Number(cells[at - 1].value ?? NaN);
  const isLast = (/** @type {Row} */ row) => Number(isOther(row.series.keys) || (at > 0 && Number.isNaN(valueOf(row))));
  const compare = (/** @type {Row} */ a, /** @type {Row} */ b) =>
    at === 0 ? collator.compare(a.label, b.label) : valueOf(a) - valueOf(b);
  return rows.toSorted((a, b) => isLast(a) - isLast(b) || compare(a, b) * (descending ? -1 : 1));
}

/** @param {App} app @param {string} name @param {number} at */
function header(app, name, at) {
  const descending = order?.name === name ? order.descending : undefined;
  const sort = () => {
    order = { name, descending: descending === undefined ? at > 0 : !descending };
    app.render();
  };
  const [arrow, direction] = sortMarkOf(descending);
  return { direction, button: html`<button class="link" @click=${sort}>${name}${arrow}</button>` };
}

/** @param {App} app @param {Answer} answer @param {Row} row */
function rowView(app, answer, { series, label, color, cells }) {
  const title = series.keys.includes(OTHER) ? "Show its records" : "Filter by this";
  return html`<tr>
    <th scope="row">
      <i class="swatch" .style=${`background: ${color}`}></i
      >${answer.buckets && series.keys.length > 0 ? html`<button class="link" title=${title} @click=${() => app.drillInto(series)}>${label}</button>` : label}
    </th>
    ${cells.map(({ value, unit }) => html`<td title=${cellText(value ?? "")}>${withSiPrefix(value, unit)}</td>`)}
  </tr>`;
}

/** @param {App} app @param {Answer} answer @param {Plot} plot @param {{point: string, total: string}} units */
export function seriesTable(app, answer, plot, units) {
  const { names, rows } = contentOf(answer, plot, units, answer.state.view);
  const headers = [plot.keyNames.join(" · ") || "Series", ...names];
  const sortedAt = headers.indexOf(order?.name ?? "");
  const step = plot.times.length > 0 && answer.buckets ? ` a point every ${duration(plot.step)}` : "";
  return html`<div class="statistics" tabindex="0" role="region" aria-label="Series">
    <table>
      <thead>
        <tr>
          ${headers.map((name, at) => {
            const { direction, button } = header(app, name, at);
            return html`<th aria-sort=${direction}>${button}<span class="quiet">${at === 0 ? step : ""}</span></th>`;
          })}
        </tr>
      </thead>
      <tbody>
        ${(order && sortedAt >= 0 ? sorted(rows, sortedAt, order.descending) : rows).map((row) => rowView(app, answer, row))}
      </tbody>
    </table>
  </div>`;
}
