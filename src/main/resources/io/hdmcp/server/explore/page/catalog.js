// What there is to query, and the service's clock.
import { callTool, listTools } from "./api.js";
import { lookupsOf } from "./lookups.js";
import { MINUTE } from "./time.js";
/** @import {Dataset, NamedQuery, Proxy, Tool} from "./types.js" */

const BUILT_IN = /^(hd_.*|.*_hd(_.*)?|execute_raw_sql_query|define_query)$/;

/** Records this little ahead come from a clock that is slightly off, and not from a wrong time zone. */
const NEAR_FUTURE = 15 * MINUTE;

/** Puts each flow view among the datasets, after its own, and adds the lookups. @param {Proxy} proxy @param {string[]} [lookups] @returns {Proxy} */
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
  takesSql = false;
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
    this.takesSql = tools.some(({ name }) => name === "execute_hd_query");
    this.namedQueries = tools.filter(({ name }) => !BUILT_IN.test(name));
    const proxies = await this.#describe({});
    this.proxies = proxies.map((proxy) => this.proxy(proxy.name) ?? proxy);
  }

  /** One Proxy as it is now, and the columns of one dataset, which a large catalogue comes without. @param {string} name @param {string} datasetName */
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
      // The query that follows meets the same trouble, and reports it.
    }
  }

  /** By the service's clock, which the browser's may be far from. */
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

  /** Whether it has records in the future. HD's end_time does not show that, because it is the end of a whole batch. @param {string} proxy @param {Dataset} dataset */
  isAheadOfClock(proxy, { start_time: start = 0, end_time: end = 0 }) {
    return start > this.now() || (this.proxy(proxy)?.type !== "hd" && end > this.now() + NEAR_FUTURE);
  }

  /** The best one to open on: with records and a time, and a flow view if that Proxy has one. @param {string} [only] a Proxy's name */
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

  /** Whether it takes the flows to read as its argument `dataset`, which could also be a parameter of its own. @param {string} name */
  readsFlows(name) {
    return this.namedQuery(name)?.inputSchema.properties.dataset?.description === "A dataset of flows.";
  }

  /** @param {NamedQuery} query @param {string} dataset @returns {NamedQuery} */
  appliedTo({ name, values }, dataset) {
    return { name, values: this.readsFlows(name) ? { ...values, dataset } : values };
  }
}
