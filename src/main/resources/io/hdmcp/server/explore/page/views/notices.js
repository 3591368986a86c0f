// The notes shown above a result, and the notices shown in place of one.
import { html } from "../lib/lit-html.js";
import { MEASURES, spreads } from "../measures.js";
import { usesQueryBuilder, LOOK_BACK, looksBack, UNFINISHED } from "../requests.js";
import { DAY, duration } from "../time.js";
import { rewordForPage } from "../wording.js";
import { formatTime } from "../zones.js";
/** @import {Answer} from "../answer.js" */
/** @import {App} from "../app.js" */
/** @import {Dataset} from "../types.js" */

/** Matches the service's notes that are hidden because the page shows the same facts in its own words. */
const SAID_BY_PAGE = /^(Only the first|No start was given|end_time was in the future)/;
/**
 * Matches further notes that are hidden if the query builder wrote the SQL, because the page then knows the dataset and
 * how the time range is selected from it.
 */
const SAID_BY_BUILDER =
  /^(A condition on|'.*' (has no records|also has records dated|includes the records that began))/;

/** @param {unknown} text */
export const note = (text) => (text ? html`<p class="note">${text}</p>` : "");

/** @param {string} title @param {unknown} [body] */
export const notice = (title, body) =>
  html`<div class="notice">
    <h2>${title}</h2>
    ${body}
  </div>`;

/** @param {App} app @param {string} name of a dataset */
const openButton = (app, name) =>
  html`<button @click=${() => app.openSource(app.state.proxy, name)}>Open ${name}</button>`;

/** @param {App} app @param {Dataset} dataset */
function aheadOfClock({ catalog, state: { proxy, zone } }, dataset) {
  if (!catalog.isAheadOfClock(proxy, dataset)) return "";
  const { start_time: start = 0, end_time: end = 0 } = dataset;
  const advice =
    catalog.proxy(proxy)?.type === "files"
      ? "If the log has local times with no zone, name their zone with --time-zone, or time_zone in proxies.yaml."
      : "Check the clock and the time zone of whatever writes them.";
  // The advice is omitted if only some records are ahead, and by over a day, which a wrong time zone cannot cause.
  const cause = start > catalog.now() || end < catalog.now() + DAY ? advice : "";
  return `${dataset.name} has times up to ${formatTime(end, zone)}, but it is only ${formatTime(catalog.now(), zone)} ${zone}, and no range reaches into the future. ${cause}`;
}

/** @param {App} app @param {Answer} answer */
function openFlows({ catalog, dataset }, { state, span }) {
  if (!spreads(state, dataset) || span.start === null) return "";
  const isLimited = looksBack(state, catalog, span);
  if (state.view === "records")
    return `Flows that began ${isLimited ? `up to ${duration(LOOK_BACK)} ` : ""}before this range and were still open are listed too.`;
  return isLimited && `Flows that began more than ${duration(LOOK_BACK)} before this range are left out.`;
}

/** @param {App} app @param {Answer} answer @param {Dataset} dataset */
function flowViewAdvice(app, { state }, dataset) {
  const view = app.catalog.flowViewOf(state.proxy, dataset.name);
  const { adds, takes } = MEASURES[state.measure.kind];
  if (!view || !adds || takes !== "number" || state.view === "records") return "";
  return html`These are the log's own values. The real traffic is in ${view.name}, which counts each flow once, in both
  directions and with sampling applied. ${openButton(app, view.name)}`;
}

/** @param {App} app @param {Answer} answer */
export function notesOn(app, answer) {
  const dataset = answer.buckets && app.dataset;
  const given = answer.result.notes.filter(
    (text) => !SAID_BY_PAGE.test(text) && !(dataset && SAID_BY_BUILDER.test(text)),
  );
  const own = dataset ? [aheadOfClock(app, dataset), flowViewAdvice(app, answer, dataset), openFlows(app, answer)] : [];
  return [...given.map(rewordForPage), ...own].map(note);
}

/** @param {App} app @param {Answer} answer */
export function emptyNotice(app, { result, buckets, state }) {
  const { dataset } = app;
  // For custom SQL or a named query, only the service knows which datasets are read. Its notes say if they are empty.
  if (!buckets || !dataset) return notice("The result has no rows");
  if (result.fetched.some(({ records, filter }) => records > 0 || filter)) {
    const isFiltered = state.filters.length + state.exclusions.length > 0;
    const unfilter = html`<button @click=${() => app.update({ filters: [], exclusions: [] })}>
      Remove the filters
    </button>`;
    return notice(
      "Nothing matches",
      html`<p>No ${dataset.dataset ? "flow" : "record"} in this time range fits the question.</p>
        ${isFiltered ? unfilter : dataset.dataset && openButton(app, dataset.dataset)}`,
    );
  }
  const { start_time: start, end_time: end } = dataset;
  if (start === undefined || end === undefined) return notice("No records yet", html`<p>This dataset is empty.</p>`);
  const isAllAhead = start > app.catalog.now();
  return notice(
    isAllAhead ? "All the records are dated in the future" : "No records in this time range",
    html`<p>
        ${dataset.name} has records from ${formatTime(start, app.state.zone)} to ${formatTime(end, app.state.zone)}
        ${app.state.zone}.
      </p>
      ${isAllAhead ? "" : html`<button @click=${() => app.showNewest()}>Show the newest</button>`}`,
  );
}

/** @param {App} app */
export function failureNotice({ failure, state, dataset }) {
  if (!failure) return "";
  if (failure.code === UNFINISHED) return notice(failure.message);
  if (failure.code === "CANCELLED") return notice("Cancelled", html`<p>${failure.message}</p>`);
  if (failure.code === "INVALID_SQL" && !state.named)
    return notice("The SQL did not run", html`<p>The reason is above the SQL.</p>`);
  const isTooMuch =
    ["TOO_LARGE", "TIMEOUT"].includes(failure.code) && usesQueryBuilder(state) && spreads(state, dataset);
  return html`<div class="notice" role="alert">
    <h2>No answer</h2>
    <p class="problem">${failure.message}</p>
    ${isTooMuch ? html`<p>The query needs far less if you turn off “Spread each flow over its duration”.</p>` : ""}
  </div>`;
}
