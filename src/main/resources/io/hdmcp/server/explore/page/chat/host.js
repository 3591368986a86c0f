// The MCP Apps protocol: JSON-RPC with the host, over postMessage.

const PROTOCOL_VERSION = "2026-01-26";

/** @type {Map<number, {resolve(result: any): void, reject(error: Error): void}>} */
const pending = new Map();
let lastId = 0;

/** @param {object} message */
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

/** @param {string} method @param {object} params */
export const notify = (method, params) => send({ method, params });

/** @param {string} method @param {object} params @returns {Promise<any>} */
export function request(method, params) {
  return new Promise((resolve, reject) => {
    pending.set(++lastId, { resolve, reject });
    send({ id: lastId, method, params });
  });
}

/**
 * Performs the handshake, and returns the host's capabilities.
 * @param {Record<string, (params: any) => void>} handlers of the host's notifications, by method
 */
export async function connect(handlers) {
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params, result, error } = data;
    if (method === undefined) {
      if (error) pending.get(id)?.reject(new Error(error.message));
      else pending.get(id)?.resolve(result);
      pending.delete(id);
    } else if (id === undefined) {
      if (Object.hasOwn(handlers, method)) handlers[method](params ?? {});
    } else if (method === "ping" || method === "ui/resource-teardown") {
      send({ id, result: {} });
    } else {
      send({ id, error: { code: -32601, message: `The chart does not support ${method}.` } });
    }
  });
  const { hostContext, hostCapabilities } = await request("ui/initialize", {
    protocolVersion: PROTOCOL_VERSION,
    appInfo: { name: "hd-mcp chart", version: "1" },
    appCapabilities: {},
  });
  handlers["ui/notifications/host-context-changed"](hostContext ?? {});
  notify("ui/notifications/initialized", {});
  return hostCapabilities ?? {};
}
