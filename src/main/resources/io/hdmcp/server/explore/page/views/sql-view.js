// The SQL panel, with explaining and copying.
import { callTool } from "../api.js";
import { inform, reporting } from "./dialogs.js";
import { Editor } from "./editor.js";
import { argumentsOf } from "../fetches.js";
import { grouped, human } from "../format.js";
import { html } from "../lib/lit-html.js";
import { MEASURES } from "../measures.js";
import { requestOf, toolCallOf } from "../requests.js";
import { withoutTotals } from "../sql.js";
/** @import {App} from "../app.js" */

/** @type {Editor | undefined} */
let editor;

/** With what has been typed, even if it has not been run. @param {App} app */
const typedState = ({ state, draft }) => ({ ...state, sql: draft ?? state.sql });

/** @param {App} app */
async function explain(app) {
  const { datasets, plan } = await callTool(
    "explain_hd_query",
    argumentsOf(requestOf(typedState(app), app.catalog, app.span)),
  );
  inform(
    "What a fetch would do",
    html`${datasets.map(
        (/** @type {any} */ read) =>
          html`<p>
              <b>${read.dataset}</b>: about ${grouped(read.estimated_records)} records
              (${human(read.estimated_bytes, "B")}) in ${grouped(read.batches)} batches.
            </p>
            <ul>
              <li>The store applies: <code>${read.pushed_filter ?? "no filter"}</code></li>
              <li>
                ${read.pushed_grouping ? html`The store computes: <code>${read.pushed_grouping}</code>` : read.grouping_reason}
              </li>
              <li>Columns fetched: ${read.pushed_columns?.join(", ") ?? "all"}</li>
              ${read.remaining_filter.map((/** @type {any} */ left) => html`<li>Applied here: <code>${left.condition}</code>. ${left.reason}</li>`)}
            </ul>`,
      )}
      <pre>${plan.join("\n")}</pre>`,
  );
}

/** @param {App} app */
async function copyToolCall(app) {
  const text = JSON.stringify(toolCallOf(typedState(app), app.catalog, app.span), null, 2);
  // A page that is not on https or loopback has no clipboard.
  const copied = await navigator.clipboard?.writeText(text).then(
    () => true,
    () => false,
  );
  inform(copied ? "Copied as a tool call" : "Copy this tool call", html`<pre>${text}</pre>`);
}

/** @param {App} app */
function takeOver(app) {
  const { measure, view } = app.state;
  const stacksWrongly = !MEASURES[measure.kind].adds && view !== "records";
  app.update({
    sql: withoutTotals(requestOf(app.state, app.catalog, app.span).sql),
    view: stacksWrongly ? "lines" : view,
  });
  editor?.focus();
}

/** @param {App} app */
export function sqlView(app) {
  const { sql, named, proxy } = app.state;
  const copy = html`<button @click=${reporting(() => copyToolCall(app))}>Copy as tool call</button>`;
  if (named) return html`<div class="toolbar"><div class="group end">${copy}</div></div>`;
  const run = () => app.update({});
  editor ??= new Editor(run, (text) => {
    app.draft = text === app.state.sql ? undefined : text;
    app.render();
  });
  editor.show(app.draft ?? sql ?? app.sql, sql !== null, app.catalog.proxy(proxy)?.datasets ?? []);
  return html`<section class="sql" aria-label="SQL">
    <div class="toolbar">
      <h2>SQL</h2>
      ${
        sql === null
          ? html`<button @click=${reporting(() => takeOver(app))}>Edit SQL</button>`
          : html`<button class="primary" @click=${run}>Run</button
              ><button @click=${() => app.update({ sql: null })}>Back to the builder</button
              ><span class="quiet hint">Ctrl+Enter runs, Ctrl+Space completes</span>`
      }
      ${sql !== null && app.state.windowBy === "active" ? html`<button title="Count only the records that begin in the range" @click=${() => app.update({ windowBy: "start" })}>Includes flows that were still open ×</button>` : ""}
      <div class="group end"><button @click=${reporting(() => explain(app))}>Explain</button>${copy}</div>
    </div>
    ${app.failure?.code === "INVALID_SQL" ? html`<p class="problem" role="alert">${app.failure.message}</p>` : ""}
    ${editor.element}
  </section>`;
}
