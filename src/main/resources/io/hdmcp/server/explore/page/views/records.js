// A table that renders only the rows in view.
import { kindOf } from "../columns.js";
import { cellText } from "../format.js";
import { html, render } from "../lib/lit-html.js";
import { sortedRows } from "../sorting.js";
/** @import {Column, Result} from "../types.js" */

/** As in the style sheet. */
const ROW_PIXELS = 26;
const SPARE_ROWS = 10;
const MAX_COLUMN_CHARACTERS = 400;

export class RecordsTable {
  element = Object.assign(document.createElement("div"), {
    className: "records",
    tabIndex: 0,
    role: "table",
    ariaLabel: "Records",
  });
  /** @type {Result | undefined} */ #result;
  #template = "";

  /** @type {unknown[][]} */ #rows = [];
  /** @type {{at: number, descending: boolean} | undefined} */ #order;
  #isSortable;

  constructor({ isSortable = false } = {}) {
    this.#isSortable = isSortable;
    this.element.addEventListener("scroll", () => this.#render());
    new ResizeObserver(() => this.#render()).observe(this.element);
  }

  /** @param {Result} result */
  show(result) {
    if (result === this.#result) return;
    this.#result = result;
    this.#rows = result.rows;
    this.#order = undefined;
    const widths = result.columns.map(({ name }, i) =>
      result.rows.reduce(
        (most, row) => Math.max(most, cellText(row[i]).length),
        name.length + (this.#isSortable ? 2 : 0),
      ),
    );
    // A number that is cut short would be another number.
    this.#template = widths
      .map(
        (width, i) =>
          `${(kindOf(result.columns[i]) === "number" ? width : Math.min(width, MAX_COLUMN_CHARACTERS)) + 3}ch`,
      )
      .join(" ");
    this.element.ariaRowCount = String(result.rows.length + 1);
    this.element.scrollTop = 0;
    this.#render();
  }

  /** @param {Column} column @param {number} at */
  #header(column, at) {
    const order = this.#order?.at === at ? this.#order : undefined;
    const sort = () => {
      this.#order = { at, descending: order ? !order.descending : kindOf(column) === "number" };
      this.#rows = sortedRows(this.#result?.rows ?? [], column, at, this.#order.descending);
      this.element.scrollTop = 0;
      this.#render();
    };
    const [direction, arrow] = !order ? ["none", ""] : order.descending ? ["descending", " ↓"] : ["ascending", " ↑"];
    const label = this.#isSortable
      ? html`<button @click=${sort} .textContent=${column.name + arrow}></button>`
      : column.name;
    // prettier-ignore
    return html`<div role="columnheader" class=${kindOf(column)} title=${column.type} aria-sort=${direction}>${label}</div>`;
  }

  #render() {
    if (!this.#result) return;
    const { columns } = this.#result;
    const rows = this.#rows;
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW_PIXELS) - SPARE_ROWS);
    const shown = rows.slice(first, first + Math.ceil(this.element.clientHeight / ROW_PIXELS) + 2 * SPARE_ROWS);
    const grid = `grid-template-columns: ${this.#template}`;
    const cell = (/** @type {unknown} */ value, /** @type {number} */ i) =>
      html`<div
        role="cell"
        class=${value === null ? `${kindOf(columns[i])} quiet` : kindOf(columns[i])}
        title=${cellText(value)}
        .textContent=${cellText(value)}
      ></div>`;
    render(
      html`<div role="row" class="head" aria-rowindex="1" .style=${grid}>
          ${columns.map((column, at) => this.#header(column, at))}
        </div>
        <div role="rowgroup" .style=${`height: ${rows.length * ROW_PIXELS}px; padding-top: ${first * ROW_PIXELS}px`}>
          ${shown.map((row, i) => html`<div role="row" aria-rowindex=${first + i + 2} .style=${grid}>${row.map(cell)}</div>`)}
        </div>`,
      this.element,
    );
  }
}
