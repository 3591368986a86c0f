import { html, render } from "../lib/lit-html.js";

/**
 * Builds a tooltip as an element, because ECharts would interpret a string as HTML.
 * @param {string} title @param {{color?: string, label: string, value: string}[]} lines
 */
export function tooltip(title, lines) {
  const element = Object.assign(document.createElement("div"), { className: "tooltip" });
  render(
    html`<b>${title}</b
      >${lines.map(({ color, label, value }) => html`<div><i class="swatch" .style=${`background: ${color}`}></i><span>${label}</span>${value}</div>`)}`,
    element,
  );
  return element;
}
