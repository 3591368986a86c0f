// The page header: the choice of Proxy and dataset, the time range, and the refresh controls.
import { html } from "../lib/lit-html.js";
import { REFRESHES } from "../state.js";
import { duration } from "../time.js";
import { byName, iconButton, select } from "./fields.js";
import { timeBar } from "./time-bar.js";
/** @import {App} from "../app.js" */

export const isDark = (/** @type {string} */ theme) =>
  theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;

/** A named query offers a choice of dataset only if it can read any dataset of flows. @param {App} app */
function datasetChoice(app) {
  const { proxy, dataset, named } = app.state;
  if (named && !app.catalog.readsFlows(named.name)) return "";
  const chosen = named ? (named.values.dataset ?? "(the default)") : dataset;
  return select("Dataset", byName(app.catalog.proxy(proxy)?.datasets ?? []), chosen, (name) =>
    app.openSource(proxy, name),
  );
}

/**
 * Reloads the catalog and reruns the query concurrently, so that a slow Proxy does not delay a query on another Proxy.
 * @param {App} app
 */
function refreshAll(app) {
  app.catalog.loadNames().then(app.render, () => {});
  app.refresh();
}

/** @param {App} app */
export function headerView(app) {
  const { state, catalog } = app;
  const dark = isDark(state.theme);
  /** @type {[number, string][]} */
  const refreshes = REFRESHES.map((seconds) => [seconds, seconds ? `Every ${duration(seconds)}` : "No auto refresh"]);
  return html`<header>
    <h1>Data Explore</h1>
    <div class="group">
      ${select("Proxy", byName(catalog.proxies), state.proxy, (proxy) => app.openSource(proxy))} ${datasetChoice(app)}
    </div>
    ${timeBar(app)}
    <div class="group end">
      ${"all" in state.range ? "" : select("Auto refresh", refreshes, state.refresh, (refresh) => app.adjust({ refresh }))}
      <button class="primary" title="Fetch the records again" @click=${() => refreshAll(app)}>Refresh</button>
      ${iconButton("◐", dark ? "Light theme" : "Dark theme", () => app.adjust({ theme: dark ? "light" : "dark" }))}
    </div>
  </header>`;
}
