// What there is to query, and the service's clock.
import { callTool, listTools } from "./api.js";
/** @import {Proxy, Tool} from "./types.js" */

const BUILT_IN = /^(hd_.*|.*_hd(_.*)?|execute_raw_sql_query|define_query)$/;

export class Catalog {
  /** @param {{proxies: Proxy[], now: number}} described @param {Tool[]} tools */
  constructor({ proxies, now }, tools) {
    this.proxies = proxies;
    this.takesSql = tools.some(({ name }) => name === "execute_hd_query");
    this.namedQueries = tools.filter(({ name }) => !BUILT_IN.test(name));
    this.clockAhead = now - Date.now() / 1000;
  }

  static async load() {
    const tools = await listTools();
    return new Catalog(await callTool("describe_hd", {}), tools);
  }

  /** By the service's clock, which the browser's may be far from. */
  now() {
    return Math.floor(Date.now() / 1000 + this.clockAhead);
  }

  /** @param {string} name */
  proxy(name) {
    return this.proxies.find((proxy) => proxy.name === name);
  }

  /** @param {string} proxy @param {string} name */
  dataset(proxy, name) {
    return this.proxy(proxy)?.datasets?.find((dataset) => dataset.name === name);
  }

  /** The best one to open on: with records, and with a time. @param {string} [only] a Proxy's name */
  initialSource(only) {
    const all = this.proxies
      .filter(({ name }) => (only ?? name) === name)
      .flatMap(({ name, datasets }) => (datasets ?? []).map((dataset) => ({ proxy: name, dataset })));
    return (
      all.find(({ dataset }) => dataset.time_column && dataset.records) ??
      all[0] ?? { proxy: only ?? this.proxies[0]?.name ?? "", dataset: undefined }
    );
  }

  /** One Proxy as it is now, and the columns of one dataset, which a large catalogue comes without. @param {string} name @param {string} datasetName */
  async reload(name, datasetName) {
    try {
      const [fresh] = (await callTool("describe_hd", { proxy_name: name })).proxies;
      this.proxies = this.proxies.map((proxy) => (proxy.name === name ? fresh : proxy));
      const dataset = this.dataset(name, datasetName);
      if (dataset && !dataset.columns && !dataset.error) {
        Object.assign(
          dataset,
          (await callTool("describe_hd", { proxy_name: name, dataset: datasetName })).proxies[0].datasets?.[0],
        );
      }
    } catch {
      // The query that follows meets the same trouble, and reports it.
    }
  }
}
