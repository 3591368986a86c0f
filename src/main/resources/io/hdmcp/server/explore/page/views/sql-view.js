// The SQL panel: the editor, and the Explain and "Copy as tool call" buttons.
import { callTool } from "../api.js";
import { inform, reporting } from "./dialogs.js";
import { Editor } from "./editor.js";
import { argumentsOf } from "../fetches.js";
import { grouped, withSiPrefix } from "../format.js";
import { html } from "../lib/lit-html.js";
import { MEASURES } from "../measures.js";
import { requestOf } from "../requests.js";
import { withoutTotals } from "../series-sql.js";
import { toolCallOf } from "../tool-call.js";
import { placeIn } from "../wording.js";
/** @import {App} from "../app.js" */

/** @type {Editor | undefined} */
let editor;

/** @param {App} app */
async function explain(app) {
  const { datasets, plan } = await callTool(
    "explain_hd_query",
    argumentsOf(requestOf(app.typedState, app.catalog, app.span)),
  );
  inform(
    "What a fetch would do",
    html`${datasets.map(
        (/** @type {any} */ read) =>
          html`<p>
              <b>${read.dataset}</b>: about ${grouped(read.estimated_records)} records
              (${withSiPrefix(read.estimated_bytes, "B")}) in ${grouped(read.batches)} batches.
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
  const result = app.draft === undefined && !app.progress ? app.answer?.result : undefined;
  const { call, remark } = toolCallOf(app.typedState, app.catalog, app.span, result);
  const text = JSON.stringify(call, null, 2);
  // A page that is not on https or loopback has no clipboard.
  const copied = await navigator.clipboard?.writeText(text).then(
    () => true,
    () => false,
  );
  inform(
    copied ? "Copied as a tool call" : "Copy this tool call",
    html`${remark && html`<p>${remark}</p>`}
      <pre>${text}</pre>`,
  );
}

/** @param {App} app */
function editAsCustomSql(app) {
  const { measure, view } = app.state;
  const stacksWrongly = !MEASURES[measure.kind].adds && view !== "records";
  const { sql, span, windowBy = "start" } = requestOf(app.state, app.catalog, app.span);
  app.update({
    sql: withoutTotals(sql),
    windowBy,
    // SQL that looks back for open flows needs the same longer range.
    ...(span.start !== null && span.start !== app.span.start && { range: { start: span.start, end: span.end } }),
    view: stacksWrongly ? "lines" : view,
    order: null,
  });
  editor?.focus();
}

/** @param {App} app */
export function sqlView(app) {
  const { sql, named, proxy } = app.state;
  const copy = html`<button @click=${reporting(() => copyToolCall(app))}>Copy as tool call</button>`;
  if (named) return html`<div class="toolbar"><div class="group end">${copy}</div></div>`;
  const run = () => app.update({});
  const error = app.failure?.code === "INVALID_SQL" ? app.failure.message : "";
  editor ??= new Editor(run, (text) => app.edit(text));
  editor.show(app.draft ?? sql ?? app.sql, sql !== null, app.catalog.proxy(proxy)?.datasets ?? []);
  editor.markError(app.draft === undefined ? placeIn(error) : undefined);
  return html`<section class="sql" aria-label="SQL">
    <div class="toolbar">
      <h2>SQL</h2>
      ${
        sql === null
          ? html`<button @click=${reporting(() => editAsCustomSql(app))}>Edit SQL</button>`
          : html`<button class="primary" @click=${run}>Run</button
              ><button @click=${() => app.update({ sql: null, order: null })}>Back to the builder</button
              ><span class="quiet hint">Ctrl+Enter runs, Ctrl+Space completes</span>`
      }
      <div class="group end"><button @click=${reporting(() => explain(app))}>Explain</button>${copy}</div>
    </div>
    ${error && html`<p class="problem" role="alert">${error}</p>`} ${editor.element}
  </section>`;
}
