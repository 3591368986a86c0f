// The MCP Apps and tasks extensions of the built jar, with their official host bridge and client.
// With SCREENSHOTS set to a folder, each chart is saved there in both themes.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { getToolUiResourceUri, RESOURCE_MIME_TYPE } from "@modelcontextprotocol/ext-apps/app-bridge";
import { createTaskSessionFromClient, resultFromTaskOutcome } from "@modelcontextprotocol/ext-tasks/client";
import { buildSync } from "esbuild";
import { browser } from "./browser.js";
import { eventually, inProject, launcher, start } from "./servers.js";

const MARKUP = "<img src=x onerror=alert(1)>";
const WINDOW = { start_time: 1767225600, end_time: 1767226200 };

// The timeout is so short that every call becomes a task, if the client supports tasks.
const url = await start(launcher, ["serve", "--explore", "--data", inProject("src/test/resources/flows.csv")], {
  HD_MCP_QUERY_TIMEOUT: "1ms",
});

const protocolVersion = "2026-07-28";
const clientInfo = { name: "referee", version: "1" };
const clientCapabilities = {
  extensions: {
    "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] },
    "io.modelcontextprotocol/tasks": {},
  },
};
const client = new Client(clientInfo, {
  capabilities: clientCapabilities,
  versionNegotiation: { mode: { pin: protocolVersion } },
});
await client.connect(new StreamableHTTPClientTransport(url));

const methodsSent = [];

/** Sends a request over HTTP. The tasks client does not implement the 2026-07-28 transport itself. */
async function rawDispatch(request) {
  methodsSent.push(request.method);
  const headers = {
    "Content-Type": "application/json",
    "MCP-Protocol-Version": protocolVersion,
    "Mcp-Method": request.method,
    "Mcp-Name": request.params.name ?? request.params.taskId,
  };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, ...request });
  const { result, error } = await (await fetch(url, { method: "POST", headers, body })).json();
  return error ? { kind: "error", error } : { kind: "result", result };
}

const session = createTaskSessionFromClient(client, {
  endpointId: "hd-mcp",
  rawDispatch,
  v2RequestFraming: { protocolVersion, clientInfo, clientCapabilities },
});
after(() => session.close().then(() => client.close()));

const call = async (name, args) => resultFromTaskOutcome((await (await session.callTool(name, args)).settle()).outcome);

test("a slow call becomes a task, which gives the result or is cancelled", { timeout: 90_000 }, async () => {
  const { structuredContent } = await call("execute_hd_query", { ...WINDOW, sql_query: "SELECT count(*) FROM flows" });
  assert.deepEqual(structuredContent.rows, [[108]]);
  assert.ok(methodsSent.includes("tasks/get"));

  const endless = await session.callTool("execute_hd_query", {
    sql_query: "SELECT sum(hash(range)) FROM range(10000000000000)",
  });
  await endless.cancel();
  assert.equal((await endless.settle()).outcome.status, "cancelled");
});

const uri = getToolUiResourceUri((await client.listTools()).tools.find(({ name }) => name === "chart_hd_query"));
const [view] = (await client.readResource({ uri })).contents;
const [{ text: hostScript }] = buildSync({
  entryPoints: [inProject("src/test/referee/apps-host.js")],
  bundle: true,
  write: false,
}).outputFiles;

/** Defines a test of a chart. Any script error, policy violation, alert or network request fails the test. */
function chart(name, toolArguments, steps) {
  test(name, { timeout: 90_000 }, async (t) => {
    assert.equal(view.mimeType, RESOURCE_MIME_TYPE);
    const args = { ...WINDOW, ...toolArguments };
    const result = await call("chart_hd_query", args);
    const context = await browser.newContext({ timezoneId: "America/Los_Angeles" });
    t.after(() => context.close());
    const page = await context.newPage();
    page.setDefaultTimeout(20_000);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("dialog", (dialog) => faults.push(dialog.message()));
    page.on("request", (request) => faults.push(request.url()));
    await page.addScriptTag({ content: hostScript });
    await page.evaluate((app) => void globalThis.showApp(app), {
      html: view.text,
      args,
      result,
      hostContext: { theme: "light" },
    });
    const app = page.frameLocator("iframe");
    const setHostContext = (changes) => page.evaluate((it) => globalThis.bridge.sendHostContextChange(it), changes);
    await eventually(async () => {
      assert.deepEqual(faults, []);
      assert.doesNotMatch(await app.getByRole("status").innerText(), /is running/);
      const heights = [app.locator("body"), page.locator("iframe")].map((it) => it.evaluate((box) => box.offsetHeight));
      assert.equal(await heights[0], await heights[1]);
    });
    for (const theme of process.env.SCREENSHOTS ? ["dark", "light"] : []) {
      await setHostContext({ theme });
      await page.waitForTimeout(500);
      await page.locator("iframe").screenshot({ path: `${process.env.SCREENSHOTS}/${name.slice(0, 20)}-${theme}.png` });
    }
    await steps({
      app,
      page,
      result,
      setHostContext,
      button: (label) => app.getByRole("button", { name: label, exact: true }),
      /** Runs `action`, and returns the first request that the chart then sends to the host. */
      async sentBy(action) {
        await page.evaluate(() => globalThis.received.splice(0));
        await action();
        return (await page.waitForFunction(() => globalThis.received[0])).jsonValue();
      },
      /** Returns the page coordinates of a point in the chart, given as fractions of its width and height. */
      async at(x, y) {
        const box = await app.getByRole("img").boundingBox();
        return [box.x + x * box.width, box.y + y * box.height];
      },
    });
    assert.deepEqual(faults, []);
  });
}

chart(
  "a time series has thousands of points, and a zoom or a click reaches the model",
  {
    title: `Traffic ${MARKUP}`,
    sql_query: `SELECT TIMESTAMP '2026-01-01' + INTERVAL (n) MINUTE AS t, host, (1000 * k + 900 * sin(n / 90 + k))::BIGINT AS bytes
      FROM range(1440) r(n), (VALUES ('10.0.0.1', 1), ('${MARKUP}', 2), ('10.0.0.3', 3)) h(host, k)`,
  },
  async ({ app, page, result, button, sentBy, at, setHostContext }) => {
    assert.equal(result.structuredContent.rows.length, 50);
    assert.equal(await app.getByRole("heading").innerText(), `Traffic ${MARKUP}`);
    await page.mouse.move(...(await at(0.5, 0.5)));
    await app.locator(".tooltip").getByText(MARKUP).waitFor();

    const zoomed = await sentBy(async () => {
      await page.mouse.down();
      await page.mouse.move(...(await at(0.995, 0.5)));
      await page.mouse.up();
    });
    assert.match(zoomed.structuredContent.zoom.first_time, /^2026-01-01T1[12]:\d\d:00.000Z$/);
    assert.equal(zoomed.structuredContent.zoom.last_time, "2026-01-01T23:59:00.000Z");

    const { structuredContent, content } = await sentBy(() => button(MARKUP).click());
    assert.deepEqual(structuredContent.selected.where, { host: MARKUP });
    assert.equal(structuredContent.fetch_id, result.structuredContent.fetch_id);
    assert.ok(content[0].text.endsWith(JSON.stringify(structuredContent)));
    assert.equal((await sentBy(() => button("Reset zoom").click())).structuredContent.zoom, undefined);
    assert.equal(
      (await sentBy(() => button("Open in Data Explore").click())).url,
      result.structuredContent.explore_url,
    );

    await setHostContext({ theme: "dark", styles: { variables: { "--color-background-primary": "rgb(1, 2, 3)" } } });
    await eventually(async () => {
      const colors = await app.locator("body").evaluate((body) => {
        const { backgroundColor, color } = globalThis.getComputedStyle(body);
        return [backgroundColor, color];
      });
      assert.deepEqual(colors, ["rgb(1, 2, 3)", "rgb(228, 232, 238)"]);
    });
  },
);

chart(
  "local times stay as they are, and each measure is a series",
  {
    chart: "area",
    sql_query: `SELECT date_trunc('minute', ts::TIMESTAMPTZ AT TIME ZONE 'Europe/Berlin') AS minute, count(*) AS flows, count(DISTINCT src) AS hosts
      FROM flows WHERE minute(ts) NOT IN (4, 5) GROUP BY 1`,
  },
  async ({ app, page, at }) => {
    assert.deepEqual(await app.getByRole("group").getByRole("button").allInnerTexts(), ["flows", "hosts"]);
    assert.deepEqual(await app.getByRole("button", { pressed: true }).allInnerTexts(), ["Lines"]);
    await page.mouse.move(...(await at(0.5, 0.5)));
    await app
      .locator(".tooltip")
      .getByText(/^2026-01-01 01:0[45]:00 local time$/)
      .waitFor();
    // That minute has no row, so it is a gap in both lines.
    assert.equal(await app.locator(".tooltip .swatch").count(), 0);
  },
);

chart(
  "bars show the last measure, and can be clicked",
  {
    title: "Ports",
    sql_query: "SELECT dst_port, count(*) AS flows, sum(bytes) AS bytes FROM flows GROUP BY 1 ORDER BY 3 DESC LIMIT 6",
  },
  async ({ app, page, result, sentBy, at }) => {
    assert.match(await app.getByRole("status").innerText(), /^bytes by dst_port\./);
    const clicked = await sentBy(async () => page.mouse.click(...(await at(0.5, 0.19))));
    assert.deepEqual(clicked.structuredContent.selected.where, { dst_port: result.structuredContent.rows[0][0] });
    assert.equal(
      (await sentBy(() => app.getByLabel("Measure").selectOption("flows"))).structuredContent.measure,
      "flows",
    );
  },
);

chart(
  "a Sankey node selects its own dimension",
  {
    chart: "sankey",
    title: "Flows",
    sql_query: "SELECT src, dst_port, count(*) AS flows FROM flows GROUP BY ALL ORDER BY 3 DESC, 1, 2 LIMIT 8",
  },
  async ({ page, result, sentBy, at }) => {
    const { structuredContent } = await sentBy(async () => page.mouse.click(...(await at(0.025, 0.07))));
    assert.deepEqual(Object.keys(structuredContent.selected.where), ["src"]);
    assert.ok(result.structuredContent.rows.some(([src]) => src === structuredContent.selected.where.src));
  },
);

chart(
  "what cannot be drawn is a sortable table, and the model is told",
  {
    sql_query: `SELECT addr::INET AS addr, n::HUGEINT AS n, note FROM (VALUES ('10.0.0.10', 9007199254740993, '${MARKUP}'), ('2001:db8::1', NULL, 'b'),
      ('9.0.0.1', 9007199254740994, 'c'), ('10.0.0.2', 10, 'd')) t(addr, n, note)`,
  },
  async ({ app, page, button }) => {
    assert.match(await page.evaluate(() => globalThis.received[0].content[0].text), /^No chart was drawn.*last column/);
    const column = (at) => app.locator(`[role=cell]:nth-child(${at})`).allInnerTexts();
    await button("addr").click();
    assert.deepEqual(await column(1), ["9.0.0.1", "10.0.0.2", "10.0.0.10", "2001:db8::1"]);
    await button("n").click();
    assert.deepEqual(await column(2), ["9007199254740994", "9007199254740993", "10", "null"]);
    assert.deepEqual(await column(3), ["c", MARKUP, "d", "b"]);
  },
);

chart("an error is shown as text", { sql_query: `SELECT "${MARKUP}"` }, async ({ app }) => {
  assert.match(await app.getByRole("status").innerText(), /^INVALID_SQL: .*<img/);
});
