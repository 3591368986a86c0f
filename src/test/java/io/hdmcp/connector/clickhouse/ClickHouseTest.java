package io.hdmcp.connector.clickhouse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import io.hdmcp.cli.RunningService;
import io.hdmcp.model.error.Failure;
import io.hdmcp.testing.ClickHouseCluster;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.SseClient;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the ClickHouse connector against two real shards of a current ClickHouse version. */
class ClickHouseTest {
    private static final long START = RunningService.START;
    private static final String COUNT = "SELECT count(*) FROM flows";
    private static final String RECORDS = "FROM flows";
    private static final String FLOWS = "tables: {flows: {time_column: ts}}";
    private static final Duration LESS_THAN_IT_WOULD_RUN = Duration.ofSeconds(20);
    private static final String PUSHING = "HD_MCP_WHOLE_WINDOW_RECORDS=0";

    @AutoClose
    private static ClickHouseCluster cluster;

    @BeforeAll
    static void start() throws Exception {
        cluster = ClickHouseCluster.current().withTestData();
        cluster.create("kinds", """
                ts DateTime COMMENT 'When it began', day Date, i Int64, u UInt64, f Float32, d Decimal(18, 4), e Enum8('in' = 1, 'it\\'s' = 2),
                `s.'\\`x` String, fixed FixedString(4), n Nullable(Int8), id UUID, list Array(UInt8), state AggregateFunction(sum, UInt8), I UInt8, twice UInt64 ALIAS u * 2""");
        cluster.run(0, """
                INSERT INTO kinds_part (ts, day, i, u, f, d, e, `s.'\\`x`, fixed, n, list) VALUES
                (1767225600, '2026-01-01', -9223372036854775808, 18446744073709551615, 0.5, 99999999999999.9999, 'it\\'s', 'é\\\\\\'); DROP TABLE kinds --', 'ab', NULL, [1, 2]),
                (1767225660, '2026-01-02', 1, 0, -1, -0.0001, 'in', '\\xff', 'abcd', -128, []), (1767225720, '2026-01-03', 2, 0, 0, 0, 'in', '\\xfe', '', 127, [])""");
    }

    private static RunningService serve(String keys, String... settings) throws Exception {
        return RunningService.withConnectorList(cluster.connectorList(keys), settings);
    }

    private static String as(String user) {
        return "user: " + user + ", password_file: '" + cluster.folder.resolve("password") + "', ";
    }

    /** Creates a view of 3 million rows that evaluates {@code condition} for each row, which can be slow or throw. */
    private static void createSlow(ClickHouseCluster on, int shard, String name, String condition) throws Exception {
        on.run(
                shard,
                "CREATE VIEW " + name + " AS SELECT toDateTime(" + START + ") AS ts, number AS n, " + condition
                        + " AS work FROM numbers(3000000)");
    }

    private static void createSlowOnBothShards(ClickHouseCluster on) throws Exception {
        for (int shard = 0; shard < 2; shard++) {
            createSlow(on, shard, "part", "sleep(0.1)");
        }
        on.run(0, "CREATE TABLE slow (ts DateTime, n UInt64, work UInt8) ENGINE = Distributed(both, default, part)");
    }

    @Test
    void eachTypeComesExactlyOrAsTextOrIsNamedAsLeftOut() throws Exception {
        try (RunningService service = serve("tables: {kinds: {time_column: ts}}")) {
            service.client()
                    .execute("SELECT * EXCLUDE (id) FROM kinds ORDER BY ts LIMIT 2")
                    .hasRows("""
                    [['2026-01-01T00:00:00Z', '2026-01-01T00:00:00Z', '-9223372036854775808', '18446744073709551615', 0.5, '99999999999999.9999', "it's", "é\\\\'); DROP TABLE kinds --", 'ab', null, '[1,2]', '18446744073709551614'],
                     ['2026-01-01T00:01:00Z', '2026-01-02T00:00:00Z', 1, 0, -1.0, -0.0001, 'in', '\\\\xff', 'abcd', -128, '[]', 0]]""");
            service.client()
                    .execute("SELECT count(DISTINCT \"s.'`x\"), sum(d)::VARCHAR FROM kinds")
                    .hasRows("[[3, '99999999999999.9998']]");
            assertThat(service.client().describe("").text())
                    .contains(
                            "When it began",
                            "DECIMAL(38,4)",
                            "'kinds.state' is left out",
                            "'kinds.I' is left out",
                            "\"records\":3");
        }
    }

    @Test
    void aPushedFilterFindsWhatTheEngineFinds() throws Exception {
        String tables = "tables: {kinds: {time_column: ts}}";
        try (RunningService whole = serve(tables);
                RunningService pushing = serve(tables, PUSHING)) {
            Map<String, Integer> sent = Map.ofEntries(
                    entry("\"s.'`x\" = 'é\\''); DROP TABLE kinds --'", 1),
                    entry("\"s.'`x\" = '\\xff'", 3),
                    entry("\"s.'`x\" <> ''", 3),
                    entry("e IN ('it''s', 'nonesuch')", 1),
                    entry("e <> 'in'", 1),
                    entry("fixed = 'ab'", 1),
                    entry("n IS NULL OR n < 0", 2),
                    entry("n IS NOT NULL", 2),
                    entry("u > 9223372036854775807", 1),
                    entry("i IN (-9223372036854775808, 2, 7)", 2),
                    entry("day > '2026-01-01 00:00:01'", 2),
                    entry("day < '2500-01-01' AND day > '1900-01-01'", 3),
                    entry("ts > '2026-01-01 00:00:59.5' AND i < 2", 1),
                    entry("d < 0", 3),
                    entry(
                            "i IN ("
                                    + IntStream.range(0, 14_000)
                                            .mapToObj(n -> "" + (n * 2 + 1000_000))
                                            .collect(joining(","))
                                    + ", 1)",
                            1));
            for (Map.Entry<String, Integer> condition : sent.entrySet()) {
                String sql = "SELECT list(i ORDER BY i) FROM kinds WHERE " + condition.getKey();
                ToolResult pushed = pushing.client()
                        .execute(sql)
                        .hasRows(whole.client().execute(sql).value().get("rows").toString());
                assertThat(pushed.value().at("/fetched/0/records").asInt())
                        .as(Failure.quote(sql))
                        .isEqualTo(condition.getValue());
            }
        }
    }

    @Test
    void onlyListedTablesAndColumnsAreExposed() throws Exception {
        try (RunningService service = serve(
                "tables: {flows: {time_column: ts, columns: [bytes]}, hosts: {}, absent: {}, kinds: {time_column: day}}")) {
            service.client().execute("SELECT count(*) FROM (DESCRIBE flows)").hasRows("[[2]]");
            service.client()
                    .execute("SELECT count(*) FROM hosts", "last_seconds: 1")
                    .hasRows("[[7]]");
            service.client().execute("FROM hosts WHERE addr = '10.0.0.1'").failsWith("INVALID_SQL", "addr");
            assertThat(service.client().describe("").text()).contains("'hosts.addr' is left out", "address_columns");
            service.client().execute("FROM flows_part").failsWith("INVALID_SQL", "no dataset");
            service.client().execute("FROM absent").failsWith("UPSTREAM", "no such table");
            service.client().execute("FROM kinds").failsWith("UPSTREAM", "must be a DateTime");
        }
    }

    @Test
    void estimatesConsentExplainAndTheDoctorWork() throws Exception {
        try (RunningService service = RunningService.withConnectorList(cluster.connectorList(), PUSHING);
                SseClient stream = SseClient.answering(
                        service.client().at(service.streamUrl() + "v1/query"), "{\"sql_query\": \"" + COUNT + "\"}")) {
            stream.expect("accepted");
            assertThat(stream.expect("full_scan").get("records").asInt()).isEqualTo(108);
            JsonNode explained = service.client()
                    .callAsync("explain_hd_query", RECORDS + " WHERE src = '10.0.1.77'", "analyze: true")
                    .get()
                    .value()
                    .at("/datasets/0");
            assertThat(Stream.of("window_records", "pushed_filter", "records_returned")
                            .map(key -> explained.get(key).asText()))
                    .containsExactly("108", "src = '10.0.1.77'", "16");
            assertThat(service.client().call("hd_doctor", "").text())
                    .contains("came back to hd-mcp over HTTP")
                    .doesNotContain("\"fail\"");
            assertThat(service.client()
                            .execute(COUNT, "last_seconds: 5")
                            .hasRows("[[0]]")
                            .notes())
                    .contains("runs from 2026-01-01T00:00:00Z to 2026-01-01T00:10:00Z");
        }
    }

    @Test
    void aProfileCannotShortenAnAnswer() throws Exception {
        try (RunningService lax = serve(as("lax") + FLOWS);
                RunningService locked = serve(as("locked") + FLOWS);
                RunningService both = serve(as("lockedlax") + FLOWS);
                RunningService wrong = serve("user: lax, " + FLOWS)) {
            assertThat(lax.client().execute(COUNT).text())
                    .matches("(UPSTREAM|INCOMPLETE): .*Limit for result exceeded.*");
            locked.client().execute(COUNT).hasRows("[[108]]");
            assertThat(locked.client().describe("").text()).contains("readonly=1");
            both.client().execute(COUNT).failsWith("REFUSED", "skip_unavailable_shards=0");
            wrong.client().execute(COUNT).failsWith("REFUSED", "password_file");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"pinned", "binary", "odd", "locked", "narrow"})
    void anUnusualProfileGetsTheSameAnswers(String user) throws Exception {
        try (RunningService service = serve(as(user) + FLOWS, PUSHING)) {
            service.client()
                    .execute("SELECT count(*), max(dst_port) FROM (FROM flows LIMIT 500)")
                    .hasRows("[[108, 50000]]");
            service.client()
                    .execute("SELECT count(*), max(dst_port) FROM flows")
                    .hasRows("[[108, 50000]]");
            service.client()
                    .execute("SELECT count(*), sum(bytes), min(ts) FROM flows WHERE dst_port = 65000")
                    .hasRows("[[0, null, null]]");
        }
    }

    @Test
    void noAnswerComesFromTheQueryCache() throws Exception {
        cluster.create("growing", "ts DateTime");
        try (RunningService cached = serve(as("cached") + "tables: {growing: {time_column: ts}}");
                RunningService locked = serve(as("lockedcached") + FLOWS)) {
            cached.client().execute("SELECT count(*) FROM growing").hasRows("[[0]]");
            cluster.run(0, "INSERT INTO growing VALUES (" + START + ")");
            cached.client().execute("SELECT count(*) FROM growing").hasRows("[[1]]");
            locked.client().execute(COUNT).failsWith("REFUSED", "use_query_cache=0");
        }
    }

    @Test
    void aLimitOnGroupsMakesItFetchTheRecords() throws Exception {
        cluster.run(0, "CREATE VIEW many AS SELECT number AS n, 1 AS unused FROM numbers(200000)");
        try (RunningService service = serve(as("fewgroups") + "tables: {many: {}}", PUSHING)) {
            service.client()
                    .execute("SELECT count(DISTINCT n) FROM many")
                    .hasRows("[[200000]]")
                    .has("fetched: [{dataset: 'many', records: 200000, filter: null, columns: ['n']}]");
        }
    }

    @Test
    void theDoctorWarnsIfACancelCouldKillNothing() throws Exception {
        try (RunningService narrow = serve(as("narrow") + FLOWS);
                RunningService usual = serve(FLOWS)) {
            assertThat(narrow.client().call("hd_doctor", "").text())
                    .contains("cannot kill a statement", "system.processes");
            assertThat(usual.client().call("hd_doctor", "").text()).contains("may kill its own statements");
        }
    }

    @Test
    void aComputedColumnThatFailsAffectsOnlyTheQueriesThatUseIt() throws Exception {
        cluster.run(
                0,
                "CREATE DICTIONARY names (k UInt64, v String) PRIMARY KEY k SOURCE(NULL()) LAYOUT(FLAT()) LIFETIME(0)");
        cluster.run(0, """
      CREATE TABLE akvorado (ts DateTime, Bytes UInt64, Packets UInt64, PacketSize UInt64 ALIAS intDiv(Bytes, Packets),
        Bits UInt64 ALIAS Bytes * 8) ENGINE = MergeTree ORDER BY ts""");
        cluster.run(
                0,
                "CREATE TABLE named (ts DateTime, n UInt64, name String ALIAS dictGetOrDefault('default.names', 'v', n, '')) ENGINE = Memory");
        cluster.run(0, "INSERT INTO akvorado VALUES (%1$d, 100, 0), (%1$d, 60, 2)".formatted(START));
        cluster.run(0, "INSERT INTO named VALUES (%d, 1)".formatted(START));
        for (String size : List.of("HD_MCP_WHOLE_WINDOW_RECORDS=100", PUSHING)) {
            try (RunningService service =
                    serve(as("narrow") + "tables: {akvorado: {time_column: ts}, named: {time_column: ts}}", size)) {
                McpClient client = service.client();
                client.execute("SELECT sum(Bits) FROM akvorado").hasRows("[[1280]]");
                client.execute("SELECT PacketSize FROM akvorado WHERE Packets > 0")
                        .hasRows("[[30]]");
                client.execute("SELECT max(PacketSize) FROM akvorado")
                        .failsWith("UPSTREAM", "Division by zero", "'PacketSize'");
                client.execute("SELECT n FROM named").hasRows("[[1]]");
                client.execute("SELECT name FROM named").failsWith("REFUSED", "dictGet");
                String counted = client.execute("SELECT count(*) FROM akvorado")
                        .hasRows("[[2]]")
                        .fetchId();
                client.followUp("SELECT max(Bits) FROM akvorado", counted).failsWith("NOT_FETCHED", "Bits");
                if (!size.equals(PUSHING)) {
                    client.followUp("SELECT max(Packets) FROM akvorado", counted)
                            .hasRows("[[2]]");
                }
                assertThat(client.call("hd_doctor", "").text()).doesNotContain("\"fail\"");
            }
        }
    }

    @Test
    void goflowsAddressesAreReadRightOrRefused() throws Exception {
        cluster.create(
                "goflow", "ts DateTime, sampler_address FixedString(16), src_addr FixedString(16), etype UInt32");
        cluster.run(0, """
      INSERT INTO goflow VALUES (1767225600, unhex('c0000201'), unhex('0a000001'), 2048), (1767225601, unhex('c0000201'), unhex('2a09'), 34525),
        (1767225602, unhex('20010db8000000000000000000000001'), '', 2048), (1767225603, '', unhex('00000000000000000000ffff0a000001'), 2048)""");
        cluster.run(0, "CREATE VIEW untyped AS SELECT ts, src_addr FROM goflow");
        cluster.run(0, "CREATE VIEW typed AS SELECT ts, CAST(src_addr AS IPv6) AS addr FROM goflow");
        String keys = "address_columns: [goflow.sampler_address, goflow.src_addr, untyped.src_addr],"
                + " tables: {goflow: {time_column: ts, columns: [sampler_address, src_addr]}, untyped: {time_column: ts}, typed: {time_column: ts}}";
        for (String size : List.of("HD_MCP_WHOLE_WINDOW_RECORDS=100", PUSHING)) {
            try (RunningService service = serve(keys, size)) {
                McpClient client = service.client();
                client.execute("SELECT sampler_address, src_addr FROM goflow ORDER BY ts")
                        .hasRows(
                                "[['192.0.2.1', '10.0.0.1'], ['192.0.2.1', '2a09::'], ['2001:db8::1', '0.0.0.0'], ['::', '10.0.0.1']]");
                client.execute("SELECT count(*) FROM goflow WHERE src_addr = '10.0.0.1'")
                        .hasRows("[[2]]");
                client.execute("SELECT src_addr, count(*) FROM goflow WHERE src_addr <<= '10.0.0.0/8' GROUP BY 1")
                        .hasRows("[['10.0.0.1', 2]]");
                client.execute("SELECT count(*) FROM goflow WHERE src_addr = 'a00:1::'")
                        .hasRows("[[0]]");
                client.execute("SELECT count(*) FROM untyped WHERE src_addr = '10.0.0.1'")
                        .failsWith("REFUSED", "'src_addr'", "first four bytes", "etype");
                client.execute("SELECT addr FROM typed WHERE ts = '2026-01-01 00:00:01'")
                        .hasRows("[['2a09::']]");
                client.execute("SELECT src_addr FROM untyped WHERE ts = '2026-01-01 00:00:01'")
                        .failsWith("REFUSED", "first four bytes");
            }
        }
    }

    @Test
    void aViewIsNotCutShortAndMillisecondsAreNoEmptyAnswer() throws Exception {
        cluster.run(0, "CREATE VIEW once AS SELECT DISTINCT number FROM numbers(100000)");
        cluster.run(0, "CREATE VIEW millis AS SELECT toUInt64(1767225600000) AS ts");
        try (RunningService service = serve(as("lax") + "tables: {once: {}, millis: {time_column: ts}}")) {
            assertThat(service.client().execute("SELECT count(*) FROM once").text())
                    .matches("(UPSTREAM|INCOMPLETE): .*DISTINCT.*");
            service.client().execute("SELECT count(*) FROM millis").failsWith("UPSTREAM", "not in Unix seconds");
        }
    }

    @Test
    void aShardsProfileCannotShortenAnAnswer() throws Exception {
        cluster.run(1, "CREATE VIEW far AS SELECT DISTINCT number FROM numbers(100000)");
        cluster.run(0, "CREATE TABLE far (number UInt64) ENGINE = Distributed(lax, default, far)");
        assertThat(Long.parseLong(cluster.run(0, "SELECT count() FROM far"))).isLessThan(100_000);
        try (RunningService service = serve("tables: {far: {}}")) {
            assertThat(service.client().execute("SELECT count(*) FROM far").text())
                    .matches("(UPSTREAM|INCOMPLETE): .*DISTINCT.*");
        }
    }

    /**
     * Starts an HTTP gateway that applies {@code rewrite} to each statement and forwards it to ClickHouse. If
     * {@code givesUp} matches the statement, the gateway answers 504 without waiting for ClickHouse.
     */
    private static HttpServer gateway(UnaryOperator<String> rewrite, Predicate<String> givesUp) throws IOException {
        HttpServer gateway = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        HttpClient onward = HttpClient.newHttpClient();
        gateway.createContext("/", exchange -> {
            try (exchange) {
                String statement =
                        rewrite.apply(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
                var reply = onward.sendAsync(
                        HttpRequest.newBuilder(URI.create(cluster.url() + exchange.getRequestURI()))
                                .POST(HttpRequest.BodyPublishers.ofString(statement))
                                .build(),
                        HttpResponse.BodyHandlers.ofByteArray());
                if (givesUp.test(statement)) {
                    exchange.sendResponseHeaders(504, -1);
                } else {
                    exchange.sendResponseHeaders(reply.join().statusCode(), 0);
                    exchange.getResponseBody().write(reply.join().body());
                }
            }
        });
        gateway.start();
        return gateway;
    }

    private static RunningService serveThrough(HttpServer gateway, String keys) throws Exception {
        return RunningService.withConnectorList(
                cluster.connectorList(keys)
                        .replace(
                                cluster.url(),
                                "http://127.0.0.1:" + gateway.getAddress().getPort()),
                PUSHING);
    }

    @Test
    void aStatementThatAGatewayGivesUpOnIsKilled() throws Exception {
        createSlow(cluster, 0, "behind", "sleep(0.5)");
        String running = "SELECT 1 FROM system.processes WHERE query LIKE '%behind%FORMAT Native'";
        HttpServer gateway = gateway(
                same -> same,
                statement -> statement.endsWith("FORMAT Native")
                        && await().until(() -> !cluster.run(0, running).isEmpty(), runs -> runs));
        try (RunningService service = serveThrough(gateway, "tables: {behind: {time_column: ts}}")) {
            service.client().execute("SELECT work FROM behind").failsWith("UPSTREAM", "504");
            await().atMost(LESS_THAN_IT_WOULD_RUN)
                    .until(() -> cluster.run(0, running).isEmpty());
        } finally {
            gateway.stop(0);
        }
    }

    @Test
    void aReplyThatEndsEarlyAsIfItWereWholeIsAnError() throws Exception {
        HttpServer gateway = gateway(
                statement -> statement.replaceFirst(" SETTINGS .* FORMAT Native", " LIMIT 10$0"), statement -> false);
        try (RunningService service = serveThrough(gateway, FLOWS)) {
            service.client().execute(RECORDS).failsWith("INCOMPLETE", "counts 108 rows", "sent 10");
            service.client().execute(RECORDS + " WHERE protocol = 6").failsWith("INCOMPLETE", "sent 10");
            service.client().execute(COUNT + " GROUP BY ts").failsWith("INCOMPLETE", "counts 108 rows");
            service.client().execute(COUNT + " WHERE protocol = 6 GROUP BY ts").failsWith("INCOMPLETE");
        } finally {
            gateway.stop(0);
        }
    }

    @Test
    void aStatementNamesItsQueryAndCallerAndIsKilledOnCancel() throws Exception {
        createSlow(cluster, 0, "slow", "sleep(0.5)");
        String running =
                "SELECT query_id, query, Settings FROM system.processes WHERE query LIKE '%work%FORMAT JSONCompact'";
        try (RunningService service = serve(
                "tables: {slow: {time_column: ts}}",
                PUSHING,
                "HD_MCP_AUTH=front-door",
                "HD_MCP_TRUSTED_PROXIES=127.0.0.1")) {
            McpClient client = service.client().with("X-Forwarded-User", "zoe */ x");
            ToolResult submitted = client.callAsync(
                            "submit_hd_query", "SELECT 'a secret' FROM slow WHERE work = 1", "query_qos: 200")
                    .get();
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> !cluster.run(0, running).isEmpty());
            assertThat(cluster.run(0, running))
                    .startsWith(submitted.value().get("query_id").asText())
                    .contains("\"user\":\"zoe ", "priority = 56", "'readonly'")
                    .doesNotContain("secret");

            client.call("cancel_hd_query", submitted.queryId());

            await().atMost(LESS_THAN_IT_WOULD_RUN)
                    .until(() -> cluster.run(0, running).isEmpty());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shard", "query"})
    void whatStopsInTheMiddleOfAnAggregationMakesItAnError(String stopped) throws Exception {
        try (ClickHouseCluster own = ClickHouseCluster.current()) {
            createSlowOnBothShards(own);
            try (RunningService service =
                    RunningService.withConnectorList(own.connectorList("tables: {slow: {time_column: ts}}"))) {
                CompletableFuture<ToolResult> answer =
                        service.client().executeAsync("SELECT sum(work), count(*) FROM slow");
                String summing = " WHERE query LIKE '%sum(%' AND query NOT LIKE '%LIKE%'";
                await().until(() ->
                        !own.run(1, "SELECT 1 FROM system.processes" + summing).isEmpty());

                if (stopped.equals("query")) {
                    own.run(1, "KILL QUERY" + summing);
                } else {
                    own.kill(1);
                }

                assertThat(answer.get().text()).matches("(UPSTREAM|INCOMPLETE): .*");
            }
        }
    }

    @Test
    void aFailureAfterSomeRowsIsNeverAShortAnswer() throws Exception {
        createSlow(cluster, 0, "failing", "throwIf(number = 2000000)");
        try (RunningService service = serve("tables: {failing: {time_column: ts}}")) {
            McpClient session = service.session();
            // The server closes the connection after its error, which may come while the download is paused.
            for (int run = 0; run < 15; run++) {
                session.execute("SELECT n, work FROM failing").failsWith("INCOMPLETE", "throwIf", "code 395");
            }
            session.execute("SELECT sum(work) FROM failing").failsWith("UPSTREAM", "throwIf");
            session.followUp("SELECT count(*) FROM failing").failsWith("NO_FETCH");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shard", "server", "query"})
    void whatStopsInTheMiddleOfAFetchMakesItAnError(String stopped) throws Exception {
        try (ClickHouseCluster own = ClickHouseCluster.current()) {
            createSlowOnBothShards(own);
            try (RunningService service =
                    RunningService.withConnectorList(own.connectorList("tables: {slow: {time_column: ts}}"), PUSHING)) {
                McpClient client = service.client();
                // The query has a filter, so the service cannot detect missing rows from the window's record count.
                String id = client.callAsync("submit_hd_query", "SELECT work FROM slow WHERE n > 5", "")
                        .get()
                        .queryId();
                await().atMost(Duration.ofMinutes(1))
                        .until(() -> client.call("hd_query_status", id)
                                        .value()
                                        .get("records")
                                        .asLong()
                                > 0);

                if (stopped.equals("query")) {
                    own.run(0, "KILL QUERY WHERE query LIKE '%FORMAT Native'");
                } else {
                    own.kill(stopped.equals("shard") ? 1 : 0);
                }

                assertThat(client.call("hd_query_status", id + ", wait_seconds: 45")
                                .has("state: 'failed'")
                                .value()
                                .get("error")
                                .asText())
                        .startsWith("INCOMPLETE");
            }
        }
    }
}
