package io.hdmcp.testing;

import static io.hdmcp.testing.TestJson.json;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.cli.RunningService;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * An MCP client for the Streamable HTTP transport. Tool arguments, parameters and capabilities are written as the
 * members of a JSON object without its braces, and may use single quotes and unquoted keys.
 */
public record McpClient(URI url, String sessionId, List<String> headers) {
    public static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static final AtomicInteger IDS = new AtomicInteger(1000);

    public McpClient(URI url, String sessionId) {
        this(url, sessionId, List.of());
    }

    /** Returns a client that sends these headers, in place of the current ones. Names and values alternate. */
    public McpClient with(String... more) {
        return new McpClient(url, sessionId, List.of(more));
    }

    public McpClient at(String path) {
        return new McpClient(url.resolve(path), sessionId, headers);
    }

    public List<String> toolNames() throws Exception {
        return ask("tools/list", "")
                .at("/result/tools")
                .valueStream()
                .map(tool -> tool.get("name").asText())
                .toList();
    }

    public McpClient initialize(String revision) throws Exception {
        return initialize(revision, "");
    }

    public McpClient initialize(String revision, String capabilities) throws Exception {
        HttpResponse<String> response =
                post(json("{jsonrpc: '2.0', id: 0, method: 'initialize', params: {protocolVersion: '" + revision
                                + "', capabilities: {" + capabilities + "}}}")
                        .toString());
        return new McpClient(
                url,
                response.headers().firstValue("Mcp-Session-Id").orElseThrow(() -> new AssertionError(response.body())),
                headers);
    }

    public HttpRequest.Builder request() {
        HttpRequest.Builder request = HttpRequest.newBuilder(url).header("Content-Type", "application/json");
        for (int i = 0; i < headers.size(); i += 2) {
            request.header(headers.get(i), headers.get(i + 1));
        }
        return sessionId == null ? request : request.header("Mcp-Session-Id", sessionId);
    }

    public HttpResponse<String> post(String body, String... headers) throws Exception {
        return postAsync(body, headers).get();
    }

    public CompletableFuture<HttpResponse<String>> postAsync(String body, String... headers) {
        HttpRequest.Builder request = request().POST(HttpRequest.BodyPublishers.ofString(body));
        for (int i = 0; i < headers.length; i += 2) {
            request.setHeader(headers[i], headers[i + 1]);
        }
        return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    public static HttpResponse<String> get(URI url) throws Exception {
        return send(HttpRequest.newBuilder(url));
    }

    public static HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
        return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    /** Returns the text of a tools/call request. {@code sql} becomes the sql_query argument, unless it is null. */
    public static String toolCall(int id, String tool, String sql, String arguments) {
        ObjectNode values = (ObjectNode) json("{" + arguments + "}");
        ObjectNode call = (ObjectNode)
                json("{jsonrpc: '2.0', id: " + id + ", method: 'tools/call', params: {name: '" + tool + "'}}");
        call.withObjectProperty("params").set("arguments", sql == null ? values : values.put("sql_query", sql));
        return call.toString();
    }

    public CompletableFuture<ToolResult> callAsync(String tool, String sql, String arguments) {
        return postAsync(toolCall(IDS.incrementAndGet(), tool, sql, arguments))
                .thenApply(response -> ToolResult.of(response.body()));
    }

    public ToolResult execute(String sql, String arguments) throws Exception {
        return callAsync("execute_hd_query", sql, arguments).get();
    }

    /** Calls execute_hd_query with a window that covers all the test records. */
    public ToolResult execute(String sql) throws Exception {
        return executeAsync(sql).get();
    }

    public CompletableFuture<ToolResult> executeAsync(String sql) {
        return callAsync("execute_hd_query", sql, "start_time: " + RunningService.START);
    }

    /** Returns the full log entry of one of this session's queries. The newest query has {@code index} 0. */
    public JsonNode queryLog(int index) throws Exception {
        JsonNode id = call("hd_query_log", "").value().get("queries").get(index).get("query_id");
        return call("hd_query_log", "query_id: " + id).value();
    }

    /** Calls execute_raw_sql_query, which queries the records of an earlier fetch. */
    public ToolResult followUp(String sql, String arguments) throws Exception {
        return callAsync("execute_raw_sql_query", sql, arguments).get();
    }

    public ToolResult followUp(String sql) throws Exception {
        return followUp(sql, "");
    }

    public ToolResult call(String tool, String arguments) throws Exception {
        return callAsync(tool, null, arguments).get();
    }

    /** Sends a JSON-RPC request and returns the whole response. */
    public JsonNode ask(String method, String params) throws Exception {
        return TestJson.strictJson(
                post(json("{jsonrpc: '2.0', id: 1, method: '" + method + "', params: {" + params + "}}")
                                .toString())
                        .body());
    }

    /**
     * Sends a 2026-07-28 request as a client that supports tasks, elicitation and MCP Apps, and returns the whole
     * response.
     */
    public CompletableFuture<JsonNode> askWithTasks(String method, String params) {
        JsonNode request = json("""
                {jsonrpc: '2.0', id: 1, method: '%s', params: {%s, _meta: {
                  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
                  'io.modelcontextprotocol/clientCapabilities': {elicitation: {}, extensions: {
                    'io.modelcontextprotocol/tasks': {}, 'io.modelcontextprotocol/ui': {}}}}}}""".formatted(method, params));
        String name =
                request.at("/params/name").asText(request.at("/params/taskId").asText());
        return postAsync(
                        request.toString(),
                        "MCP-Protocol-Version",
                        "2026-07-28",
                        "Mcp-Method",
                        method,
                        "Mcp-Name",
                        name)
                .thenApply(response -> TestJson.strictJson(response.body()));
    }

    /** Downloads the link with this client's headers, which carry its identity. */
    public HttpResponse<String> download(String link) throws Exception {
        return send(new McpClient(URI.create(link), null, headers).request());
    }

    public ToolResult describe(String arguments) throws Exception {
        return callAsync("describe_hd", null, arguments).get();
    }
}
