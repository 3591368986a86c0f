// The builder's filters, dimensions and measure.
import { columnsOf, kindOf } from "../columns.js";
import { operatorsOf, problemWith, takesValue, VALUES } from "../filters.js";
import { html } from "../lib/lit-html.js";
import { live } from "../lib/directives/live.js";
import { canSpread, measurable, measureOf, MEASURES } from "../measures.js";
import { PREFIXES } from "../records-sql.js";
import { MAX_DIMENSIONS, MAX_TOP } from "../state.js";
import { lengthText, STEPS } from "../time.js";
import { inZone, iso, parseTime } from "../zones.js";
import { byName, iconButton, select, spliced, valueOf } from "./fields.js";
/** @import {App} from "../app.js" */
/** @import {Column, Dimension, Exclusion, Filter} from "../types.js" */

/** @param {Column} column @returns {Filter} */
const blankFilter = (column) => ({ column: column.name, op: operatorsOf(column)[0], value: null });

/**
 * Returns the filter value for typed text. A time gets the offset of the zone in which it was typed.
 * @param {string} text @param {Column | undefined} column @param {string} zone
 */
function filterValueIn(text, column, zone) {
  if (!column || kindOf(column) !== "time" || zone === "UTC") return text || null;
  const [fraction = ""] = /\.\d+/.exec(text) ?? [];
  const seconds = parseTime(text.replace(fraction, ""), zone);
  return Number.isNaN(seconds) ? text || null : inZone(`${iso(seconds)}${fraction}Z`, zone);
}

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
      @change=${(/** @type {Event} */ event) => change({ ...filter, value: filterValueIn(valueOf(event), column, app.state.zone) })}
    />
    ${problem ? html`<p class="problem" role="alert">${problem}</p>` : ""}
  </div>`;
}

/** @param {App} app @param {Exclusion} exclusion @param {number} i */
function exclusionRow(app, { dimensions, keys }, i) {
  const remove = () => app.update({ exclusions: spliced(app.state.exclusions, i) });
  return html`<div class="row">
    <span class="grown" title=${keys.map((values) => values.map((value) => value ?? "(empty)").join(" · ")).join("\n")}
      >Other: not the top ${keys.length} of ${dimensions.map(({ column }) => column).join(" · ")}</span
    >${iconButton("×", "Remove the filter for Other", remove)}
  </div>`;
}

/**
 * @param {App} app @param {Column[]} columns @param {Column[]} unused @param {Dimension} dimension @param {number} i
 */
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

/** @param {App} app */
function measureFields(app) {
  const { dataset, state } = app;
  const { measure } = state;
  const kinds = Object.entries(MEASURES).filter(
    ([kind, { takes, perSecond }]) =>
      (takes === "none" || measurable(kind, dataset).length > 0) && (!perSecond || dataset?.time_column),
  );
  /** @type {[number, string][]} */
  const steps = [0, ...STEPS].map((seconds) => [seconds, seconds ? lengthText(seconds) : "automatic"]);
  const spread = html`<label class="row">
    <input type="checkbox" .checked=${live(state.spread)} @change=${() => app.update({ spread: !state.spread })} />
    Spread each flow over its duration
  </label>`;
  return html`<div class="row">
      ${select(
        "Measure",
        kinds.map(([kind, { label }]) => [kind, label]),
        measure.kind,
        (kind) => app.update({ measure: measureOf(kind, dataset, measure) }),
      )}
      ${MEASURES[measure.kind].takes === "none" ? "" : select("Measured column", byName(measurable(measure.kind, dataset)), measure.column, (column) => app.update({ measure: { ...measure, column } }))}
    </div>
    ${canSpread(measure, dataset) ? spread : ""}
    ${dataset?.time_column ? html`<label class="row">Bucket ${select("Bucket", steps, state.step, (step) => app.update({ step }))}</label>` : ""}`;
}

/**
 * Clamps the typed Top to the allowed range and writes it back, so that the input always matches the chart.
 * @param {App} app @param {Event} event
 */
function setTop(app, { target }) {
  const input = /** @type {HTMLInputElement} */ (target);
  const top = Math.min(MAX_TOP, Math.max(1, Math.round(input.valueAsNumber))) || app.state.top;
  input.value = String(top);
  if (top !== app.state.top) app.update({ top });
}

/** @param {App} app */
export function builderView(app) {
  const { filters, exclusions, dimensions, top, view } = app.state;
  const columns = columnsOf(app.dataset);
  const untimed = columns.filter(({ name }) => name !== app.dataset?.time_column);
  const unused = untimed.filter(({ name }) => !dimensions.some(({ column }) => column === name));
  return html`<fieldset>
      <legend>Filters</legend>
      ${filters.map((filter, i) => filterRow(app, columns, filter, i))}
      ${exclusions.map((exclusion, i) => exclusionRow(app, exclusion, i))}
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
        >Top
        <input
          type="number"
          required
          min="1"
          max=${MAX_TOP}
          .value=${String(top)}
          @change=${(/** @type {Event} */ event) => setTop(app, event)}
        />
        and the rest as Other</label
      >
    </fieldset>
    <fieldset ?disabled=${view === "records"}>
      <legend>Measure</legend>
      ${measureFields(app)}
    </fieldset>`;
}
