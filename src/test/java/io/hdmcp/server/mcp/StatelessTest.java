package io.hdmcp.server.mcp;

import static io.hdmcp.testing.TestJson.json;
import static io.hdmcp.testing.TestJson.strictJson;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.ToolResult;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Tests the stateless MCP revision, 2026-07-28, over HTTP. */
class StatelessTest {
    private static final String SCAN =
            "name: 'execute_hd_query', arguments: {sql_query: 'SELECT count(*) FROM events', max_rows: 5}";
    private static final String YES = "inputResponses: {full_scan: {action: 'accept', content: {proceed: true}}}";

    @AutoClose
    private final ScriptedProxy proxy = new ScriptedProxy().withEvents(120);

    @AutoClose
    private final RunningService service =
            RunningService.withConnectorList("proxies: {prod: {url: '" + proxy.url() + "', full_scan: ask}}");

    private String capabilities = "elicitation: {}";
    private String version = "2026-07-28";

    StatelessTest() throws Exception {}

    private HttpResponse<String> post(String method, String params, String... headers) throws Exception {
        JsonNode request = json(
                "{jsonrpc: '2.0', id: 7, method: '%s', params: {_meta: {'io.modelcontextprotocol/protocolVersion': '%s', 'io.modelcontextprotocol/clientCapabilities': %s}%s}}"
                        .formatted(
                                method,
                                version,
                                capabilities == null ? null : "{" + capabilities + "}",
                                params.isEmpty() ? "" : ", " + params));
        String name =
                request.at("/params/name").asText(request.at("/params/uri").asText("none"));
        return service.client()
                .post(
                        request.toString(),
                        Stream.concat(
                                        Stream.of(
                                                "MCP-Protocol-Version",
                                                version,
                                                "Mcp-Method",
                                                method,
                                                "Mcp-Name",
                                                name),
                                        Stream.of(headers))
                                .toArray(String[]::new));
    }

    private JsonNode result(String method, String params) throws Exception {
        HttpResponse<String> response = post(method, params);
        assertThat(response.headers().firstValue("Mcp-Session-Id")).isEmpty();
        return requireNonNull(strictJson(response.body()).get("result"), response.body());
    }

    private static String outcome(HttpResponse<String> response) {
        assertThat(strictJson(response.body()).get("id").asInt()).isEqualTo(7);
        return response.statusCode() + " "
                + strictJson(response.body()).at("/error/code").asText("result");
    }

    @Test
    void everyResultSaysItsTypeAndOnlyListsMayBeCached() throws Exception {
        assertThat(result("server/discover", "").get("supportedVersions")).hasSize(5);
        for (String method : List.of(
                "server/discover", "tools/list", "resources/list", "resources/templates/list", "prompts/list")) {
            JsonNode result = result(method, "");
            assertThat(result.get("resultType").asText() + " "
                            + result.get("cacheScope").asText())
                    .isEqualTo("complete private");
        }
        JsonNode failed = result("tools/call", "name: 'execute_hd_query'");
        assertThat(failed.get("resultType").asText()).isEqualTo("complete");
        assertThat(failed.has("ttlMs")).isFalse();
        assertThat(service.client().ask("tools/list", "").get("result").has("resultType"))
                .isFalse();
    }

    @Test
    void faultsAreCheckedInOrder() throws Exception {
        assertThat(outcome(post("tools/list", "", "MCP-Protocol-Version", "2025-11-25")))
                .isEqualTo("400 -32020");
        assertThat(outcome(post("tools/list", "", "Mcp-Method", "TOOLS/LIST"))).isEqualTo("400 -32020");
        assertThat(outcome(post("tools/call", SCAN, "Mcp-Name", "describe_hd"))).isEqualTo("400 -32020");
        assertThat(outcome(post("tools/call", "name: 'describe_hd'", "Mcp-Name", "=?base64?ZGVzY3JpYmVfaGQ=?=")))
                .isEqualTo("200 result");
        assertThat(outcome(post("tools/call", "name: 'drop'"))).isEqualTo("200 -32602");
        assertThat(outcome(post("resources/read", "uri: 'hd://nothing'"))).isEqualTo("200 -32602");
        for (String method : List.of("initialize", "ping", "completion/complete", "tasks/list")) {
            assertThat(outcome(post(method, ""))).isEqualTo("404 -32601");
        }
        version = "2025-11-25";
        assertThat(outcome(post("tools/list", "", "Mcp-Method", "wrong"))).isEqualTo("400 -32022");
        capabilities = null;
        assertThat(outcome(post("tools/list", ""))).isEqualTo("400 -32602");
    }

    @Test
    void aFollowUpNeedsItsFetchIdEvenBesideASessionHeader() throws Exception {
        McpClient session = service.session();
        String fetchId = session.execute("FROM events").fetchId();
        String followUp = "name: 'execute_raw_sql_query', arguments: {sql_query: 'SELECT count(*) FROM events'%s}";
        ToolResult.of(post("tools/call", followUp.formatted(""), "Mcp-Session-Id", session.sessionId())
                        .body())
                .failsWith("NO_FETCH", "fetch_id");
        ToolResult.of(post("tools/call", followUp.formatted(", " + fetchId)).body())
                .hasRows("[[120]]");
    }

    @Test
    void aFullScanNeedsConsentWithTheMatchingRequestState() throws Exception {
        JsonNode asked = result("tools/call", SCAN);
        assertThat(asked.at("/inputRequests/full_scan/params/message").asText()).contains("120 records", "2 batches");
        String state = "requestState: " + asked.get("requestState");

        assertThat(result("tools/call", SCAN + ", " + YES).get("resultType").asText())
                .isEqualTo("input_required");
        assertThat(result("tools/call", SCAN + ", " + state).get("resultType").asText())
                .isEqualTo("input_required");
        assertThat(outcome(post("tools/call", String.join(", ", SCAN.replace("count(*)", "max(n)"), YES, state))))
                .isEqualTo("200 -32602");
        assertThat(outcome(post("tools/call", String.join(", ", SCAN.replace("execute", "submit"), YES, state))))
                .isEqualTo("200 -32602");
        assertThat(outcome(post("tools/call", String.join(", ", SCAN, YES, state.replace(": \"e", ": \"f")))))
                .isEqualTo("200 -32602");
        new ToolResult(result("tools/call", String.join(", ", SCAN, YES.replace("true", "'true'"), state)))
                .failsWith("REFUSED", "did not agree");
        assertThat(proxy.selects()).isEmpty();

        String reordered =
                "name: 'execute_hd_query', arguments: {max_rows: 5, sql_query: 'SELECT count(*) FROM events'}";
        new ToolResult(result("tools/call", String.join(", ", reordered, YES, state))).hasRows("[[120]]");
    }

    @Test
    void aClientThatCannotShowAFormIsRefused() throws Exception {
        capabilities = "elicitation: {url: {}}";
        new ToolResult(result("tools/call", SCAN)).failsWith("REFUSED", "full_scan", "nobody can be asked");
    }
}
