package io.hdmcp.server.tools;

import static io.hdmcp.testing.TestJson.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.cli.RunningService;
import io.hdmcp.connector.files.ServedFiles;
import io.hdmcp.localhd.demo.DemoFlows;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.server.mcp.ListedTool;
import io.hdmcp.testing.LogLines;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.SseClient;
import io.hdmcp.testing.ToolResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamedQueriesTest {
    private static final String WINDOW = "start_time: " + RunningService.START;
    private static final String TYPED = """
            queries:
              typed:
                description: One of each.
                sql: SELECT $text, $Number, $whole, $time, count(*) FROM flows WHERE src = $host AND dst <<= $net AND ts >= $time GROUP BY ALL ORDER BY $whole
                parameters:
                  text: {type: text, default: ''}
                  number: {type: number, default: -1.5}
                  whole: {type: integer, default: 99}
                  time: {type: time, default: 2026-01-01}
                  host: {type: address}
                  net: {type: prefix, default: 0.0.0.0/0}
              between:
                description: Addresses compare as addresses.
                sql: SELECT $a < $b, count(*) FROM flows WHERE src BETWEEN least($a, $b) AND greatest($a, $b)
                parameters: {a: {type: address}, b: {type: address}}
              quoted: {description: A slip., sql: "SELECT count(*) FROM flows WHERE src = '$host'", parameters: {host: {type: address}}}
            """;
    private static final String DEFINITION =
            "name: 'mine', description: 'Flows: \"to\" a\\nport. # é', parameters: [{name: 'port', type: 'integer', default: 8443}]";
    private static final String BY_PORT = "SELECT count(*) FROM flows\nWHERE dst_port = $port -- it's: #1";

    @TempDir
    private Path folder;

    private RunningService start(String yaml, String... settings) throws Exception {
        Path file = Files.writeString(folder.resolve("queries.yaml"), yaml);
        return RunningService.withFlows(Stream.concat(Stream.of("HD_MCP_QUERIES_PATH=" + file), Stream.of(settings))
                .toArray(String[]::new));
    }

    private RunningService startBehindFrontDoor(String... settings) throws Exception {
        return start(
                TYPED,
                Stream.concat(
                                Stream.of("HD_MCP_AUTH=front-door", "HD_MCP_TRUSTED_PROXIES=127.0.0.1"),
                                Stream.of(settings))
                        .toArray(String[]::new));
    }

    private static McpClient as(RunningService service, String user, String role) {
        return service.client().with("X-Forwarded-User", user, "X-Forwarded-Groups", role);
    }

    @Test
    void theShippedQueriesFindWhatTheDemoHides() throws Exception {
        try (RunningService service = RunningService.withDatasets(
                List.of(VersionedDataset.of(new DemoFlows(RunningService.CLOCK))),
                "HD_MCP_QUERIES_PATH=conf/queries.yaml",
                "HD_MCP_MODE=sealed",
                "HD_MCP_WHOLE_WINDOW_RECORDS=0")) {
            McpClient client = service.client();
            String window = "last_seconds: 600";
            assertThat(client.call("find_sweeps", window)
                            .value()
                            .at("/rows/0/0")
                            .asText())
                    .isEqualTo("198.51.100.7");
            assertThat(client.call("find_beacons", window).text()).contains("[\"10.0.1.77\",\"192.0.2.44\",8443,10,60");
            assertThat(client.call("find_large_uploads", "last_seconds: 86400")
                            .value()
                            .get("rows")
                            .toString())
                    .startsWith("[[\"10.0.2.15\",\"203.0.113.9\",");
            assertThat(client.describe("").value().at("/proxies/0/networks").toString())
                    .contains("finance", "servers");
            assertThat(client.call("port_users", window + ", port: 8443").text())
                    .contains("[\"10.0.1.77\",\"192.0.2.44\",6,10,");
            ToolResult peers =
                    client.call("host_peers", window + ", host: '192.0.2.44'").has("total_rows: 1");
            assertThat(peers.value().at("/fetched/0/filter").asText()).contains("192.0.2.44");
            assertThat(client.call("traffic_by_minute", window + ", network: '10.0.0.0/8'")
                            .value()
                            .get("rows"))
                    .hasSize(11);
            assertThat(client.call("top_talkers", window)
                            .has("total_rows: 10")
                            .value()
                            .at("/fetched/0/filter")
                            .isNull())
                    .isTrue();
            ToolResult inside = client.call("top_talkers", window + ", network: '10.0.2.0/24', top: '3'")
                    .has("total_rows: 3");
            assertThat(inside.value().at("/fetched/0/filter").asText()).contains("10.0.2.0/24");
        }
    }

    @Test
    void theToolListStaysSmallWithTheShippedQueries() throws Exception {
        try (RunningService service = RunningService.withFlows("HD_MCP_QUERIES_PATH=conf/queries.yaml")) {
            assertThat(service.client().ask("tools/list", "").toString())
                    .contains("find_large_uploads")
                    .hasSizeLessThan(16_000);
        }
    }

    @Test
    void theCallerChoosesAmongSeveralKindsOfFlows() throws Exception {
        try (RunningService service = RunningService.withFiles(
                List.of(
                        RunningService.follow("cloud", ServedFiles.resource("formats/aws.log")),
                        RunningService.follow("edge", RunningService.flowsFile())),
                "HD_MCP_QUERIES_PATH=conf/queries.yaml")) {
            McpClient client = service.client();
            client.call("port_users", WINDOW + ", port: 53")
                    .failsWith("INVALID_ARGUMENT", "as dataset: cloud_flows, edge.");
            client.call("port_users", WINDOW + ", port: 53, dataset: 'CLOUD'")
                    .hasRows("[['2001:db8::1', '2001:db8::2', 17, 1, 3000]]");
            assertThat(client.call("port_users", WINDOW + ", port: 53, dataset: 'edge'")
                            .value()
                            .at("/fetched/0/records")
                            .asInt())
                    .isEqualTo(108);
            client.call("port_users", WINDOW + ", port: 53, dataset: 'edge\" --'")
                    .failsWith("INVALID_ARGUMENT");
        }
    }

    @Test
    void aQuerysOwnParameterMayBeNamedWindowBy() throws Exception {
        try (RunningService service = start(
                "queries: {own: {description: d, sql: SELECT $window_by, parameters: {window_by: {type: integer}}}}")) {
            service.client().call("own", WINDOW + ", window_by: 7").hasRows("[[7]]");
        }
    }

    @Test
    void valuesStayValues() throws Exception {
        try (LogLines log = new LogLines();
                RunningService service = start(TYPED)) {
            McpClient client = service.client();
            long flows = client.execute("SELECT count(*) FROM flows WHERE src = '10.0.1.77' AND family(dst) = 4")
                    .value()
                    .at("/rows/0/0")
                    .asLong();
            client.call("typed", WINDOW + ", host: '::ffff:10.0.1.77'")
                    .hasRows("[['', -1.5, 99, '2026-01-01T00:00:00Z', " + flows + "]]");
            for (String text :
                    List.of("'); DROP TABLE flows; --", "\\' $host 0x1F \n\u2028 é", "now()", "10.0.0.0/8")) {
                ToolResult result = client.call(
                        "typed",
                        WINDOW + ", host: '10.0.1.77', number: '9007199254740993', whole: -7, text: "
                                + TextNode.valueOf(text));
                assertThat(result.value().at("/rows/0").valueStream().map(JsonNode::asText))
                        .startsWith(text, "9007199254740993", "-7");
                assertThat(log.audit()
                                .get(log.audit().size() - 1)
                                .at("/parameters/text")
                                .asText())
                        .isEqualTo(text);
            }
            assertThat(log.lines).allMatch(line -> !line.startsWith("{") || line.matches("[ -~]*"));
            for (String bad : List.of(
                    "host: '10.0.0.0/8'",
                    "host: ['::1']",
                    "host: '::1', net: '10/8'",
                    "host: '::1', whole: 1.5",
                    "host: '::1', number: '1 OR 1'",
                    "host: '::1', time: 1767225600000",
                    "host: '::1', sql_query: 'SELECT 1'",
                    "host: '::1', time: '20270101'",
                    "text: 'x'")) {
                client.call("typed", WINDOW + ", " + bad).failsWith("INVALID_ARGUMENT");
            }
            long between = client.execute("SELECT count(*) FROM flows WHERE src BETWEEN '9.0.0.1' AND '11.0.0.1'")
                    .value()
                    .at("/rows/0/0")
                    .asLong();
            assertThat(between).isPositive();
            client.call("between", WINDOW + ", a: '9.0.0.1', b: '11.0.0.1'").hasRows("[[true, " + between + "]]");
            client.call("quoted", WINDOW + ", host: '::1'").failsWith("INVALID_SQL", "does not use $host");
            client.execute("SELECT $host").failsWith("INVALID_SQL");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            HD_MCP_WRITES=0                                                  | any       | true  | false
            HD_MCP_WRITES=1                                                  | any       | true  | true
            HD_MCP_WRITES=1 HD_MCP_MODE=authoring                            | any       | false | true
            HD_MCP_WRITES=1 HD_MCP_MODE=sealed                               | owner     | false | false
            HD_MCP_WRITES=1 HD_MCP_SQL_ROLES=a,b                             | b         | true  | true
            HD_MCP_WRITES=1 HD_MCP_SQL_ROLES=a,b                             | *         | false | false
            HD_MCP_WRITES=1 HD_MCP_ROLE=viewer                               | owner     | false | false
            HD_MCP_WRITES=1 HD_MCP_ROLE=developer                            | viewer    | true  | true
            """)
    void modeAndRoleDecideWhoMaySendSqlAndDefineQueries(
            String settings, String role, boolean allowsCustomSql, boolean defines) throws Exception {
        try (RunningService service = startBehindFrontDoor(settings.split(" "))) {
            McpClient client = as(service, "alice", role);
            assertThat(client.toolNames()).contains("typed", "describe_hd");
            assertThat(client.toolNames().contains("submit_hd_query")).isEqualTo(allowsCustomSql);
            assertThat(client.post(McpClient.toolCall(1, "execute_hd_query", "SELECT 1", ""))
                            .body()
                            .contains("-32602"))
                    .isEqualTo(!allowsCustomSql);
            assertThat(client.post(McpClient.toolCall(1, "define_query", BY_PORT, DEFINITION))
                            .body()
                            .contains("-32602"))
                    .isEqualTo(!defines);
            assertThat(client.ask("prompts/list", "").at("/result/prompts").isEmpty())
                    .isEqualTo(!allowsCustomSql);
            client.call("typed", WINDOW + ", host: '10.0.1.77'").has("total_rows: 1");
        }
    }

    @Test
    void nobodyAnonymousDefines() throws Exception {
        try (RunningService service = start(TYPED, "HD_MCP_WRITES=1")) {
            assertThat(service.client().toolNames()).doesNotContain("define_query");
        }
    }

    @Test
    void aDefinedQueryIsItsAuthorsAloneUntilItsYamlIsInTheFile() throws Exception {
        try (RunningService service = startBehindFrontDoor("HD_MCP_WRITES=1", "HD_MCP_MODE=authoring")) {
            McpClient alice = as(service, "alice", "a").initialize("2025-11-25");
            McpClient bob = as(service, "bob", "a");
            try (SseClient hers = new SseClient(alice);
                    SseClient his = new SseClient(bob)) {
                his.ask(json("{jsonrpc: '2.0', id: 0, method: 'initialize', params: {protocolVersion: '2024-11-05'}}")
                        .toString());
                String yaml = alice.callAsync("define_query", BY_PORT, DEFINITION)
                        .get()
                        .value()
                        .get("yaml")
                        .asText();
                assertThat(hers.next().get("method").asText()).isEqualTo("notifications/tools/list_changed");
                as(service, "alice", "a").call("mine", WINDOW).hasRows("[[10]]");
                assertThat(his.ask(McpClient.toolCall(1, "mine", null, WINDOW))).contains("no tool 'mine'");

                JsonNode listed = alice.ask("tools/list", "").at("/result/tools/9");
                Files.writeString(folder.resolve("queries.yaml"), yaml);
                assertThat(his.next().get("method").asText()).isEqualTo("notifications/tools/list_changed");
                assertThat(bob.ask("tools/list", "").at("/result/tools/5")).isEqualTo(listed);
                bob.call("mine", WINDOW).hasRows("[[10]]");
                assertThat(alice.toolNames()).containsOnlyOnce("mine").doesNotContain("typed");
            }
        }
    }

    private static String streamed(RunningService service, String user, String name, String arguments)
            throws Exception {
        return as(service, user, "a")
                .at(service.streamUrl() + "/v1/query")
                .post(json("{named_query: '" + name + "', arguments: {" + arguments + "}}")
                        .toString())
                .body();
    }

    @Test
    void theStreamEndpointRunsOnlyTheNamedQueriesThatTheCallerIsOffered() throws Exception {
        try (RunningService service = startBehindFrontDoor("HD_MCP_WRITES=1", "HD_MCP_MODE=authoring")) {
            as(service, "alice", "a")
                    .callAsync("define_query", BY_PORT, DEFINITION)
                    .get()
                    .value();
            assertThat(streamed(service, "alice", "mine", WINDOW)).contains("{\"rows\":[[10]]}", "event: done");
            assertThat(streamed(service, "bob", "typed", WINDOW + ", host: '::1'"))
                    .contains("event: done");
            assertThat(streamed(service, "bob", "mine", WINDOW)).contains("There is no named query 'mine'");
            assertThat(streamed(service, "bob", "describe_hd", "")).contains("There is no named query");
            assertThat(streamed(service, "bob", "typed", WINDOW + ", host: '::1', sql_query: 'SELECT 1'"))
                    .contains("There is no argument 'sql_query'");
        }
    }

    @Test
    void whatCannotBeAToolIsRefusedWhenItIsDefined() throws Exception {
        try (RunningService service = startBehindFrontDoor("HD_MCP_WRITES=1")) {
            McpClient alice = as(service, "alice", "a");
            alice.callAsync("define_query", "DELETE FROM flows WHERE dst_port = $port", DEFINITION)
                    .get()
                    .failsWith("REFUSED");
            alice.callAsync("define_query", "FROM read_text($port)", DEFINITION)
                    .get()
                    .failsWith("REFUSED");
            alice.callAsync("define_query", "SELECT $port, $other", DEFINITION)
                    .get()
                    .failsWith("INVALID_SQL", "$other");
            for (String name : List.of("typed", "execute_hd_query", "hd_doctor", "A b")) {
                alice.callAsync("define_query", BY_PORT, DEFINITION.replace("mine", name))
                        .get()
                        .failsWith("INVALID_ARGUMENT", name);
            }
            for (int i = 0; i < DefinedQueries.MAX_PER_CALLER; i++) {
                alice.callAsync("define_query", BY_PORT, DEFINITION.replace("mine", "q" + i))
                        .get()
                        .value();
            }
            alice.callAsync("define_query", BY_PORT, DEFINITION).get().failsWith("BUSY");
            alice.callAsync("define_query", BY_PORT, DEFINITION.replace("mine", "q0"))
                    .get()
                    .value();

            AtomicInteger changes = new AtomicInteger();
            DefinedQueries brief = new DefinedQueries(owner -> changes.incrementAndGet());
            service.vertx()
                    .runOnContext(now ->
                            brief.define(Caller.ANONYMOUS, new ListedTool("x", null, null), Duration.ofMillis(1)));
            await().until(() -> changes.get() == 2);
            assertThat(brief.of(Caller.ANONYMOUS)).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {sql: SELECT 1}                                                                      | needs a description
            {description: d, query: SELECT 1}                                                    | unknown key 'query'
            {description: d, sql: SELECT 1, parameters: {a: {type: text}}}                       | never uses $a
            {description: d, sql: SELECT $a, parameters: {a: {type: ip}}}                        | one of number, integer
            {description: d, sql: SELECT $a, parameters: {a: {type: address, default: 10.0.0}}}  | default of 'a'
            {description: d, sql: SELECT $max_rows, parameters: {max_rows: {type: integer}}}     | must differ from the built-in arguments
            """)
    void aBadFileStopsTheStartWithItsLine(String query, String message) {
        assertThatThrownBy(() -> start("queries:\n  q: " + query))
                .hasMessageContainingAll("queries.yaml line 2", message);
    }

    @Test
    void aBrokenEditKeepsTheLastGoodQueries() throws Exception {
        try (LogLines log = new LogLines();
                RunningService service = start(TYPED)) {
            Files.writeString(folder.resolve("queries.yaml"), "");
            await().until(() -> log.lines.toString().contains("last good list of named queries"));
            assertThat(service.client().toolNames()).contains("typed");
            service.client().call("hd_doctor", "").has("ok: false");
        }
    }
}
