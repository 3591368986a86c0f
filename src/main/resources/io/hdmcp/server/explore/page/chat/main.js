// The MCP App behind chart_hd_query. ChartAppPage.java joins it and its imports into one script.
import { connect, notify, request } from "./host.js";
import { html, render } from "../lib/lit-html.js";
import { ChartModel } from "./model.js";
import { chartView } from "./view.js";

/** @type {{chart?: string, title?: string}} */ let toolArguments = {};
/** @type {ChartModel | undefined} */ let model;
/** What is shown while there is no model. */ let message = "The query is running…";
/** @type {{openLinks?: object}} */ let hostCapabilities = {};
let dark = matchMedia("(prefers-color-scheme: dark)").matches;

function draw() {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  const url = model?.result.explore_url;
  const openExplore = url && hostCapabilities.openLinks ? () => ask("ui/open-link", { url }) : undefined;
  render(
    model
      ? chartView(model, { title: toolArguments.title ?? "", dark, change, openExplore })
      : html`<p role="status">${message}</p>`,
    document.body,
  );
}

/**
 * Sends a request and ignores a refusal, because the chart works even if the host declines.
 * @param {string} method @param {object} params
 */
const ask = (method, params) => void request(method, params).catch(() => {});

/** @param {() => void} action */
function change(action) {
  action();
  draw();
  if (model) ask("ui/update-model-context", model.toModelContext());
}

/** @param {any} result */
function showResult(result) {
  const isAnswer = !result.isError && result.structuredContent;
  const view = toolArguments.chart?.toLowerCase();
  model = isAnswer ? new ChartModel(result, view) : undefined;
  message = result.isError ? result.content?.[0]?.text : "The host did not pass the result on.";
  draw();
  // The assistant is told if the requested chart was not drawn, so that it does not describe a chart that is not there.
  if (model && (model.problem || model.view !== (view ?? model.view)))
    ask("ui/update-model-context", model.toModelContext());
}

/**
 * Applies the host's theme and styles. The host sends only the fields that have changed.
 * @param {{theme?: string, styles?: {variables?: Record<string, string>}}} context
 */
function applyHostContext({ theme, styles }) {
  if (theme) dark = theme === "dark";
  for (const [name, value] of Object.entries(styles?.variables ?? {}))
    document.documentElement.style.setProperty(name, value ?? null);
  draw();
}

connect({
  "ui/notifications/tool-input": (input) => (toolArguments = input.arguments ?? {}),
  "ui/notifications/tool-result": showResult,
  "ui/notifications/tool-cancelled"() {
    message = "The query was cancelled.";
    draw();
  },
  "ui/notifications/host-context-changed": applyHostContext,
}).then((capabilities) => {
  hostCapabilities = capabilities;
  new ResizeObserver(() => notify("ui/notifications/size-changed", { height: document.body.offsetHeight })).observe(
    document.body,
  );
});
