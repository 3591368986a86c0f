// The page's model: the state, and what has come of running it.
import { callTool, Failure } from "./api.js";
import { kindOf } from "./columns.js";
import { runQuery, runWithoutTransfer, forgetFetch } from "./fetches.js";
import { filterFor } from "./filters.js";
import { bucketsOf, topValuesRequest, requestOf, toolCallOf } from "./requests.js";
import { plotOf } from "./series.js";
import { columnOf } from "./sql.js";
import { initialQueryState, writeUrl } from "./state.js";
import { spanOf } from "./time.js";
/** @import {Catalog} from "./catalog.js" */
/** @import {QueryRequest} from "./fetches.js" */
/** @import {Buckets, Plot, Series} from "./series.js" */
/** @import {Progress, QueryListener, Result, Scan, Span, State} from "./types.js" */

/** @typedef {{state: State, span: Span, request?: QueryRequest, result: Result, reused: boolean, buckets?: Buckets, plot?: Plot | string}} Answer */

/** @param {unknown} error */
export const failureOf = (error) =>
  error instanceof Failure ? error : new Failure("UPSTREAM", `The service cannot be reached (${error}). Run it again.`);

const STARTING = { phase: "starting", records: 0, estimated_records: null };

export class App {
  /** @type {Answer | undefined} */ answer;
  /** @type {Failure | undefined} */ failure;
  /** @type {Progress | undefined} While a query runs. */ progress;
  /** @type {{scan: Scan, reply(proceed: boolean): void} | undefined} */ scanPrompt;
  /** @type {string[]} */ suggestions = [];
  /** What is running, or last ran. */ sql = "";
  /** @type {string | undefined} Own SQL that has been typed, and not yet run. */ draft;
  #running = new AbortController();

  /** @param {Catalog} catalog @param {() => void} render */
  constructor(catalog, render) {
    this.catalog = catalog;
    this.render = render;
    /** The latest time that a range reaches. It stands still between runs, so that changes can reuse the fetch. */
    this.anchor = catalog.now();
    this.state = this.#complete({});
  }

  get dataset() {
    return this.catalog.dataset(this.state.proxy, this.state.dataset);
  }

  get span() {
    return spanOf(this.state.range, this.anchor);
  }

  /** @param {Partial<State>} parts @returns {State} */
  #complete(parts) {
    const { catalog } = this;
    const { proxy, dataset } = catalog.initialSource(parts.proxy);
    const [first] = catalog.takesSql ? [] : catalog.namedQueries;
    const query = initialQueryState(proxy, catalog.dataset(proxy, parts.dataset ?? "") ?? dataset, catalog.now());
    return { ...query, named: first ? { name: first.name, values: {} } : null, refresh: 0, theme: "", ...parts };
  }

  /** Starts afresh from a link or another dataset. @param {Partial<State>} parts @param {boolean} replace the entry in the history */
  async open(parts, replace) {
    const { proxy, dataset } = this.#complete(parts);
    const signal = this.#begin();
    await this.catalog.reload(proxy, dataset);
    if (signal.aborted) return;
    this.state = this.#complete(parts);
    this.draft = undefined;
    writeUrl(this.state, replace);
    await this.#run();
  }

  /** For what changes no query. @param {Partial<State>} changes */
  adjust(changes) {
    this.state = { ...this.state, ...changes };
    writeUrl(this.state, false);
    this.render();
  }

  /** Whatever runs a query runs the SQL that is in view. @param {Partial<State>} changes */
  update(changes) {
    const typed = this.draft === undefined ? {} : { sql: this.draft };
    this.draft = undefined;
    this.adjust({ ...typed, ...changes });
    this.#run();
  }

  /** Fetches again, up to the present. @param {() => Partial<State>} [changes] worked out from a fresh catalogue */
  async refresh(changes = () => ({})) {
    const signal = this.#begin();
    await this.catalog.reload(this.state.proxy, this.state.dataset);
    if (signal.aborted) return;
    this.anchor = this.catalog.now();
    forgetFetch();
    this.update(changes());
  }

  /** Stops what was running. */
  #begin() {
    this.#running.abort();
    this.#running = new AbortController();
    Object.assign(this, { failure: undefined, scanPrompt: undefined, progress: STARTING });
    this.render();
    return this.#running.signal;
  }

  cancel() {
    this.#running.abort();
    this.#finish(undefined, new Failure("CANCELLED", "The query was cancelled."));
  }

  /** @param {Answer | undefined} answer @param {Failure} [failure] */
  #finish(answer, failure) {
    Object.assign(this, { answer, failure, progress: undefined, scanPrompt: undefined });
    this.render();
  }

  async #run() {
    const { state, catalog } = this;
    if ("end" in state.range && (state.range.end ?? 0) > this.anchor) this.anchor = catalog.now();
    const { span } = this;
    this.sql = "";
    const signal = this.#begin();
    try {
      const { request, result, reused } = await this.#runQuery(state, span, signal);
      const buckets = bucketsOf(state, catalog, span);
      const plot = buckets && state.view === "records" ? undefined : plotOf(result, buckets);
      if (!signal.aborted) this.#finish({ state, span, request, result, reused, buckets, plot });
    } catch (error) {
      if (!signal.aborted) this.#finish(undefined, failureOf(error));
    }
  }

  /** @param {State} state @param {Span} span @param {AbortSignal} signal @returns {Promise<{request?: QueryRequest, result: Result, reused: boolean}>} */
  async #runQuery(state, span, signal) {
    if (state.named) {
      const call = toolCallOf(state, this.catalog, span);
      return { result: await callTool(call.name, call.arguments, signal), reused: false };
    }
    const query = requestOf(state, this.catalog, span);
    this.sql = query.sql;
    this.render();
    const answered = await runQuery(query, this.#listenerFor(signal));
    if (!signal.aborted) this.sql = answered.sql;
    return { ...answered, request: query };
  }

  /** @param {AbortSignal} signal @returns {QueryListener} */
  #listenerFor(signal) {
    const onProgress = (/** @type {Progress} */ progress) => {
      if (signal.aborted) return;
      this.progress = progress;
      this.render();
    };
    return { signal, onProgress, onFullScan: (scan) => this.#confirmFullScan(scan) };
  }

  /** Has the service write every row as CSV. Gives the file's URL, or nothing if it was cancelled. @param {QueryRequest} request */
  async exportRows(request) {
    const signal = this.#begin();
    try {
      const { result } = await runQuery({ ...request, format: "csv" }, this.#listenerFor(signal));
      return `api${result.url}`;
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      if (!signal.aborted) this.#finish(this.answer);
    }
  }

  /** @param {Scan} scan @returns {Promise<boolean>} */
  async #confirmFullScan(scan) {
    const proceed = await new Promise((reply) => {
      this.scanPrompt = { scan, reply };
      this.render();
    });
    this.scanPrompt = undefined;
    this.render();
    return proceed;
  }

  /** Whether a click on it can narrow the query. @param {Series} series */
  canFilterBy({ keys }) {
    return Boolean(this.answer?.buckets && keys?.length && !this.progress);
  }

  /** @param {Series} series @param {number} [only] the one dimension to filter by */
  filterBy(series, only) {
    const { dataset, state } = this;
    if (!dataset || !this.canFilterBy(series)) return;
    const added = state.dimensions.flatMap(({ column }, i) => {
      const described = columnOf(dataset, column);
      return described && (only ?? i) === i ? [filterFor(described, series.keys?.[i])] : [];
    });
    const isNew = (/** @type {unknown} */ filter) =>
      !state.filters.some((old) => JSON.stringify(old) === JSON.stringify(filter));
    this.update({ filters: [...state.filters, ...added.filter(isNew)] });
  }

  /** Values for one filter row. A suggestion is not worth a transfer of records. @param {number} row */
  async suggest(row) {
    const column = this.dataset && columnOf(this.dataset, this.state.filters[row].column);
    const suggestions = (this.suggestions = /** @type {string[]} */ ([]));
    if (!column) return;
    const others = { ...this.state, filters: this.state.filters.filter((_, i) => i !== row) };
    const listener = { signal: AbortSignal.timeout(10_000), onProgress() {}, onFullScan: async () => false };
    try {
      for (const prefix of kindOf(column) === "address" ? [undefined, 24] : [undefined]) {
        const found = await runWithoutTransfer(
          topValuesRequest(others, this.catalog, this.span, { column: column.name, prefix }),
          listener,
        );
        suggestions.push(...(found?.rows ?? []).flatMap(([value]) => (value === null ? [] : [String(value)])));
      }
    } catch {
      // The row works without them.
    }
    this.render();
  }
}
