package io.hdmcp.server.mcp.transport;

import static io.hdmcp.testing.TestJson.json;
import static io.hdmcp.testing.TestJson.strictJson;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.config.NamedQueryFile;
import io.hdmcp.config.Settings;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.runtime.TypedEventBus;
import io.hdmcp.server.tools.ExploreLinks;
import io.hdmcp.server.tools.ToolRegistry;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.NativeVertx;
import io.hdmcp.testing.Routers;
import io.hdmcp.testing.SseClient;
import io.vertx.core.Vertx;
import io.vertx.junit5.ProvidedBy;
import io.vertx.junit5.VertxExtension;
import io.vertx.junit5.VertxTestContext;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpResponse;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The MCP router alone. It offers the real tools, but no coordinator is there to run them. */
@ExtendWith(VertxExtension.class)
class McpRouterTest {
    static final String PING = json("{jsonrpc: '2.0', id: 0, method: 'ping'}").toString();

    private static URI url;

    private final McpClient client = new McpClient(url, null);

    @BeforeAll
    static void deploy(@ProvidedBy(NativeVertx.class) Vertx vertx, VertxTestContext context) {
        Settings settings = Settings.from(Map.of());
        CoordinatorClient coordinator =
                new CoordinatorClient(vertx, new TypedEventBus(vertx), new CompletableFuture<>());
        McpRouter router = Routers.mcp(
                vertx,
                settings,
                "test",
                new ToolRegistry(
                        coordinator, settings, NamedQueryFile.read(vertx, null).await(), new ExploreLinks(null)));
        vertx.deployVerticle(router)
                .onSuccess(deployed -> url = settings.http().url(router.port()).resolve("/mcp"))
                .onComplete(context.succeedingThenComplete());
    }

    @ParameterizedTest
    @CsvSource({
        "2024-11-05, 2024-11-05",
        "2025-03-26, 2025-03-26",
        "2025-06-18, 2025-06-18",
        "2025-11-25, 2025-11-25",
        "2026-07-28, 2025-11-25",
        "1, 2025-11-25"
    })
    void theHandshakeAgreesOnARevision(String asked, String agreed) throws Exception {
        JsonNode response = strictJson(client.post(handshake(asked)).body());
        assertThat(response.get("id").textValue()).isEqualTo("a");
        assertThat(response.at("/result/protocolVersion").asText()).isEqualTo(agreed);
        assertThat(response.at("/result/instructions").asText()).contains("last_seconds", "fetch_id", "<<=");
    }

    @Test
    void aStreamThatIsNotReadIsCutOff() throws Exception {
        try (SseClient stream = new SseClient(url)) {
            // The response echoes the id, so a long id makes a large response.
            String ping = json("{jsonrpc: '2.0', method: 'ping', id: '" + "x".repeat(500_000) + "'}")
                    .toString();
            int status = 202;
            for (int sent = 0; sent < 200 && status == 202; sent++) {
                status = stream.post(ping).statusCode();
            }
            assertThat(status).isEqualTo(404);
        }
    }

    @Test
    void aSessionLastsUntilItIsDeleted() throws Exception {
        McpClient session = new McpClient(url.resolve("/"), null).initialize("2025-06-18");
        assertThat(strictJson(session.post(PING).body())).isEqualTo(json("{jsonrpc: '2.0', id: 0, result: {}}"));
        assertThat(McpClient.send(session.request().GET()).statusCode()).isEqualTo(405);
        assertThat(McpClient.send(client.request().DELETE()).statusCode()).isEqualTo(400);
        assertThat(McpClient.send(session.request().DELETE()).statusCode()).isEqualTo(200);
        assertThat(session.post(PING).statusCode()).isEqualTo(404);
    }

    @Test
    void batchesBelongToOneRevision() throws Exception {
        String batch = json("[" + PING + ", {jsonrpc: '2.0', method: 'x'}, {jsonrpc: '2.0', id: 1, method: 'nope'}]")
                .toString();
        JsonNode answers =
                strictJson(client.initialize("2025-03-26").post(batch).body());
        assertThat(answers.valueStream().map(answer -> answer.get("id").asInt() + " " + answer.has("error")))
                .containsExactly("0 false", "1 true");
        assertThat(client.initialize("2025-06-18").post(batch).statusCode()).isEqualTo(400);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                                                                  | 400 | -32700 | empty
            {"jsonrpc":                                                         | 400 | -32700 | not JSON
            {} {}                                                               | 400 | -32700 | not JSON
            {"id": 1, "id": 2}                                                  | 400 | -32700 | Duplicate
            {"id": 1e9999999999}                                                | 400 | -32700 | not JSON
            5                                                                   | 400 | -32600 | jsonrpc
            []                                                                  | 400 | -32600 | batch
            {"id": 1, "method": "ping"}                                         | 400 | -32600 | jsonrpc
            {"jsonrpc": "2.0", "id": 1}                                         | 400 | -32600 | method
            {"jsonrpc": "2.0", "id": null, "method": "ping"}                    | 400 | -32600 | string or an integer
            {"jsonrpc": "2.0", "id": 1, "method": "logging/setLevel"}           | 200 | -32601 | logging/setLevel
            {"jsonrpc": "2.0", "id": 1, "method": "initialize"}                 | 200 | -32602 | protocolVersion
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": []}   | 200 | -32602 | params must be
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "drop"}}                         | 200 | -32602 | no tool 'drop'
            """)
    void badJsonRpcIsNamed(String body, int status, int code, String cause) throws Exception {
        HttpResponse<String> response = client.post(body);
        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(strictJson(response.body()).at("/error/code").asInt()).isEqualTo(code);
        assertThat(strictJson(response.body()).at("/error/message").asText()).contains(cause);
    }

    @Test
    void badHttpIsNamed() throws Exception {
        assertThat(client.post(PING, "Content-Type", "text/plain").statusCode()).isEqualTo(415);
        assertThat(client.post(PING, "Content-Type", "Application/JSON; charset=utf-8")
                        .statusCode())
                .isEqualTo(200);
        assertThat(client.post(PING, "MCP-Protocol-Version", "1999-01-01").body())
                .contains("-32022", "\"requested\":\"1999-01-01\"", "\"supported\":[\"2026-07-28\",");
        assertThat(client.post("[".repeat(100_000)).body()).contains("-32700");
        assertThat(statusOf(
                        url,
                        "POST /mcp",
                        "Host: localhost\r\nContent-Type: application/json\r\nContent-Length: 2000000"))
                .isEqualTo(413);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/healthz", "/readyz", "/mcp/health"})
    void aProbeMayUseAnyHost(String path) throws Exception {
        assertThat(statusOf(url, "GET " + path, "Host: pod-7:8082")).isEqualTo(200);
    }

    static String handshake(String revision) {
        return json("{jsonrpc: '2.0', id: 'a', method: 'initialize', params: {protocolVersion: '" + revision + "'}}")
                .toString();
    }

    /** Sends a request over a raw socket, because the JDK's client cannot set Host, and returns the status code. */
    static int statusOf(URI server, String requestLine, String headers) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.getPort())) {
            socket.getOutputStream().write((requestLine + " HTTP/1.1\r\n" + headers + "\r\n\r\n").getBytes(UTF_8));
            return Integer.parseInt(new String(socket.getInputStream().readNBytes(12), UTF_8).substring(9));
        }
    }
}
