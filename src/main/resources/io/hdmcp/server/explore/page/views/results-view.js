// The answer: how it came, its chart and statistics or its rows, or why there is none.
import { Chart, colorOf } from "./chart.js";
import { download, downloadCsv } from "../csv.js";
import { reporting } from "./dialogs.js";
import { cellText, grouped, human } from "../format.js";
import { isDark } from "./header-view.js";
import { html } from "../lib/lit-html.js";
import { unitsOf } from "../measures.js";
import { RecordsTable } from "./records.js";
import { sankeyProblemOf, statisticsOf } from "../series.js";
import { VIEWS } from "../state.js";
import { duration, iso, initialRange, formatTime } from "../time.js";
/** @import {Answer, App} from "../app.js" */
/** @import {Plot} from "../series.js" */

const chart = new Chart();
const records = new RecordsTable();

/** @param {Answer} answer */
const unitsIn = ({ state, buckets }) => (buckets ? unitsOf(state.measure) : { point: "", total: "" });

/** @param {string} title @param {unknown} [body] */
const notice = (title, body) =>
  html`<div class="notice">
    <h2>${title}</h2>
    ${body}
  </div>`;

/** @param {App} app */
function status(app) {
  const { progress, answer } = app;
  if (progress) {
    const { phase, records, estimated_records: estimate } = progress;
    const text =
      phase === "fetching"
        ? `Fetched ${grouped(records)}${estimate ? ` of about ${grouped(estimate)}` : ""} records`
        : `${phase[0].toUpperCase()}${phase.slice(1)}…`;
    return html`${phase === "fetching" && estimate ? html`<progress aria-label="Progress" value=${records} max=${estimate}></progress>` : html`<progress aria-label="Progress"></progress>`}
      <span>${text}</span><button @click=${() => app.cancel()}>Cancel</button>`;
  }
  if (app.draft !== undefined) return html`<b class="badge" role="status">The edited SQL has not run</b>`;
  if (!answer) return "";
  const held = grouped(answer.result.fetched.reduce((sum, table) => sum + table.records, 0));
  return html`<span role="status"
    ><b class=${answer.reused ? "badge reused" : "badge"}>${answer.reused ? "Reused the fetch" : "Fetched"}</b> ${held}
    records, ${grouped(answer.result.elapsed_ms)} ms</span
  >`;
}

/**
 * The service exports the rows of SQL, however many there are. The page itself writes what only it has: the rates of the
 * builder's chart, and the rows of a named query.
 * @param {App} app @param {Answer} answer
 */
async function exportCsv(app, answer) {
  const { plot, result, buckets, request } = answer;
  const name = answer.state.named?.name ?? answer.state.dataset;
  if (!request) {
    const cut = result.truncated ? `-first-${result.rows.length}-of-${result.total_rows}` : "";
    return downloadCsv(name + cut, [result.columns.map((column) => column.name), ...result.rows]);
  }
  if (!buckets || typeof plot !== "object" || plot.times.length === 0) {
    const url = await app.exportRows(request);
    return url && download(name, url);
  }
  const unit = unitsIn(answer).point;
  const header = ["time", ...plot.series.map(({ label }) => (unit ? `${label} (${unit})` : label))];
  downloadCsv(name, [
    header,
    ...plot.times.map((time, at) => [`${iso(time)}Z`, ...plot.series.map(({ points }) => points[at])]),
  ]);
}

/** @param {App} app @param {Answer} answer @param {Plot} plot */
function statistics(app, answer, plot) {
  const units = unitsIn(answer);
  const hasTime = plot.times.length > 0;
  const cell = (/** @type {unknown} */ value, /** @type {string} */ unit) =>
    html`<td title=${cellText(value ?? "")}>${human(value, unit)}</td>`;
  // Nothing says that the values of own SQL add up.
  const totalNames = answer.buckets ? [answer.buckets.adds ? "Total" : "Whole range"] : hasTime ? [] : [plot.valueName];
  return html`<div class="statistics" tabindex="0" role="region" aria-label="Series">
    <table>
      <thead>
        <tr>
          <th>
            ${plot.keyNames.join(" · ") || "Series"}${hasTime && answer.buckets ? html` <span class="quiet">a point every ${duration(answer.buckets.step)}</span>` : ""}
          </th>
          ${[...(hasTime ? ["Min", "Max", "Average", "95th"] : []), ...totalNames].map((name) => html`<th>${name}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${plot.series.map(
          (series, i) =>
            html`<tr>
              <th scope="row">
                <i class="swatch" .style=${`background: ${colorOf(series, i)}`}></i
                >${answer.buckets && series.keys?.length ? html`<button class="link" title="Filter by this" @click=${() => app.filterBy(series)}>${series.label}</button>` : series.label}
              </th>
              ${hasTime ? statisticsOf(series, answer.buckets).map((value) => cell(value, units.point)) : ""}${totalNames.map(() => cell(series.total, units.total))}
            </tr>`,
        )}
      </tbody>
    </table>
  </div>`;
}

/** @param {App} app @param {Answer} answer */
function emptyState(app, answer) {
  const { dataset } = app;
  const hasRecords = answer.result.fetched.some(({ records, filter }) => records > 0 || filter);
  const canUnfilter = answer.buckets && answer.state.filters.length > 0;
  if (hasRecords || answer.result.fetched.length === 0) {
    return notice(
      "Nothing matches",
      html`<p>No record in this time range fits the question.</p>
        ${canUnfilter ? html`<button @click=${() => app.update({ filters: [] })}>Remove the filters</button>` : ""}`,
    );
  }
  if (dataset?.start_time === undefined || dataset.end_time === undefined)
    return notice("No records yet", html`<p>This dataset is empty.</p>`);
  return notice(
    "No records in this time range",
    html`<p>
        ${dataset.name} has records from ${formatTime(dataset.start_time)} to ${formatTime(dataset.end_time)} UTC.
      </p>
      <button @click=${() => app.refresh(() => ({ range: initialRange(app.dataset, app.catalog.now()) }))}>
        Show the newest
      </button>`,
  );
}

/** What a chart could be mistaken for. @param {Answer} answer @param {Plot} plot @param {string} view */
function caption({ buckets }, { series, times, valueName }, view) {
  if (view === "sankey")
    return series.some(({ keys }) => keys === null)
      ? "A node counts only the top combinations. The rest of its total is in Other."
      : "";
  return buckets || times.length === 0
    ? ""
    : `These are the SQL's own values of ${valueName}, not rates. Times with no row are left out.`;
}

/** @param {App} app @param {Answer} answer */
function content(app, answer) {
  const { plot, result, buckets } = answer;
  const { view, theme } = app.state;
  if (result.rows.length === 0 || (typeof plot === "object" && plot.series.length === 0))
    return emptyState(app, answer);
  if (typeof plot !== "object" || (view === "records" && !buckets)) {
    records.show(result);
    const why = view !== "records" && plot ? `${plot} ` : "";
    return html`<p class="note">
        ${why}${result.truncated ? `The first ${grouped(result.rows.length)} of ` : ""}${grouped(result.total_rows)}
        ${result.total_rows === 1 ? "row" : "rows"}.
      </p>
      ${records.element}`;
  }
  const sankeyProblem = view === "sankey" && sankeyProblemOf(plot, buckets);
  if (!sankeyProblem) {
    const onZoom = (/** @type {number} */ from, /** @type {number} */ to) => {
      const range = { start: Math.max(from, answer.span.start ?? 0), end: Math.min(to, answer.span.end) };
      if (range.start < range.end) app.update({ range });
    };
    chart.draw({
      plot,
      view,
      stacks: buckets?.adds ?? plot.measureCount === 1,
      dark: isDark(theme),
      units: unitsIn(answer),
      onPick: (series, only) => app.filterBy(series, only),
      onZoom,
    });
  }
  const note = !sankeyProblem && caption(answer, plot, view);
  return html`${note ? html`<p class="note">${note}</p>` : ""}${sankeyProblem ? html`<div class="chart">${notice(sankeyProblem)}</div>` : chart.element}${statistics(app, answer, plot)}`;
}

/** @param {App} app */
function failure({ failure, state }) {
  if (!failure) return "";
  if (failure.code === "CANCELLED") return notice("Cancelled", html`<p>${failure.message}</p>`);
  if (failure.code === "INVALID_SQL" && !state.named)
    return notice("The SQL did not run", html`<p>The reason is beside it, below.</p>`);
  return html`<div class="notice" role="alert">
    <h2>No answer</h2>
    <p class="problem">${failure.message}</p>
    <p class="quiet">${failure.code}</p>
  </div>`;
}

/** @param {App} app */
export function resultsView(app) {
  const { state, answer } = app;
  // Among the charts, one result serves all.
  const choose = (/** @type {string} */ view) =>
    app[
      state.sql === null && !state.named && (view === "records") !== (state.view === "records") ? "update" : "adjust"
    ]({ view });
  // The page's own words stand for these.
  const notes = answer?.result.notes.filter(
    (note) => !/^(Only the first|No start was given)| has no records /.test(note),
  );
  return html`<div class="toolbar">
      <div class="tabs" role="group" aria-label="View">
        ${Object.entries(VIEWS).map(([view, label]) => html`<button aria-pressed=${view === state.view} @click=${() => choose(view)}>${label}</button>`)}
      </div>
      <div class="group end">${status(app)}</div>
      <button
        ?disabled=${!answer || Boolean(app.progress) || app.draft !== undefined}
        @click=${reporting(() => answer && exportCsv(app, answer))}
      >
        Export CSV
      </button>
    </div>
    <section
      class="result"
      aria-label="Result"
      aria-busy=${Boolean(app.progress)}
      ?data-stale=${app.draft !== undefined}
    >
      ${notes?.map((note) => html`<p class="note">${note}</p>`)} ${answer ? content(app, answer) : failure(app)}
    </section>`;
}
