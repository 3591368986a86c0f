// The source, the time range, and running.
import { byName, iconButton, select, valueOf } from "./fields.js";
import { html } from "../lib/lit-html.js";
import { REFRESHES } from "../state.js";
import { duration, extentOf, moved, parsed, PRESETS, formatTime } from "../time.js";
/** @import {App} from "../app.js" */

export const isDark = (/** @type {string} */ theme) =>
  theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;

/** @param {App} app */
function timeBar(app) {
  const { range } = app.state;
  const extent = extentOf(app.span, app.dataset);
  const step = (/** @type {number} */ before, /** @type {number} */ after) => () =>
    app.update({ range: moved(extent, before, after, app.catalog.now()) });
  const presets = "last" in range && !PRESETS.includes(range.last) ? [...PRESETS, range.last] : PRESETS;
  /** @type {[number | string, string][]} */
  const options = [
    ...presets.map((seconds) => /** @type {[number, string]} */ ([seconds, `Last ${duration(seconds)}`])),
    ["all", "Everything"],
    ["custom", "Custom"],
  ];
  const choose = (/** @type {number | string} */ choice) => {
    if (choice === "custom") app.update({ range: extent });
    else app.refresh(() => ({ range: typeof choice === "number" ? { last: choice } : { all: true } }));
  };
  const bound = (/** @type {string} */ label, /** @type {"start" | "end"} */ key) => {
    const apply = (/** @type {Event} */ event) => {
      const next = { ...extent, [key]: parsed(valueOf(event)) };
      const input = /** @type {HTMLInputElement} */ (event.target);
      input.setCustomValidity(
        next.start >= 0 && next.start < next.end
          ? ""
          : "Write a time such as 2026-01-31 14:00, with the start before the end.",
      );
      if (input.validity.customError) input.reportValidity();
      else if (next[key] !== extent[key]) app.update({ range: next });
    };
    return html`<input
      class="time"
      spellcheck="false"
      aria-label=${label}
      title=${label}
      .value=${formatTime(extent[key])}
      @change=${apply}
    />`;
  };
  return html`<div class="group" role="group" aria-label="Time">
    ${select("Time range", options, "last" in range ? range.last : "all" in range ? "all" : "custom", choose)}
    ${iconButton("‹", "Earlier", step(-1, -1))} ${bound("Start, in UTC", "start")} ${bound("End, in UTC", "end")}
    ${iconButton("›", "Later", step(1, 1), !("start" in range))}
    ${iconButton("−", "Zoom out", step(-0.5, 0.5), "all" in range)}
    <span class="quiet">UTC</span>
  </div>`;
}

/** @param {App} app */
export function headerView(app) {
  const { state, catalog } = app;
  const { theme } = state;
  const dark = isDark(theme);
  /** @type {[number, string][]} */
  const refreshes = REFRESHES.map((seconds) => [seconds, seconds ? `Every ${duration(seconds)}` : "No auto refresh"]);
  return html`<header>
    <h1>Data Explore</h1>
    <div class="group">
      ${select("Proxy", byName(catalog.proxies), state.proxy, (proxy) => app.open({ proxy, theme }, false))}
      ${select("Dataset", byName(catalog.proxy(state.proxy)?.datasets ?? []), state.dataset, (dataset) => app.open({ proxy: state.proxy, dataset, theme }, false))}
    </div>
    ${timeBar(app)}
    <div class="group end">
      ${"last" in state.range ? select("Auto refresh", refreshes, state.refresh, (refresh) => app.adjust({ refresh })) : ""}
      <button class="primary" title="Fetch the records again" @click=${() => app.refresh()}>Refresh</button>
      ${iconButton("◐", dark ? "Light theme" : "Dark theme", () => app.adjust({ theme: dark ? "light" : "dark" }))}
    </div>
  </header>`;
}
