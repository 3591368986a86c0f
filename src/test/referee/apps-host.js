// An MCP Apps host, built on the official bridge, that runs in Chromium. extensions.test.js bundles it.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

/** The Content Security Policy that the specification sets for an App that requests no permissions. */
const POLICY =
  "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; connect-src 'none'";

globalThis.showApp = async ({ html, args, result, hostContext }) => {
  const { document } = globalThis;
  const frame = document.body.appendChild(document.createElement("iframe"));
  Object.assign(frame, { sandbox: "allow-scripts", style: "width: 720px; height: 60px; border: 0" });
  const capabilities = { openLinks: {}, updateModelContext: { text: {}, structuredContent: {} } };
  const bridge = new AppBridge(null, { name: "referee", version: "1" }, capabilities, { hostContext });
  const received = [];
  Object.assign(globalThis, { bridge, received });
  bridge.onupdatemodelcontext = bridge.onopenlink = async (params) => {
    received.push(params);
    return {};
  };
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html.replace("<head>", `<head><meta http-equiv="Content-Security-Policy" content="${POLICY}">`);
  await initialized;
  await bridge.sendToolInput({ arguments: args });
  await bridge.sendToolResult(result);
};
