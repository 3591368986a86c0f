// The side panel: the query builder, a named query's parameters, or help for custom SQL.
import { html } from "../lib/lit-html.js";
import { builderView } from "./builder-view.js";
import { byName, select, valueOf } from "./fields.js";
/** @import {App} from "../app.js" */
/** @import {NamedQuery} from "../types.js" */

const WINDOW_ARGUMENTS = ["proxy_name", "last_seconds", "start_time", "end_time", "window_by", "query_qos", "max_rows"];

/** @type {[string, string][]} */
const OPEN_FLOWS = [
  ["start", "leave out"],
  ["active", "include"],
];

/**
 * The control for the window_by argument.
 * @param {[string, string][]} options @param {string} chosen @param {(value: string) => void} onChange
 */
const openFlowsChoice = (options, chosen, onChange) =>
  html`<label class="row" title="Flows that began before the time range, and had not ended by its start"
    >Open flows ${select("Open flows", options, chosen, onChange)}</label
  >`;

/** @param {App} app @param {NamedQuery} query */
function parameters(app, { name, values }) {
  const tool = app.catalog.namedQuery(name);
  const elsewhere = [...WINDOW_ARGUMENTS, ...(app.catalog.readsFlows(name) ? ["dataset"] : [])];
  const own = Object.entries(tool?.inputSchema.properties ?? {}).filter(([key]) => !elsewhere.includes(key));
  const set = (/** @type {string} */ key, /** @type {string} */ value) =>
    app.update({
      named: {
        name,
        values: Object.fromEntries(Object.entries({ ...values, [key]: value }).filter(([, text]) => text !== "")),
      },
    });
  return html`<p class="quiet">${tool?.description.replace(/ Give last_seconds or start_time\.$/, "")}</p>
    ${own.map(
      ([key, { description }]) =>
        html`<label class="stacked"
          >${key}${tool?.inputSchema.required?.includes(key) ? " (required)" : ""}
          <input
            spellcheck="false"
            .value=${values[key] ?? ""}
            @change=${(/** @type {Event} */ event) => set(key, valueOf(event))}
          />
          <small class="quiet">${description}</small></label
        >`,
    )}
    ${openFlowsChoice([["", "as the query says"], ...OPEN_FLOWS], values.window_by ?? "", (by) => set("window_by", by))}`;
}

/** @param {App} app */
function ownSqlHelp(app) {
  return html`<p class="quiet">
      The SQL below is yours now. To be charted, it needs a number as its last column; a time column lays it over time,
      and other columns name the series.
    </p>
    ${openFlowsChoice(OPEN_FLOWS, app.state.windowBy, (windowBy) => app.update({ windowBy }))}
    <dl>
      ${app.dataset?.columns?.map(
        ({ name, type, description }) =>
          html`<dt title=${description ?? ""}>${name}</dt>
            <dd class="quiet">${type}</dd>`,
      )}
    </dl>`;
}

/** @param {App} app */
export function sidePanel(app) {
  const { named, sql, dataset } = app.state;
  const { allowsCustomSql, namedQueries } = app.catalog;
  /** @type {[string, string][]} */
  const options = [
    ...(allowsCustomSql ? [/** @type {[string, string]} */ (["", "Your own question"])] : []),
    ...byName(namedQueries),
  ];
  const choose = (/** @type {string} */ name) =>
    app.refresh({
      named: name ? app.catalog.appliedTo({ name, values: {} }, dataset) : null,
      view: name ? "records" : "area",
      order: null,
    });
  return html`<aside aria-label="Question">
    ${namedQueries.length > 0 || named ? select("Named query", options, named?.name ?? "", choose) : ""}
    ${named ? parameters(app, named) : sql === null ? builderView(app) : ownSqlHelp(app)}
  </aside>`;
}
