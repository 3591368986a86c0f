// A table that renders only the rows in view.
import { kindOf } from "../columns.js";
import { cellText } from "../format.js";
import { html, render } from "../lib/lit-html.js";
import { sortedRows } from "../sorting.js";
import { inZone } from "../zones.js";
/** @import {Column, Order, Result} from "../types.js" */

/**
 * @typedef {object} TableOptions
 * @property {Order | null} [order] The order in which a new result is first shown.
 * @property {string} [zone]
 * @property {(order: Order) => void} [onSort] Called after a click on a header has sorted the rows.
 * @property {(fields: {name: string, text: string}[]) => void} [onOpen] Receives the row that was clicked.
 */

/** Must match the row height in shared.css. */
const ROW_PIXELS = 26;
const SPARE_ROWS = 10;
const MAX_COLUMN_CHARACTERS = 400;
/** The narrower column limit that applies if a click on a row shows its full values. */
const MAX_PREVIEW_CHARACTERS = 80;
const OFFSET_CHARACTERS = "+00:00".length - "Z".length;

/** The arrow after a header, and its aria-sort. @param {boolean | undefined} descending */
export const sortMarkOf = (descending) =>
  descending === undefined ? ["", "none"] : descending ? [" ↓", "descending"] : [" ↑", "ascending"];

export class RecordsTable {
  element = Object.assign(document.createElement("div"), {
    className: "records",
    tabIndex: 0,
    role: "table",
    ariaLabel: "Records",
  });
  /** @type {Result | undefined} */ #result;
  /** @type {TableOptions} */ #options = {};
  /** @type {number[]} Column widths in characters. */ #widths = [];
  /** @type {unknown[][]} */ #rows = [];
  /** @type {Order | null} */ #order = null;
  /** The row that the arrow keys have reached. */ #active = 0;

  constructor() {
    this.element.addEventListener("scroll", () => this.#render());
    this.element.addEventListener("keydown", (event) => this.#navigate(event));
    new ResizeObserver(() => this.#render()).observe(this.element);
  }

  /** @param {Result} result @param {TableOptions} [options] */
  show(result, options = {}) {
    this.#options = options;
    if (result === this.#result) return this.#render();
    this.#result = result;
    this.#widths = result.columns.map((column, i) => {
      const widest = result.rows.reduce((most, row) => Math.max(most, cellText(row[i]).length), column.name.length + 2);
      // Numbers are never truncated, because a truncated number would read as a different number.
      return kindOf(column) === "number"
        ? widest
        : Math.min(widest, options.onOpen ? MAX_PREVIEW_CHARACTERS : MAX_COLUMN_CHARACTERS);
    });
    this.element.ariaRowCount = String(result.rows.length + 1);
    this.#sort(result, options.order ?? null);
  }

  /** @param {Result} result @param {Order | null} order */
  #sort({ columns, rows }, order) {
    this.#order = order;
    this.#rows = order && columns[order.at] ? sortedRows(rows, columns[order.at], order.at, order.descending) : rows;
    this.#active = 0;
    this.element.scrollTop = 0;
    this.#render();
  }

  /** @param {unknown} value @param {Column} column */
  #textOf(value, column) {
    return kindOf(column) === "time" ? inZone(cellText(value), this.#options.zone ?? "UTC") : cellText(value);
  }

  /** @param {number} at */
  #open(at) {
    this.#active = at;
    const fields = this.#result?.columns.map((column, i) => ({
      name: column.name,
      text: this.#textOf(this.#rows[at][i], column),
    }));
    this.#options.onOpen?.(fields ?? []);
  }

  /** The arrow keys move through the rows, because Tab would need a press for each. @param {KeyboardEvent} event */
  #navigate(event) {
    if (event.target !== this.element || !this.#options.onOpen) return;
    const page = Math.floor(this.element.clientHeight / ROW_PIXELS) - 1;
    const move = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity, Enter: 0 }[
      event.key
    ];
    if (move === undefined) return;
    event.preventDefault();
    this.#active = Math.max(0, Math.min(this.#rows.length - 1, this.#active + move));
    const top = this.#active * ROW_PIXELS;
    this.element.scrollTop = Math.min(top, Math.max(this.element.scrollTop, top - (page - 1) * ROW_PIXELS));
    this.#render();
    if (event.key === "Enter") this.#open(this.#active);
  }

  /** @param {Result} result @param {Column} column @param {number} at */
  #header(result, column, at) {
    const descending = this.#order?.at === at ? this.#order.descending : undefined;
    const sort = () => {
      const order = { at, descending: descending === undefined ? kindOf(column) === "number" : !descending };
      this.#sort(result, order);
      this.#options.onSort?.(order);
    };
    const [arrow, direction] = sortMarkOf(descending);
    // prettier-ignore
    return html`<div role="columnheader" class=${kindOf(column)} title=${column.type} aria-sort=${direction}><button @click=${sort} .textContent=${column.name + arrow}></button></div>`;
  }

  /**
   * Renders a cell. A row is one line high, so each line break is shown as a symbol.
   * @param {unknown} value @param {Column} column
   */
  #cell(value, column) {
    const text = this.#textOf(value, column);
    return html`<div
      role="cell"
      class=${value === null ? `${kindOf(column)} quiet` : kindOf(column)}
      title=${text}
      .textContent=${text.replace(/\r?\n|\r/g, "↵")}
    ></div>`;
  }

  #render() {
    const result = this.#result;
    if (!result) return;
    const { columns } = result;
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW_PIXELS) - SPARE_ROWS);
    const shown = this.#rows.slice(first, first + Math.ceil(this.element.clientHeight / ROW_PIXELS) + 2 * SPARE_ROWS);
    const widths = this.#widths.map((width, i) => width + 3 + (kindOf(columns[i]) === "time" ? OFFSET_CHARACTERS : 0));
    const grid = `grid-template-columns: ${widths.join("ch ")}ch`;
    const row = (/** @type {unknown[]} */ cells, /** @type {number} */ at) =>
      html`<div
        role="row"
        aria-rowindex=${at + 2}
        aria-current=${at === this.#active}
        .style=${grid}
        @click=${() => !getSelection()?.toString() && this.#open(at)}
      >
        ${cells.map((value, i) => this.#cell(value, columns[i]))}
      </div>`;
    render(
      html`<div role="row" class="head" aria-rowindex="1" .style=${grid}>
          ${columns.map((column, at) => this.#header(result, column, at))}
        </div>
        <div
          role="rowgroup"
          .style=${`height: ${this.#rows.length * ROW_PIXELS}px; padding-top: ${first * ROW_PIXELS}px`}
        >
          ${shown.map((cells, i) => row(cells, first + i))}
        </div>`,
      this.element,
    );
  }
}
