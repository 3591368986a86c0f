// The results panel: the query's status, and either its chart and statistics or its rows.
import { download, downloadCsv } from "../csv.js";
import { grouped, withSiPrefix, listed } from "../format.js";
import { html } from "../lib/lit-html.js";
import { unitsOf } from "../measures.js";
import { usesQueryBuilder } from "../requests.js";
import { isPartial, sankeyProblemOf } from "../series.js";
import { VIEWS } from "../state.js";
import { iso } from "../zones.js";
import { Chart } from "./chart.js";
import { reporting, showRecord } from "./dialogs.js";
import { select } from "./fields.js";
import { isDark } from "./header-view.js";
import { emptyNotice, failureNotice, note, notesOn, notice } from "./notices.js";
import { RecordsTable } from "./records.js";
import { undrawnOf } from "./sankey-chart.js";
import { seriesTable } from "./series-table.js";
/** @import {Answer} from "../answer.js" */
/** @import {App} from "../app.js" */
/** @import {Plot} from "../series.js" */
/** @import {Order} from "../types.js" */

const chart = new Chart();
const records = new RecordsTable();

/** @param {Answer} answer */
const unitsIn = ({ state, buckets }) => (buckets ? unitsOf(state.measure) : { point: "", total: "" });

/** @param {Plot} plot */
const hasPartialBucket = (plot) => plot.times.some((_, at) => isPartial(plot, at));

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
 * Downloads the result as CSV. The page itself writes the points of the query builder's time chart, because only the
 * page has them. For anything else, the service exports every row.
 * @param {App} app @param {Answer} answer
 */
async function exportCsv(app, answer) {
  const { plot, buckets } = answer;
  const name = answer.state.named?.name ?? answer.state.dataset;
  if (!buckets || typeof plot !== "object" || plot.times.length === 0) {
    const url = await app.exportRows(answer);
    return url && download(name, url);
  }
  const unit = unitsIn(answer).point;
  const columns = [
    ["time", ...plot.times.map((time) => `${iso(time)}Z`)],
    ...plot.series.map(({ label, points }) => [unit ? `${label} (${unit})` : label, ...points]),
    ...(hasPartialBucket(plot) && !buckets.perSecond ? [["seconds covered", ...plot.seconds]] : []),
  ];
  downloadCsv(
    name,
    columns[0].map((_, row) => columns.map((cells) => cells[row])),
  );
}

/** @param {Answer} answer @param {Plot} plot */
function sankeyCaption(answer, plot) {
  const { keyNames, series } = undrawnOf(plot);
  if (series.size === 0) return "";
  const [rest, all] = [[...series], plot.series].map((some) => some.reduce((sum, { total }) => sum + Number(total), 0));
  const unit = unitsIn(answer).total;
  return `Of ${withSiPrefix(all, unit)}, the diagram leaves out the ${withSiPrefix(rest, unit)} whose ${listed(keyNames)} ${keyNames.length > 1 ? "are" : "is"} Other.`;
}

/**
 * Returns a caption with the caveats that keep a time chart from being misread.
 * @param {Answer} answer @param {Plot} plot
 */
function caption(answer, plot) {
  const isOwn = !answer.buckets && plot.times.length > 0;
  return [
    isOwn &&
      `These are the SQL's own values of ${plot.valueNames.join(", ")}, not rates. Times with no row are left out.`,
    plot.isLocal && "The axis has the SQL's own local times.",
    hasPartialBucket(plot) &&
      `A dashed frame marks a partial bucket, which ${answer.buckets?.perSecond ? "Min" : "Min, Average"} and 95th leave out.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * Sets the time range to cover every bucket that the drag touched.
 * @param {App} app @param {Answer} answer @param {Plot} plot @param {number} first @param {number} last
 */
function zoom(app, { span }, { times, step, isLocal }, first, last) {
  const after = step > 0 ? times[last] + step : (times[last + 1] ?? span.end);
  const range = {
    start: Math.max(Math.floor(times[first]), span.start ?? 0),
    end: Math.min(Math.ceil(after), span.end),
  };
  if (range.start < range.end && !isLocal) app.update({ range });
}

/** @param {App} app @param {Answer} answer */
function table(app, { result, plot, state }) {
  // A truncated result is sorted by running the query again, because the page does not have all of its rows.
  const onSort = (/** @type {Order} */ order) => app[result.truncated && !state.named ? "update" : "adjust"]({ order });
  records.show(result, { order: app.state.order, zone: app.state.zone, onSort, onOpen: showRecord });
  const why = app.state.view !== "records" && typeof plot === "string" ? `${plot} ` : "";
  const count = `${grouped(result.total_rows)} ${result.total_rows === 1 ? "row" : "rows"}.`;
  const part = `The first ${grouped(result.rows.length)} of ${count}${state.named ? " Sorting orders only these." : ""}`;
  return html`${note(`${why}${result.truncated ? part : count} Click a row to see all of it.`)}${records.element}`;
}

/** @param {App} app @param {Answer} answer */
function content(app, answer) {
  const { plot, result, buckets } = answer;
  // The previous answer stays visible, in its previous view, while the next query runs.
  const view = needsAnotherAnswer(answer, app.state.view) ? answer.state.view : app.state.view;
  if (result.rows.length === 0 || (typeof plot === "object" && plot.series.length === 0))
    return emptyNotice(app, answer);
  if (typeof plot !== "object" || view === "records") return table(app, answer);
  const units = unitsIn(answer);
  const problem = view === "sankey" && sankeyProblemOf(plot, buckets);
  if (problem)
    return html`<div class="chart">${notice(problem)}</div>
      ${seriesTable(app, answer, plot, units)}`;
  chart.draw({
    plot,
    view,
    units,
    stacks: buckets?.adds ?? plot.valueNames.length === 1,
    dark: isDark(app.state.theme),
    zone: app.state.zone,
    onPick: (series, only) => app.drillInto(series, only),
    onZoom: (first, last) => zoom(app, answer, plot, first, last),
  });
  return html`${note((view === "sankey" ? sankeyCaption : caption)(answer, plot))}${chart.element}${seriesTable(app, answer, plot, units)}`;
}

/**
 * Whether switching to `view` needs a new query. All the time charts share one result. The Sankey view needs its own,
 * and so does the records view of the query builder.
 * @param {Answer} answer @param {string} view
 */
function needsAnotherAnswer({ state }, view) {
  const ownAnswers = usesQueryBuilder(state) ? ["sankey", "records"] : ["sankey"];
  return view !== state.view && [view, state.view].some((each) => ownAnswers.includes(each));
}

/** @param {App} app */
function measureChoice(app) {
  const { answer, state } = app;
  const names = answer?.measureNames ?? [];
  if (names.length < 2 || typeof answer?.plot !== "object" || state.view === "records") return "";
  /** @type {[string, string][]} */
  const options = [
    ["", state.view === "sankey" ? "The last measure" : "All measures"],
    ...names.map((name) => /** @type {[string, string]} */ ([name, name])),
  ];
  return select("Charted measure", options, names.includes(state.plotted) ? state.plotted : "", (plotted) =>
    app.update({ plotted }),
  );
}

/** @param {App} app */
export function resultsView(app) {
  const { state, answer, progress } = app;
  const choose = (/** @type {string} */ view) =>
    app[answer && !progress && !needsAnotherAnswer(answer, view) ? "adjust" : "update"]({ view });
  return html`<div class="toolbar">
      <div class="tabs" role="group" aria-label="View">
        ${Object.entries(VIEWS).map(([view, label]) => html`<button aria-pressed=${view === state.view} @click=${() => choose(view)}>${label}</button>`)}
      </div>
      ${measureChoice(app)}
      <div class="group end">${status(app)}</div>
      <button
        ?disabled=${!answer || Boolean(progress) || app.draft !== undefined}
        @click=${reporting(() => answer && exportCsv(app, answer))}
      >
        Export CSV
      </button>
    </div>
    <section class="result" aria-label="Result" aria-busy=${Boolean(progress)} ?data-stale=${app.draft !== undefined}>
      ${answer ? html`${notesOn(app, answer)}${content(app, answer)}` : failureNotice(app)}
    </section>`;
}
