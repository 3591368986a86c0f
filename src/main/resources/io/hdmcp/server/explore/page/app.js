// The page's model: its state, and the progress, result or failure of the current query.
import { answerTo } from "./answer.js";
import { Failure, failureOf } from "./api.js";
import { columnOf, kindOf } from "./columns.js";
import { draftOf, saveDraft } from "./draft.js";
import { narrowedTo } from "./drill-down.js";
import { runQuery, runWithoutTransfer, forgetFetch } from "./fetches.js";
import { openingRange } from "./opening-range.js";
import { usesQueryBuilder, requestOf, topValuesRequest } from "./requests.js";
import { completeState, writeUrl } from "./state.js";
import { spanOf } from "./time.js";
/** @import {Answer} from "./answer.js" */
/** @import {Catalog} from "./catalog.js" */
/** @import {Series} from "./series.js" */
/** @import {Progress, QueryListener, Scan, State} from "./types.js" */

const STARTING = { phase: "starting", records: 0, estimated_records: null };

export class App {
  /** @type {Answer | undefined} */ answer;
  /** @type {Failure | undefined} */ failure;
  /** @type {Progress | undefined} Set while a query runs. */ progress;
  /** @type {{scan: Scan, reply(proceed: boolean): void} | undefined} */ scanPrompt;
  /** @type {string[]} */ suggestions = [];
  /** The SQL that is running, or that ran last. */ sql = "";
  /** @type {string | undefined} Custom SQL that has been typed but not yet run. */ draft;
  #running = new AbortController();

  /** @param {Catalog} catalog @param {() => void} render */
  constructor(catalog, render) {
    this.catalog = catalog;
    this.render = render;
    /** The time that ranges treat as now. It stays fixed between refreshes, so that queries can reuse the fetch. */
    this.anchor = catalog.now();
    this.state = completeState({}, catalog);
  }

  get dataset() {
    return this.catalog.dataset(this.state.proxy, this.state.dataset);
  }

  get span() {
    return spanOf(this.state.range, this.anchor);
  }

  /** The state with the SQL that is in the editor, even if that has not run. @returns {State} */
  get typedState() {
    return this.draft === undefined ? this.state : { ...this.state, sql: this.draft, order: null };
  }

  /**
   * Replaces the whole state, for a link or another dataset. If `parts` has no range, the range is chosen to show the
   * newest records.
   * @param {Partial<State>} parts
   * @param {{replacesEntry?: boolean, keepsFetch?: boolean}} [options] `replacesEntry` adds no entry to the history
   */
  async open(parts, { replacesEntry = false, keepsFetch = false } = {}) {
    const { catalog } = this;
    const listener = this.#begin();
    const { proxy, dataset } = completeState(parts, catalog);
    await catalog.reload(proxy, dataset);
    const state = completeState(parts, catalog);
    state.range = parts.range ?? (await openingRange(catalog, proxy, catalog.dataset(proxy, state.dataset), listener));
    if (listener.signal.aborted) return;
    if (!keepsFetch) this.#catchUp();
    this.state = state;
    this.draft = draftOf(state.sql);
    writeUrl(state, replacesEntry);
    await this.#run();
  }

  /**
   * Switches to another Proxy or dataset. Custom SQL or a named query is kept, but the query builder is reset.
   * @param {string} proxy @param {string} [dataset]
   */
  openSource(proxy, dataset = this.catalog.initialSource(proxy).dataset?.name) {
    const { sql, windowBy, named, view, refresh, zone, theme } = this.typedState;
    const question = { sql, windowBy, view, named: named && this.catalog.appliedTo(named, dataset ?? "") };
    this.open({
      proxy,
      ...(dataset && { dataset }),
      refresh,
      zone,
      theme,
      ...(!usesQueryBuilder(this.state) && question),
    });
  }

  showNewest() {
    this.open({ ...this.typedState, range: undefined });
  }

  /** Changes the state without running a query. @param {Partial<State>} changes */
  adjust(changes) {
    this.state = { ...this.state, ...changes };
    writeUrl(this.state, false);
    this.render();
  }

  /**
   * Changes the state and runs the query. Any SQL typed in the editor is applied first, so the SQL shown is what runs.
   * @param {Partial<State>} changes
   */
  update(changes) {
    this.state = this.typedState;
    // If `changes` replaces the SQL, the draft stays saved, so that the browser's Back button can restore it.
    if (!("sql" in changes)) saveDraft(null, undefined);
    this.draft = undefined;
    this.adjust(changes);
    this.#run();
  }

  /** @param {string} text in the editor */
  edit(text) {
    this.draft = text === this.state.sql ? undefined : text;
    saveDraft(this.state.sql, this.draft);
    this.render();
  }

  /** Fetches again, up to the present. @param {Partial<State>} [changes] */
  async refresh(changes = {}) {
    const { signal } = this.#begin();
    await this.catalog.reload(this.state.proxy, this.state.dataset);
    if (signal.aborted) return;
    this.#catchUp();
    this.update(changes);
  }

  #catchUp() {
    this.anchor = this.catalog.now();
    forgetFetch();
  }

  /** Aborts the running query, and returns the listener for the next one. @returns {QueryListener} */
  #begin() {
    this.#running.abort();
    this.#running = new AbortController();
    const { signal } = this.#running;
    Object.assign(this, { failure: undefined, scanPrompt: undefined, progress: STARTING });
    this.render();
    const onProgress = (/** @type {Progress} */ progress) => {
      if (signal.aborted) return;
      this.progress = progress;
      this.render();
    };
    return { signal, onProgress, onFullScan: (scan) => this.#confirmFullScan(scan) };
  }

  cancel() {
    this.#running.abort();
    this.#finish(undefined, new Failure("CANCELLED", "The query was cancelled."));
  }

  /** @param {Answer | undefined} answer @param {Failure} [failure] */
  #finish(answer, failure) {
    Object.assign(this, { answer, failure, sql: answer?.sql ?? this.sql, progress: undefined, scanPrompt: undefined });
    this.render();
  }

  async #run() {
    const { state, catalog } = this;
    if ("end" in state.range && (state.range.end ?? 0) > this.anchor) this.anchor = catalog.now();
    const { span } = this;
    this.sql = "";
    const listener = this.#begin();
    try {
      const request = requestOf(state, catalog, span);
      this.sql = request.sql;
      this.render();
      const answer = await answerTo(state, catalog, span, request, listener);
      if (!listener.signal.aborted) this.#finish(answer);
    } catch (error) {
      if (!listener.signal.aborted) this.#finish(undefined, failureOf(error));
    }
  }

  /**
   * Asks the service to export every row as CSV. Returns the file's URL, or undefined if the export was cancelled.
   * @param {Answer} answer
   */
  async exportRows(answer) {
    const listener = this.#begin();
    try {
      const request = requestOf({ ...answer.state, order: this.state.order }, this.catalog, answer.span);
      const { result } = await runQuery({ ...request, format: "csv" }, listener);
      return `api${result.url}`;
    } catch (error) {
      if (!listener.signal.aborted) throw error;
    } finally {
      if (!listener.signal.aborted) this.#finish(answer);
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

  /**
   * Narrows the query builder's query to one of its series.
   * @param {Series} series @param {number} [only] the one dimension to filter by
   */
  drillInto(series, only) {
    const { dataset, state, answer } = this;
    if (!dataset || !answer?.buckets || typeof answer.plot !== "object" || series.keys.length === 0 || this.progress)
      return;
    this.update(narrowedTo(state, dataset, answer.plot, series, only));
  }

  /** Loads suggested values for one filter row, but only if that needs no transfer of records. @param {number} row */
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
      // Suggestions are optional, so a failure is ignored.
    }
    this.render();
  }
}
