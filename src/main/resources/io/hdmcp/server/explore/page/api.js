// Calls the service through Data Explore's own port. URLs are relative, so that any path prefix works.
import { rewordForPage } from "./wording.js";
/** @import {Result, Tool, QueryListener} from "./types.js" */

export class Failure extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(rewordForPage(message));
    this.code = code;
  }
}

/**
 * Converts an error to a Failure. Any other kind of error is assumed to come from a failed or interrupted request.
 * @param {unknown} error
 */
export function failureOf(error) {
  if (error instanceof Failure) return error;
  console.warn(error);
  return new Failure("UPSTREAM", "The service cannot be reached. Check your connection, and choose Refresh.");
}

/** @param {string} text such as "REFUSED: Why." @param {string} otherwise the message for text of another form */
function failureIn(text, otherwise = text) {
  const [, code, message] = /^([A-Z_]+): (.*)/s.exec(text) ?? [];
  return code ? new Failure(code, message) : new Failure("UPSTREAM", otherwise);
}

/**
 * Returns the Failure for an HTTP error response, which may be a reverse proxy's own error page.
 * @param {Response} response
 */
async function refusalIn(response) {
  const type = response.headers.get("Content-Type") ?? "";
  const advice = [401, 403].includes(response.status)
    ? "Reload the page to sign in again."
    : "Choose Refresh to try again.";
  const general = `The server answered with status ${response.status}. ${advice}`;
  if (type.includes("json")) {
    const refusal = await response.json();
    return new Failure(refusal.code ?? "UPSTREAM", refusal.message ?? refusal.error?.message ?? general);
  }
  const text = await response.text();
  return failureIn(text, (type.includes("plain") && text.slice(0, 300)) || general);
}

/** @param {string} path @param {unknown} body @param {AbortSignal} [signal] */
async function post(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(`api/${path}`, { method: "POST", headers, body: JSON.stringify(body), signal });
  if (!response.ok) throw await refusalIn(response);
  return response;
}

/** @param {string} method @param {object} params @param {AbortSignal} [signal] */
async function request(method, params, signal) {
  const { result, error } = await (await post("mcp", { jsonrpc: "2.0", id: 1, method, params }, signal)).json();
  if (error) throw new Failure("REFUSED", error.message);
  return result;
}

/** @returns {Promise<Tool[]>} */
export const listTools = async () => (await request("tools/list", {})).tools;

/** @param {string} name @param {object} args @param {AbortSignal} [signal] */
export async function callTool(name, args, signal) {
  const result = await request("tools/call", { name, arguments: args }, signal);
  if (result.isError) throw failureIn(result.content[0].text);
  return result.structuredContent;
}

/** @param {Response} response */
async function* eventsOf(response) {
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const blocks = (rest + read.value).split("\n\n");
    rest = blocks.pop() ?? "";
    for (const block of blocks) {
      const [, name, data] = /^event: (\w+)\ndata: (.*)/s.exec(block) ?? [];
      if (name) yield { name, data: JSON.parse(data) };
    }
  }
}

/**
 * Runs a query and collects its event stream. Throws unless the stream ends with `done`, so that a partial result is
 * never shown as complete.
 * @param {object} args @param {QueryListener} listener @returns {Promise<Result>}
 */
export async function stream(args, { onProgress, onFullScan, signal }) {
  let columns = [];
  const batches = [];
  for await (const { name, data } of eventsOf(await post("v1/query", args, signal))) {
    if (name === "progress") onProgress(data);
    else if (name === "columns") columns = data.columns;
    else if (name === "rows") batches.push(data.rows);
    else if (name === "done") return { ...data, columns, rows: batches.flat() };
    else if (name === "error") throw new Failure(data.code, data.message);
    else if (name === "full_scan") {
      // A failure to send the reply is ignored, because the stream then ends with an error of its own.
      onFullScan(data).then((proceed) => post(`v1/query/${data.query_id}/answer`, { proceed }, signal).catch(() => {}));
    }
  }
  throw new Failure("INCOMPLETE", "The connection ended before the result did. Choose Refresh.");
}
