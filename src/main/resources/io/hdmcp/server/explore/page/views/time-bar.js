// The controls of the time range.
import { live } from "../lib/directives/live.js";
import { html } from "../lib/lit-html.js";
import { isLive, RECENT } from "../opening-range.js";
import { duration, extentOf, MINUTE, moved, PRESETS } from "../time.js";
import { formatTime, parseTime, unambiguousTime } from "../zones.js";
import { iconButton, select, valueOf } from "./fields.js";
/** @import {App} from "../app.js" */
/** @import {Extent, Range} from "../types.js" */

const OWN_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
const ZONES = [...new Set(["UTC", OWN_ZONE, ...Intl.supportedValuesOf("timeZone")])];

/** @type {{start?: string, end?: string}} Text typed in the Start and End inputs that has not been applied yet. */
let typed = {};
/** @type {{text: string, range: Range} | undefined} Why the typed times were rejected, and the range that was kept. */
let refusal;

export function forgetTypedTimes() {
  typed = {};
}

export const isEditingTime = () => Boolean(document.activeElement?.matches("input.time"));

/** Whether the range is fixed and the dataset has records after its end. @param {App} app */
export function hasNewerRecords({ catalog, dataset, state: { range, proxy } }) {
  const newest = Math.min(dataset?.end_time ?? 0, catalog.now());
  return "start" in range && newest > range.end && dataset && !catalog.isAheadOfClock(proxy, dataset);
}

/**
 * Returns the typed range, or an error message. A time of day without a date keeps the date that its input showed.
 * @param {App} app @param {Extent} shown
 */
function typedRange({ state: { zone }, catalog }, shown) {
  const [start, end] = /** @type {const} */ (["start", "end"]).map((key) => {
    const text = typed[key]?.replace(/^\s*(?=\d\d?:)/, formatTime(shown[key], zone).slice(0, 11));
    return text === undefined ? shown[key] : parseTime(text, zone);
  });
  if (!(start >= 0 && end >= 0)) return "Write a time that exists, such as 2026-01-31 14:00.";
  if (start >= end) return "Start must be before End.";
  return start < catalog.now() ? { start, end } : "Start must be in the past.";
}

/**
 * Applies the Start and End inputs together. A rejected time stays while the focus is in either input, because editing
 * the other may make it valid. When the focus leaves, the inputs revert to the current range.
 * @param {App} app @param {Extent} shown @param {boolean} isLeaving whether the focus is leaving both inputs
 */
function applyTyped(app, shown, isLeaving) {
  if (Object.keys(typed).length === 0) return;
  const range = typedRange(app, shown);
  const isRefused = typeof range === "string";
  refusal = isRefused ? { text: `${range} The range has not changed.`, range: app.state.range } : undefined;
  if (!isRefused || isLeaving) typed = {};
  if (isRefused || (range.start === shown.start && range.end === shown.end)) app.render();
  else app.update({ range });
}

/** @param {App} app @param {Extent} shown @param {string} name @param {"start" | "end"} key */
function timeBox(app, shown, name, key) {
  const label = `${name}, in ${app.state.zone}`;
  const onFocusOut = (/** @type {FocusEvent} */ { target, relatedTarget }) => {
    // Switching to another window must not apply the text. In that case the input is still the active element.
    if (document.activeElement !== target)
      applyTyped(app, shown, !(relatedTarget instanceof Element && relatedTarget.matches("input.time")));
  };
  return html`<input
    class="time"
    spellcheck="false"
    aria-label=${label}
    title=${label}
    aria-invalid=${refusal?.range === app.state.range && key in typed}
    .value=${live(typed[key] ?? unambiguousTime(shown[key], app.state.zone))}
    @input=${(/** @type {Event} */ event) => (typed[key] = valueOf(event))}
    @keydown=${(/** @type {KeyboardEvent} */ event) => event.key === "Enter" && applyTyped(app, shown, false)}
    @focusout=${onFocusOut}
  />`;
}

/** @param {App} app @param {Extent} shown */
function signOfNewerRecords(app, { start, end }) {
  const now = app.catalog.now();
  const age = Math.floor((now - app.anchor) / MINUTE);
  if ("last" in app.state.range && age >= 2)
    return html`<button class="badge" title="Refresh" @click=${() => app.refresh()}>As of ${age} minutes ago</button>`;
  if (!hasNewerRecords(app)) return "";
  const newest = Math.min(app.dataset?.end_time ?? now, now);
  const range = isLive(newest, now) ? RECENT : { start: newest - (end - start), end: newest };
  const title = `There are records up to ${formatTime(newest, app.state.zone)}`;
  return html`<button class="badge" title=${title} @click=${() => app.refresh({ range })}>Newer records</button>`;
}

/** @param {App} app */
export function timeBar(app) {
  const { range, zone } = app.state;
  const shown = extentOf(app.span, app.dataset);
  const step = (/** @type {number} */ before, /** @type {number} */ after) => () =>
    app.update({ range: moved(shown, before, after, app.catalog.now()) });
  const presets = "last" in range && !PRESETS.includes(range.last) ? [...PRESETS, range.last] : PRESETS;
  /** @type {[number | string, string][]} */
  const options = [
    ...presets.map((seconds) => /** @type {[number, string]} */ ([seconds, `Last ${duration(seconds)}`])),
    ["all", "Everything"],
    ["custom", "Custom"],
  ];
  const choose = (/** @type {number | string} */ choice) => {
    if (choice === "custom") app.update({ range: shown });
    else app.refresh({ range: typeof choice === "number" ? { last: choice } : { all: true } });
  };
  return html`<div class="group times" role="group" aria-label="Time">
    ${select("Time range", options, "last" in range ? range.last : "all" in range ? "all" : "custom", choose)}
    <div class="group">
      ${iconButton("‹", "Earlier", step(-1, -1))} ${timeBox(app, shown, "Start", "start")}
      ${timeBox(app, shown, "End", "end")} ${iconButton("›", "Later", step(1, 1), !("start" in range))}
    </div>
    ${iconButton("−", "Zoom out", step(-0.5, 0.5), "all" in range)}
    ${select(
      "Time zone",
      ZONES.map((name) => [name, name]),
      zone,
      (chosen) => app.adjust({ zone: chosen }),
    )}
    ${signOfNewerRecords(app, shown)}
    ${refusal?.range === range ? html`<p class="problem" role="alert">${refusal.text}</p>` : ""}
  </div>`;
}
