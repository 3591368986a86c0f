import { failureOf } from "./api.js";
import { App } from "./app.js";
import { Catalog } from "./catalog.js";
import { html, nothing, render } from "./lib/lit-html.js";
import { isOwnEntry, readUrl } from "./state.js";
import { inform, showScanPrompt } from "./views/dialogs.js";
import { headerView } from "./views/header-view.js";
import { resultsView } from "./views/results-view.js";
import { sidePanel } from "./views/side-panel.js";
import { sqlView } from "./views/sql-view.js";
import { forgetTypedTimes, hasNewerRecords, isEditingTime } from "./views/time-bar.js";

const NEWER_RECORDS_CHECK_MILLIS = 30_000;

const page = document.body.appendChild(Object.assign(document.createElement("div"), { className: "page" }));

/** @param {App} app */
function draw(app) {
  document.documentElement.dataset.theme = app.state.theme;
  render(
    html`${headerView(app)}${sidePanel(app)}
      <main>${resultsView(app)}${sqlView(app)}</main>`,
    page,
  );
  showScanPrompt(app.scanPrompt);
}

/**
 * Discards text that is being typed in an input. The text belongs to the previous state, and the browser would submit
 * it with a change event when the input is removed.
 */
function discardTyping() {
  if (!(document.activeElement instanceof HTMLInputElement)) return;
  const removal = new AbortController();
  addEventListener("change", (event) => event.stopPropagation(), { capture: true, signal: removal.signal });
  forgetTypedTimes();
  render(nothing, page);
  removal.abort();
}

/** @param {App} app */
function openUrl(app) {
  discardTyping();
  const parts = readUrl();
  if (!parts)
    inform("This link is damaged", html`<p>Part of it cannot be read, so this is not the view that was shared.</p>`);
  // Back and Forward keep the fetch, to show the same data as before. A pasted link fetches current data.
  return app.open(parts ?? {}, { replacesEntry: true, keepsFetch: isOwnEntry() });
}

/** @param {App} app */
function refreshIfDue(app) {
  const { refresh, range } = app.state;
  const isBusy = app.progress || app.draft !== undefined || isEditingTime() || document.hidden;
  if (refresh > 0 && !("all" in range) && !isBusy && app.catalog.now() - app.anchor >= refresh) app.refresh();
}

/** Keeps the time bar's "Newer records" and "As of" badges up to date. @param {App} app */
async function lookForNewerRecords(app) {
  if (document.hidden) return;
  const { range, proxy, dataset } = app.state;
  if ("start" in range && !hasNewerRecords(app)) await app.catalog.reload(proxy, dataset);
  app.render();
}

try {
  const catalog = new Catalog();
  await catalog.loadNames();
  /** @type {App} */
  const app = new App(catalog, () => draw(app));
  addEventListener("popstate", () => openUrl(app));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", app.render);
  setInterval(() => refreshIfDue(app), 1000);
  setInterval(() => lookForNewerRecords(app), NEWER_RECORDS_CHECK_MILLIS);
  await openUrl(app);
} catch (error) {
  render(
    html`<div class="notice whole" role="alert">
      <h2>Data Explore cannot start</h2>
      <p class="problem">${failureOf(error).message}</p>
      <button @click=${() => location.reload()}>Refresh</button>
    </div>`,
    page,
  );
}
