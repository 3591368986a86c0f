// The side panel: the visual builder, or a named query's parameters.
import { kindOf } from "../columns.js";
import { byName, iconButton, select, spliced, valueOf } from "./fields.js";
import { operatorsOf, problemWith, takesValue, VALUES } from "../filters.js";
import { html } from "../lib/lit-html.js";
import { measurable, MEASURES } from "../measures.js";
import { PREFIXES } from "../sql.js";
import { MAX_DIMENSIONS, MAX_TOP } from "../state.js";
/** @import {App} from "../app.js" */
/** @import {Column, Dimension, Filter, State} from "../types.js" */

const WINDOW_ARGUMENTS = ["proxy_name", "last_seconds", "start_time", "end_time", "window_by", "query_qos", "max_rows"];

/** @param {Column} column @returns {Filter} */
const blankFilter = (column) => ({ column: column.name, op: operatorsOf(column)[0], value: null });

/** @param {App} app @param {Column[]} columns @param {Filter} filter @param {number} i */
function filterRow(app, columns, filter, i) {
  const column = columns.find(({ name }) => name === filter.column);
  const change = (/** @type {Filter[]} */ ...rows) => app.update({ filters: spliced(app.state.filters, i, ...rows) });
  const causedFailure =
    app.failure?.code === "INVALID_SQL" &&
    filter.value?.split(",").some((value) => app.failure?.message.includes(`'${value.trim()}'`));
  const problem = problemWith(filter, column) ?? (causedFailure ? app.failure?.message : undefined);
  return html`<div class="filter" role="group" aria-label="Filter ${i + 1}">
    <div class="row">
      ${select("Column", byName(columns), filter.column, (name) => change(...columns.filter((each) => each.name === name).map(blankFilter)))}
      ${select(
        "Comparison",
        (column ? operatorsOf(column) : []).map((op) => [op, op]),
        filter.op,
        (op) => change({ ...filter, op }),
      )}
      ${iconButton("×", "Remove filter", () => change())}
    </div>
    <input
      aria-label="Value"
      list="suggestions"
      spellcheck="false"
      autocomplete="off"
      ?hidden=${!takesValue(filter)}
      aria-invalid=${Boolean(problem)}
      placeholder=${filter.value === "" ? "empty text" : `any; e.g. ${column ? VALUES[kindOf(column)].example : ""}`}
      .value=${filter.value ?? ""}
      @focus=${() => app.suggest(i)}
      @change=${(/** @type {Event} */ event) => change({ ...filter, value: valueOf(event) || null })}
    />
    ${problem ? html`<p class="problem" role="alert">${problem}</p>` : ""}
  </div>`;
}

/** @param {App} app @param {Column[]} columns @param {Column[]} unused @param {Dimension} dimension @param {number} i */
function dimensionRow(app, columns, unused, dimension, i) {
  const own = columns.filter(({ name }) => name === dimension.column);
  const change = (/** @type {Dimension[]} */ ...rows) =>
    app.update({ dimensions: spliced(app.state.dimensions, i, ...rows) });
  /** @type {[number | undefined, string][]} */
  const rollUps = Object.entries(PREFIXES)
    .reverse()
    .map(([ipv4, ipv6]) => [Number(ipv4), `/${ipv4}, /${ipv6}`]);
  return html`<div class="row" role="group" aria-label="Dimension ${i + 1}">
    ${select("Column", byName(columns.filter((column) => own.includes(column) || unused.includes(column))), dimension.column, (column) => change({ column }))}
    ${own.some((column) => kindOf(column) === "address") ? select("Roll up to IPv4 and IPv6 prefixes", [[undefined, "each host"], ...rollUps], dimension.prefix, (prefix) => change({ ...dimension, prefix })) : ""}
    ${iconButton("×", "Remove dimension", () => change())}
  </div>`;
}

/** @param {App} app @param {Column[]} columns */
function measureFields(app, columns) {
  const { measure } = app.state;
  const kinds = Object.entries(MEASURES).filter(
    ([kind, { takes, perSecond }]) =>
      (takes === "none" || measurable(kind, columns).length > 0) && (!perSecond || app.dataset?.time_column),
  );
  const choose = (/** @type {string} */ kind) => {
    const allowed = measurable(kind, columns).map(({ name }) => name);
    app.update({
      measure: { kind, column: allowed.includes(measure.column) ? measure.column : (allowed.at(-1) ?? "") },
    });
  };
  return html`<div class="row">
    ${select(
      "Measure",
      kinds.map(([kind, { label }]) => [kind, label]),
      measure.kind,
      choose,
    )}
    ${MEASURES[measure.kind].takes === "none" ? "" : select("Measured column", byName(measurable(measure.kind, columns)), measure.column, (column) => app.update({ measure: { ...measure, column } }))}
  </div>`;
}

/** @param {App} app */
function builder(app) {
  const { filters, dimensions, top, view } = app.state;
  const columns = app.dataset?.columns ?? [];
  const untimed = columns.filter(({ name }) => name !== app.dataset?.time_column);
  const unused = untimed.filter(({ name }) => !dimensions.some(({ column }) => column === name));
  const setTop = (/** @type {Event} */ event) =>
    /** @type {HTMLInputElement} */ (event.target).reportValidity() && app.update({ top: Number(valueOf(event)) });
  return html`<fieldset>
      <legend>Filters</legend>
      ${filters.map((filter, i) => filterRow(app, columns, filter, i))}
      <button
        class="add"
        ?disabled=${untimed.length === 0}
        @click=${() => app.adjust({ filters: [...filters, blankFilter(untimed[0])] })}
      >
        Add filter
      </button>
      <datalist id="suggestions">${app.suggestions.map((value) => html`<option value=${value}></option>`)}</datalist>
    </fieldset>
    <fieldset ?disabled=${view === "records"}>
      <legend>Group by</legend>
      ${dimensions.map((dimension, i) => dimensionRow(app, columns, unused, dimension, i))}
      <button
        class="add"
        ?disabled=${unused.length === 0 || dimensions.length === MAX_DIMENSIONS}
        @click=${() => app.update({ dimensions: [...dimensions, { column: unused[0].name }] })}
      >
        Add dimension
      </button>
      <label class="row"
        >Top <input type="number" required min="1" max=${MAX_TOP} .value=${String(top)} @change=${setTop} /> and the
        rest as Other</label
      >
    </fieldset>
    <fieldset ?disabled=${view === "records"}>
      <legend>Measure</legend>
      ${measureFields(app, columns)}
    </fieldset>`;
}

/** @param {App} app @param {NonNullable<State["named"]>} named */
function parameters(app, { name, values }) {
  const tool = app.catalog.namedQueries.find((each) => each.name === name);
  const own = Object.entries(tool?.inputSchema.properties ?? {}).filter(([key]) => !WINDOW_ARGUMENTS.includes(key));
  const set = (/** @type {string} */ key, /** @type {string} */ value) =>
    app.update({
      named: {
        name,
        values: Object.fromEntries(Object.entries({ ...values, [key]: value }).filter(([, text]) => text !== "")),
      },
    });
  return html`<p class="quiet">${tool?.description.replace(/ Give a window:.*/, "")}</p>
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
    )}`;
}

/** @param {App} app */
function ownSqlHelp(app) {
  return html`<p class="quiet">
      The SQL below is yours now. To be charted, it needs a number as its last column; a time column lays it over time,
      and other columns name the series.
    </p>
    <dl>
      ${app.dataset?.columns?.map(
        ({ name, type, description }) =>
          html`<dt title=${description ?? ""}>${name}</dt>
            <dd class="quiet">${type}</dd>`,
      )}
    </dl>`;
}

/** @param {App} app */
export function builderView(app) {
  const { named, sql } = app.state;
  const { takesSql, namedQueries } = app.catalog;
  /** @type {[string, string][]} */
  const options = [
    ...(takesSql ? [/** @type {[string, string]} */ (["", "Your own question"])] : []),
    ...byName(namedQueries),
  ];
  return html`<aside aria-label="Question">
    ${namedQueries.length > 0 ? select("Named query", options, named?.name ?? "", (name) => app.update({ named: name ? { name, values: {} } : null, view: name ? "records" : "area" })) : ""}
    ${named ? parameters(app, named) : sql === null ? builder(app) : ownSqlHelp(app)}
  </aside>`;
}
