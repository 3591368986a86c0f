// The Proxies, datasets and named queries that can be queried, and the service's clock.
import { callTool, listTools } from "./api.js";
import { lookupsOf } from "./lookups.js";
import { MINUTE } from "./time.js";
/** @import {Dataset, NamedQuery, Proxy, Tool} from "./types.js" */

const BUILT_IN = /^(hd_.*|.*_hd(_.*)?|execute_raw_sql_query|define_query)$/;

/** Records up to this far in the future are attributed to clock skew, and not to a wrong time zone. */
const NEAR_FUTURE = 15 * MINUTE;

/**
 * Returns the Proxy with each flow view listed after the dataset that it reads, and with lookup columns added.
 * @param {Proxy} proxy @param {string[]} [lookups] @returns {Proxy}
 */
function withViews({ datasets = [], views = [], ...proxy }, lookups = []) {
  const functions = [...lookups, ...(proxy.networks ? ["ip_label"] : [])];
  const tables = datasets.flatMap((dataset) => {
    const { name, records, start_time, end_time } = dataset;
    const own = views.filter((view) => view.dataset === name);
    return [dataset, ...own.map((view) => ({ records, start_time, end_time, ...view }))];
  });
  return {
    ...proxy,
    datasets: tables.map((table) => ({ ...table, lookups: lookupsOf(table.columns ?? [], functions) })),
  };
}

export class Catalog {
  /** @type {Proxy[]} */ proxies = [];
  /** @type {Tool[]} */ namedQueries = [];
  allowsCustomSql = false;
  #clockAhead = 0;

  /** @param {{proxy_name?: string, dataset?: string}} only @returns {Promise<Proxy[]>} */
  async #describe(only) {
    const asked = Date.now() / 1000;
    const { proxies, lookups, now } = await callTool("describe_hd", only);
    this.#clockAhead = now - asked;
    return proxies.map((/** @type {Proxy} */ proxy) => withViews(proxy, lookups));
  }

  /** Loads the lists of Proxies and named queries. A Proxy that is known already keeps its datasets until `reload`. */
  async loadNames() {
    const tools = await listTools();
    this.allowsCustomSql = tools.some(({ name }) => name === "execute_hd_query");
    this.namedQueries = tools.filter(({ name }) => !BUILT_IN.test(name));
    const proxies = await this.#describe({});
    this.proxies = proxies.map((proxy) => this.proxy(proxy.name) ?? proxy);
  }

  /**
   * Reloads one Proxy. Also loads the columns of one dataset, because describe_hd omits columns from a large catalogue.
   * @param {string} name @param {string} datasetName
   */
  async reload(name, datasetName) {
    try {
      const [fresh] = await this.#describe({ proxy_name: name });
      const dataset = fresh.datasets?.find((each) => each.name === datasetName);
      if (dataset && !dataset.columns && !dataset.error) {
        const [{ datasets }] = await this.#describe({ proxy_name: name, dataset: dataset.dataset ?? datasetName });
        Object.assign(
          dataset,
          datasets?.find((each) => each.name === datasetName),
        );
      }
      const at = this.proxies.findIndex((proxy) => proxy.name === name);
      this.proxies[at < 0 ? this.proxies.length : at] = fresh;
    } catch {
      // The query that follows fails for the same reason, and reports the error.
    }
  }

  /** Returns the current time by the service's clock, because the browser's clock may be far off. */
  now() {
    return Math.floor(Date.now() / 1000 + this.#clockAhead);
  }

  /** @param {string} name */
  proxy(name) {
    return this.proxies.find((proxy) => proxy.name === name);
  }

  /** @param {string} proxy @param {string} name */
  dataset(proxy, name) {
    return this.proxy(proxy)?.datasets?.find((dataset) => dataset.name === name);
  }

  /** @param {string} proxy @param {string} name of a dataset */
  flowViewOf(proxy, name) {
    return this.proxy(proxy)?.datasets?.find(({ dataset }) => dataset === name);
  }

  /**
   * Whether the dataset has records dated in the future. For HD, end_time is ignored, because it is the end of a whole
   * batch and not the time of a record.
   * @param {string} proxy @param {Dataset} dataset
   */
  isAheadOfClock(proxy, { start_time: start = 0, end_time: end = 0 }) {
    return start > this.now() || (this.proxy(proxy)?.type !== "hd" && end > this.now() + NEAR_FUTURE);
  }

  /**
   * Returns the Proxy and dataset to show first. It prefers a dataset that has records and a time column, and among
   * those a flow view.
   * @param {string} [only] the name of the only Proxy to consider
   */
  initialSource(only) {
    const candidates = this.proxies.filter(({ name }) => (only ?? name) === name);
    const timed = (/** @type {Proxy} */ { datasets = [] }) =>
      datasets.filter((each) => each.time_column && each.records);
    const proxy =
      candidates.find((each) => timed(each).length > 0) ??
      candidates.find((each) => each.datasets?.length) ??
      candidates[0];
    const dataset = proxy && (timed(proxy).find((each) => each.dataset) ?? timed(proxy)[0] ?? proxy.datasets?.[0]);
    return { proxy: only ?? proxy?.name ?? "", dataset };
  }

  /** @param {string} name */
  namedQuery(name) {
    return this.namedQueries.find((tool) => tool.name === name);
  }

  /**
   * Whether the named query's `dataset` argument selects the flows to read. The description is compared, because a
   * query may also declare an unrelated parameter of that name.
   * @param {string} name
   */
  readsFlows(name) {
    return this.namedQuery(name)?.inputSchema.properties.dataset?.description === "A dataset of flows.";
  }

  /** @param {NamedQuery} query @param {string} dataset @returns {NamedQuery} */
  appliedTo({ name, values }, dataset) {
    return { name, values: this.readsFlows(name) ? { ...values, dataset } : values };
  }
}
