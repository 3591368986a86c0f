// Form controls that always show the current state, whatever the user last entered in them.
import { live } from "../lib/directives/live.js";
import { html } from "../lib/lit-html.js";

/** @param {Event} event */
export const valueOf = (event) => /** @type {HTMLInputElement} */ (event.target).value;

/**
 * @template T
 * @param {string} label
 * @param {(readonly [T, string])[]} options
 * @param {T} chosen
 * @param {(value: T) => void} onChange
 */
export function select(label, options, chosen, onChange) {
  // A link may name a value that has since been removed. That value is added as an option, because the browser would
  // otherwise show the first option as selected.
  const all = options.some(([value]) => value === chosen)
    ? options
    : [...options, /** @type {const} */ ([chosen, String(chosen)])];
  return html`<select
    aria-label=${label}
    title=${label}
    @change=${(/** @type {Event} */ event) => onChange(all[Number(valueOf(event))][0])}
  >
    ${all.map(([value, text], i) => html`<option value=${i} .selected=${live(value === chosen)}>${text}</option>`)}
  </select>`;
}

/** @param {{name: string}[]} things @returns {[string, string][]} */
export const byName = (things) => things.map(({ name }) => [name, name]);

/** @param {string} symbol @param {string} label @param {() => void} onClick @param {boolean} [disabled] */
export const iconButton = (symbol, label, onClick, disabled = false) =>
  html`<button class="icon" aria-label=${label} title=${label} ?disabled=${disabled} @click=${onClick}>
    ${symbol}
  </button>`;

/** @template T @param {T[]} items @param {number} at @param {T[]} replacements */
export const spliced = (items, at, ...replacements) => [...items.slice(0, at), ...replacements, ...items.slice(at + 1)];
