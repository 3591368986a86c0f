import { App, failureOf } from "./app.js";
import { builderView } from "./views/builder-view.js";
import { Catalog } from "./catalog.js";
import { inform, showScanPrompt } from "./views/dialogs.js";
import { headerView } from "./views/header-view.js";
import { html, render } from "./lib/lit-html.js";
import { resultsView } from "./views/results-view.js";
import { sqlView } from "./views/sql-view.js";
import { readUrl } from "./state.js";

const page = document.body.appendChild(Object.assign(document.createElement("div"), { className: "page" }));

/** @param {App} app */
function draw(app) {
  document.documentElement.dataset.theme = app.state.theme;
  render(
    html`${headerView(app)}${builderView(app)}
      <main>${resultsView(app)}${sqlView(app)}</main>`,
    page,
  );
  showScanPrompt(app.scanPrompt);
}

/** @param {App} app */
function openUrl(app) {
  const parts = readUrl();
  if (!parts)
    inform("This link is damaged", html`<p>Part of it cannot be read, so this is not the view that was shared.</p>`);
  return app.open(parts ?? {}, true);
}

/** @param {App} app */
function refreshIfDue(app) {
  const { refresh, range } = app.state;
  if (
    refresh > 0 &&
    "last" in range &&
    !app.progress &&
    app.draft === undefined &&
    !document.hidden &&
    app.catalog.now() - app.anchor >= refresh
  )
    app.refresh();
}

try {
  /** @type {App} */
  const app = new App(await Catalog.load(), () => draw(app));
  addEventListener("popstate", () => openUrl(app));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", app.render);
  setInterval(() => refreshIfDue(app), 1000);
  await openUrl(app);
} catch (error) {
  render(
    html`<div class="notice whole" role="alert">
      <h2>Data Explore cannot start</h2>
      <p class="problem">${failureOf(error).message}</p>
      <button @click=${() => location.reload()}>Try again</button>
    </div>`,
    page,
  );
}
