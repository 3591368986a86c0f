package io.hdmcp.server.mcp.transport;

import static io.hdmcp.server.mcp.transport.McpRouterTest.PING;
import static io.hdmcp.server.mcp.transport.McpRouterTest.handshake;
import static io.hdmcp.server.mcp.transport.McpRouterTest.statusOf;
import static io.hdmcp.testing.TestJson.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.SseClient;
import io.hdmcp.testing.ToolResult;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The transports as the whole service wires them. {@link McpRouterTest} has the cases that run no query. */
class TransportsTest {
    @AutoClose
    private static RunningService service;

    @BeforeAll
    static void start() throws Exception {
        service = RunningService.withFlows(
                "HD_MCP_ALLOWED_ORIGINS=https://App.test", "HD_MCP_ALLOWED_HOSTS=hd-mcp, other:81");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void socketsUseNativeEpoll() {
        assertThat(service.vertx().isNativeTransportEnabled())
                .as("%s", service.vertx().unavailableNativeTransportCause())
                .isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/", "/mcp", "/mcp/", "/sse"})
    void aWholeJobOverSse(String path) throws Exception {
        SseClient stream = new SseClient(service.mcpUrl().resolve(path));
        try (stream) {
            assertThat(stream.ask(handshake("2024-11-05"))).contains("2024-11-05");
            assertThat(stream.post(json("{jsonrpc: '2.0', method: 'notifications/initialized'}")
                                    .toString())
                            .statusCode())
                    .isEqualTo(202);
            ToolResult.of(stream.ask(McpClient.toolCall(1, "execute_hd_query", "SELECT count(*) FROM flows", "")))
                    .hasRows("[[108]]");
            ToolResult.of(stream.ask(
                            McpClient.toolCall(2, "execute_raw_sql_query", "SELECT min(src), 'a\nb' FROM flows", "")))
                    .hasRows("[['9.255.255.255', 'a\\nb']]");
            assertThat(stream.post("{").statusCode()).isEqualTo(400);
        }
        await().until(() -> stream.post(PING).statusCode() == 404);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            localhost:1        |                                        | 200
            [::1]:8082         | Origin: http://localhost:6274          | 200
            HD-MCP:8082        | Origin: https://app.test               | 200
            other:81           |                                        | 200
            other:82           |                                        | 403
            evil.test          |                                        | 403
            127.0.0.1.evil.test|                                        | 403
            localhost          | Origin: http://evil.test               | 403
            localhost          | Origin: http://localhost.evil.test     | 403
            localhost          | Origin: null                           | 403
            localhost          | X-Forwarded-User: alice                | 403
            localhost          | X-Forwarded-Groups: admins             | 403
            """)
    void everyPortChecksHostOriginAndIdentity(String host, String header, int status) throws Exception {
        String headers = "Host: " + host + (header == null ? "" : "\r\n" + header);
        assertThat(statusOf(service.mcpUrl(), "GET /sse", headers)).isEqualTo(status);
        assertThat(statusOf(service.streamUrl(), "GET /v1/catalog", headers)).isEqualTo(status);
        assertThat(statusOf(service.mcpUrl(), "POST /sse?sessionId=1", headers))
                .isEqualTo(status == 200 ? 415 : status);
    }
}
