package io.hdmcp.cli;

import static io.hdmcp.testing.TestJson.strictJson;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.testing.LogLines;
import io.hdmcp.testing.ScriptedProxy;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.junit5.VertxExtension;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DoctorTest {
    @AutoClose
    private final ScriptedProxy proxy = new ScriptedProxy().withEvents(150);

    @TempDir
    private Path folder;

    private final Map<String, String> environment = new HashMap<>(Map.of(
            "FERMIHDI_DATA_PLANE_SUBNET",
            "127.9.9.9/32",
            "HD_MCP_MEMORY",
            "200MB",
            "HD_MCP_SPILL",
            "1MB",
            "MCP_LISTEN_PORT",
            "0",
            "MCP_STREAM_PORT",
            "0"));
    private String entry = "url: '" + proxy.url() + "'";
    private JsonNode report;

    DoctorTest() throws IOException {}

    private int doctor(String... options) throws IOException {
        environment.put(
                "PROXY_CONFIG_PATH",
                Files.writeString(folder.resolve("p.yaml"), "proxies: {prod: {" + entry + "}}")
                        .toString());
        StringWriter out = new StringWriter();
        int code = Main.run(
                environment,
                new PrintWriter(out),
                new PrintWriter(out),
                Stream.concat(Stream.of("doctor", "--format", "json"), Stream.of(options))
                        .toArray(String[]::new));
        report = strictJson(out.toString());
        assertThat(report.get("ok").asBoolean()).isEqualTo(code == 0);
        return code;
    }

    private void assertFirstFailure(String name, String... fragments) throws IOException {
        assertThat(doctor()).as("%s", report).isEqualTo(1);
        JsonNode failed = report.get("checks")
                .valueStream()
                .filter(check -> check.get("status").asText().equals("fail"))
                .findFirst()
                .orElseThrow();
        assertThat(failed.get("name").asText()).as("%s", report).isEqualTo(name);
        assertThat(failed.get("detail").asText()).contains(fragments);
    }

    @Test
    void aHealthySetupMovesOneBatchAndGivesAConfiguration() throws Exception {
        assertThat(doctor("--proxy", "prod", "--data", "src/test/resources/flows.csv"))
                .as("%s", report)
                .isZero();
        assertThat(report.get("checks").findValuesAsText("name"))
                .containsExactly(
                        "settings",
                        "epoll",
                        "memory",
                        "spill",
                        "engine",
                        "proxy list",
                        "ports",
                        "reachability",
                        "tls",
                        "credential",
                        "clock",
                        "schema",
                        "round trip");
        assertThat(report.at("/checks/12/detail").asText()).contains("30 records", "127.0.0.1 over TCP");
        assertThat(proxy.selects())
                .singleElement()
                .satisfies(select -> assertThat(select.get("batch_ids")).hasSize(1));
        JsonNode server = report.at("/client_configuration/mcpServers/hd");
        assertThat(server.get("args").valueStream().map(JsonNode::asText))
                .endsWith(
                        "stdio",
                        "--data",
                        Path.of("src/test/resources/flows.csv").toAbsolutePath().toString());
        assertThat(server.get("env").fieldNames()).toIterable().contains("PROXY_CONFIG_PATH", "HD_MCP_MEMORY");
    }

    @Test
    void theConfigurationWorksFromAnotherFolder() {
        JsonNode variables = McpClientConfiguration.of(
                        Map.of("HD_MCP_MMDB", "a.mmdb, b.mmdb", "HD_MCP_CACHE_DIR", "cache"), List.of("--demo"))
                .at("/mcpServers/hd/env");
        Path here = Path.of("").toAbsolutePath();
        assertThat(variables.get("HD_MCP_MMDB").asText())
                .isEqualTo(here.resolve("a.mmdb") + "," + here.resolve("b.mmdb"));
        assertThat(variables.get("HD_MCP_CACHE_DIR").asText())
                .isEqualTo(here.resolve("cache").toString());
    }

    @Test
    void aReturnAddressThatTheNodesCannotReach() throws Exception {
        environment.put("FERMIHDI_DATA_RETURN_HOST", "127.0.0.2");
        environment.put("HD_MCP_STALL_TIMEOUT", "100ms");
        proxy.onSelect = select -> select.streams(2);
        assertFirstFailure("round trip", "127.0.0.2 port", "FERMIHDI_DATA_RETURN_HOST");
    }

    @Test
    void eachConnectivityFailureIsNamed() throws Exception {
        proxy.datasets = "{name: 'odd'}";
        assertFirstFailure("schema", "'odd' cannot be used");
        proxy.intercept = request -> ScriptedProxy.Reply.error(404, "what?");
        assertFirstFailure("schema", "path in its url");
        proxy.intercept = request -> ScriptedProxy.Reply.error(401, "who?");
        assertFirstFailure("credential", "401", "token_file");
        entry += ", token_file: missing";
        assertFirstFailure("credential", "token_file", "cannot be read");
        entry = "url: '" + proxy.url() + "'";
        proxy.close();
        assertFirstFailure("reachability", proxy.url());
    }

    /** Uses a raw socket server, because the JDK's HTTP server would overwrite the Date header. */
    @ExtendWith(VertxExtension.class)
    @ParameterizedTest
    @CsvSource({"http, clock, 's behind the local clock'", "https, tls, http://"})
    void aPlainServerWithASlowClock(String scheme, String check, String detail, Vertx vertx) throws Exception {
        int port = vertx.createNetServer()
                .connectHandler(
                        socket -> socket.handler(
                                request -> socket.end(
                                        Buffer.buffer(
                                                "HTTP/1.1 200 OK\r\nDate: Thu, 01 Jan 2026 00:00:00 GMT\r\nConnection: close\r\nContent-Length: 2\r\n\r\n{}"))))
                .listen(0, "127.0.0.1")
                .await()
                .actualPort();
        entry = "url: '" + scheme + "://127.0.0.1:" + port + "'";
        assertFirstFailure(check, detail);
    }

    @Test
    void whatWouldStopTheStartIsAFailedCheck() throws Exception {
        entry += ", fullscan: ask";
        assertFirstFailure("start", "line 1", "fullscan");
        environment.put("HD_MCP_SPILL_DIR", folder.resolve("p.yaml/spill").toString());
        assertFirstFailure("spill", "HD_MCP_SPILL_DIR");
        environment.put("HD_MCP_MEMORY", "900TB");
        assertFirstFailure("memory", "Lower HD_MCP_MEMORY");
        environment.put("MCP_LISTEN_PORT", "x");
        assertFirstFailure("settings", "MCP_LISTEN_PORT");
    }

    @Test
    void theToolRunsTheSameChecksAndSeesABrokenEdit() throws Exception {
        try (RunningService service = RunningService.withProxy(proxy)) {
            try (LogLines log = new LogLines()) {
                service.client().call("hd_doctor", "proxy_name: 'prod'");
                assertThat(log.audit())
                        .singleElement()
                        .satisfies(line -> assertThat(line.toString())
                                .contains("\"audit\":\"doctor\"", "\"proxy\":\"prod\"", "\"outcome\":\"OK\""));
            }
            assertThat(service.client().call("hd_doctor", "").has("ok: true").text())
                    .contains("30 records");
            Files.writeString(service.connectorListFile(), "proxies: [");
            await().untilAsserted(() -> assertThat(service.client()
                            .call("hd_doctor", "")
                            .has("ok: false")
                            .text())
                    .contains("last good Proxy list"));
        }
    }
}
