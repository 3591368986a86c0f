import { failureOf } from "../api.js";
import { grouped, withSiPrefix } from "../format.js";
import { html, render } from "../lib/lit-html.js";
/** @import {App} from "../app.js" */

const newDialog = () => document.body.appendChild(document.createElement("dialog"));
const information = newDialog();
const scanDialog = newDialog();

/** @param {string} title @param {unknown} body */
export function inform(title, body) {
  information.ariaLabel = title;
  render(
    html`<h2>${title}</h2>
      <div class="body" tabindex="0">${body}</div>
      <div class="buttons"><button autofocus @click=${() => information.close()}>Close</button></div>`,
    information,
  );
  information.showModal();
}

/** @param {{name: string, text: string}[]} fields */
export const showRecord = (fields) =>
  inform(
    "Record",
    html`<dl class="record">
      ${fields.map(
        ({ name, text }) =>
          html`<dt class="quiet">${name}</dt>
            <dd .textContent=${text}></dd>`,
      )}
    </dl>`,
  );

/** An event handler that shows the action's failure in a dialog. @param {() => unknown} action */
export const reporting = (action) => async () => {
  try {
    await action();
  } catch (error) {
    inform("That did not work", html`<p class="problem">${failureOf(error).message}</p>`);
  }
};

/**
 * Keeps the full-scan dialog open while there is a prompt. Pressing Escape declines the scan.
 * @param {App["scanPrompt"]} prompt
 */
export function showScanPrompt(prompt) {
  if (!prompt) return scanDialog.close();
  const { records, bytes, batches } = prompt.scan;
  scanDialog.ariaLabel = "Scan everything?";
  scanDialog.oncancel = () => prompt.reply(false);
  render(
    html`<h2>Scan everything?</h2>
      <p>
        With no start time, this reads about <b>${grouped(records)} records</b> (${withSiPrefix(bytes, "B")}) in
        ${grouped(batches)} batches. Nothing has been fetched yet.
      </p>
      <div class="buttons">
        <button autofocus @click=${() => prompt.reply(false)}>Do not scan</button
        ><button class="primary" @click=${() => prompt.reply(true)}>Scan everything</button>
      </div>`,
    scanDialog,
  );
  if (!scanDialog.open) scanDialog.showModal();
}
