package io.hdmcp.connector.clickhouse;

import static io.hdmcp.testing.TestJson.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.ClickHouseCluster;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Tests what is pushed down to two real ClickHouse shards for a large window. Each answer is compared with the answer
 * from a fetch of the whole window.
 */
class ClickHousePushdownTest {
    /** From 2025-10-04 to 2025-10-28, in which Lord Howe Island and Berlin both change their clocks. */
    private static final String WINDOW = "start_time: 1759536000, end_time: 1761609600, max_rows: 500";

    @AutoClose
    private static ClickHouseCluster cluster;

    @AutoClose
    private static RunningService whole;

    @AutoClose
    private static RunningService pushing;

    private static String everything;

    @BeforeAll
    static void start() throws Exception {
        cluster = ClickHouseCluster.current();
        cluster.create("flows", """
                ts DateTime('America/Lima'), ended Nullable(DateTime64(9, 'Asia/Tokyo')), src IPv6, dst IPv4, dst_port UInt16, protocol UInt8,
                tcp_flags UInt8, packets Nullable(Int32), bytes UInt64, sampling_rate UInt64, site LowCardinality(String), ratio Float64""");
        cluster.run(0, """
                INSERT INTO flows SELECT 1759536000 + number * 200 + number % 7,
                  if(number % 11 = 0, NULL, fromUnixTimestamp64Nano(toInt64((toInt64(number % 9) - 4) * 60000000000 + [-501, -500, -1, 0, 1][number % 5 + 1]))),
                  if(number % 13 = 0, '2001:db8::1', concat('::ffff:10.0.', toString(number % 3), '.', toString(number % 4))), toIPv4(3221225984 + number % 17),
                  [22, 53, 443][number % 3 + 1], [6, 17][number % 2 + 1], 2, if(number % 5 = 0, NULL, toInt32(number % 100) - 60),
                  if(number % 6 = 0, 44, toUInt64(18446744073709551615 - cityHash64(number) % 1000)), [1, 1000][number % 2 + 1], ['a', 'é', ''][number % 3 + 1], number % 4 / 8
                FROM numbers(10000)""");
        cluster.run(0, "CREATE TABLE listed (ip IPv6, net String, kind String) ENGINE = Memory");
        cluster.run(
                0,
                "INSERT INTO listed VALUES ('::ffff:10.0.1.1', '10.0.1.0/24', 'scan'), ('::1', '2001:db8::/32', 'c2')");
        String list = cluster.connectorList("tables: {flows: {time_column: ts}, listed: {}}");
        whole = RunningService.withConnectorList(list, "HD_MCP_QUERIES_PATH=conf/queries.yaml");
        pushing = RunningService.withConnectorList(
                list, "HD_MCP_QUERIES_PATH=conf/queries.yaml", "HD_MCP_WHOLE_WINDOW_RECORDS=5000");
        everything = whole.client()
                        .execute("SELECT count(*) FROM flows, listed", WINDOW)
                        .fetchId() + ", max_rows: 500";
    }

    private static void assertSame(ToolResult actual, ToolResult expected) {
        Function<ToolResult, List<String>> rows = result -> result.value()
                .get("rows")
                .valueStream()
                .map(JsonNode::toString)
                .sorted()
                .toList();
        assertThat(actual.value().get("columns")).isEqualTo(expected.value().get("columns"));
        assertThat(rows.apply(actual)).isEqualTo(rows.apply(expected));
        assertThat(expected.value().get("truncated").asBoolean()).isFalse();
    }

    private static JsonNode explain(RunningService service, String sql) throws Exception {
        return service.client()
                .callAsync("explain_hd_query", sql, WINDOW)
                .get()
                .value()
                .at("/datasets/0");
    }

    /**
     * Runs the cases in {@code sql/clickhouse-pushdown.txt}. A case is one line of SQL that reads flows, followed by
     * its expectations. Each expectation is a key of the result's {@code fetched} entry for flows and that key's value,
     * or {@code declined} and part of the reason why the grouping is not pushed down.
     */
    @TestFactory
    Stream<DynamicTest> cases() throws Exception {
        String text = Files.readString(
                Path.of(getClass().getResource("/sql/clickhouse-pushdown.txt").toURI()));
        return Arrays.stream(text.replaceAll("(?m)^#.*\n", "").strip().split("\n\n+"))
                .map(each -> each.lines().toList())
                .map(lines ->
                        DynamicTest.dynamicTest(lines.get(0), () -> run(lines.get(0), lines.subList(1, lines.size()))));
    }

    private static void run(String sql, List<String> expectations) throws Exception {
        ToolResult expected = whole.client().followUp(sql, everything);
        ToolResult pushed = pushing.client().execute(sql, WINDOW);
        assertSame(pushed, expected);
        assertSame(pushing.client().followUp(sql, pushed.fetchId() + ", max_rows: 500"), expected);
        JsonNode fetched = pushed.value()
                .get("fetched")
                .valueStream()
                .filter(table -> table.get("dataset").asText().equals("flows"))
                .findFirst()
                .orElseThrow();
        assertThat(expectations).isNotEmpty();
        for (String expectation : expectations) {
            String[] keyAndValue = expectation.split(" ", 2);
            JsonNode actual = fetched.path(keyAndValue[0]);
            if (keyAndValue[0].equals("declined")) {
                assertThat(explain(pushing, sql).path("grouping_reason").asText())
                        .as(sql)
                        .contains(keyAndValue[1]);
            } else {
                assertThat(actual.isTextual() ? actual.asText() : actual.toString())
                        .as(sql)
                        .isEqualTo(keyAndValue[1]);
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            top_talkers       | top: 5
            top_talkers       | network: '10.0.1.0/24'
            host_peers        | host: '10.0.1.1'
            port_users        | port: 53
            traffic_by_minute | network: '2001:db8::/32'
            find_sweeps       | min_targets: 2
            """)
    void theShippedNamedQueriesThatAggregateRecordsAreGrouped(String name, String parameters) throws Exception {
        String arguments = parameters + ", start_time: 1759536000, end_time: 1760636000, max_rows: 500";
        ToolResult pushed = pushing.client().call(name, arguments);

        assertSame(pushed, whole.client().call(name, arguments));
        assertThat(pushed.value().get("rows")).isNotEmpty();
        assertThat(pushed.value().at("/fetched/0").has("grouping")).isTrue();
    }

    @Test
    void groupsAnswerCoarserQuestionsAndNameTheCallForOthers() throws Exception {
        String hourly = "SELECT date_trunc('hour', ts), src, sum(bytes) FROM flows GROUP BY ALL";
        String fetch = pushing.client().execute(hourly, WINDOW).fetchId() + ", max_rows: 500";
        for (String sql : List.of(
                "SELECT ts::DATE, ip_prefix(src, 16), avg(bytes), count(*) FROM flows GROUP BY ALL",
                "SELECT count(DISTINCT src), sum(bytes * 8) FROM flows WHERE src <<= '10.0.1.0/24' AND ts >= '2025-10-05 03:00:00'")) {
            assertSame(pushing.client().followUp(sql, fetch), whole.client().followUp(sql, everything));
        }
        for (String sql : List.of(
                "FROM flows LIMIT 1",
                "SELECT max(bytes) FROM flows",
                "SELECT count(*) FROM flows WHERE bytes > 5",
                "SELECT count(*) FROM flows WHERE ts >= '2025-10-05 03:00:01'",
                "SELECT count(packets) FROM flows",
                "SELECT count(DISTINCT date_trunc('minute', ts)) FROM flows",
                "PIVOT flows ON site USING count(*) GROUP BY protocol")) {
            assertRefusedWithAWorkingCall(sql, fetch);
        }
    }

    @Test
    void someColumnsAnswerOnlyTheQuestionsAboutThem() throws Exception {
        String fetch = pushing.client()
                .execute("SELECT median(packets) FROM flows WHERE protocol = 6", WINDOW)
                .fetchId();
        String same = "SELECT mode(abs(packets) > 1), count(*) FROM flows WHERE protocol = 6 AND packets > 0";
        assertSame(pushing.client().followUp(same, fetch), whole.client().followUp(same, everything));
        assertRefusedWithAWorkingCall("SELECT count(site) FROM flows WHERE protocol = 6", fetch);
        assertRefusedWithAWorkingCall("SELECT count(DISTINCT f) FROM flows f WHERE protocol = 6", fetch);
        assertRefusedWithAWorkingCall("SELECT count(packets) FROM flows", fetch);
    }

    @Test
    void aFetchThatAListNarrowedRefusesQuestionsBeyondTheList() throws Exception {
        String fetch = pushing.client()
                .execute("SELECT src FROM flows JOIN listed ON src = ip", WINDOW)
                .fetchId();
        assertRefusedWithAWorkingCall("SELECT count(*) FROM flows JOIN listed ON src <<= net", fetch);
        assertRefusedWithAWorkingCall("SELECT count(*) FROM flows LEFT JOIN listed ON src = ip", fetch);
    }

    private static void assertRefusedWithAWorkingCall(String sql, String fetch) throws Exception {
        ToolResult refused = pushing.client().followUp(sql, fetch);
        refused.failsWith("NOT_FETCHED", "Call execute_hd_query with {");
        String arguments = refused.text().replaceFirst("(?s).*Call execute_hd_query with \\{(.*)}", "$1");
        ToolResult answered = pushing.client()
                .call("execute_hd_query", arguments)
                .has("start_time: 1759536000, end_time: 1761609600");
        if (!sql.contains("LIMIT")) {
            assertSame(answered, whole.client().followUp(sql, everything));
        }
    }

    @Test
    void explainSaysWhatIsPushedOrWhyNot() throws Exception {
        String sql = "SELECT src, sum(bytes) FROM flows GROUP BY src";
        JsonNode large = explain(pushing, sql);
        JsonNode small = explain(whole, sql);

        assertThat(large.get("pushed_grouping").asText()).isEqualTo("count(*), sum(bytes) by src");
        assertThat(large.get("pushed_columns")).isEqualTo(json("['src', 'bytes']"));
        assertThat(List.of(small.get("pushed_grouping"), small.get("pushed_columns")))
                .allMatch(JsonNode::isNull);
        assertThat(List.of(small.get("grouping_reason"), small.get("columns_reason")))
                .allMatch(reason -> reason.asText().contains("fetched whole"));
        assertThat(explain(pushing, "FROM flows").get("columns_reason").asText())
                .contains("every column");
        assertThat(pushing.client()
                        .callAsync("explain_hd_query", sql, WINDOW + ", analyze: true")
                        .get()
                        .value()
                        .at("/datasets/0/records_returned")
                        .asInt())
                .isEqualTo(13);
        whole.client().execute(sql, WINDOW).has("fetched: [{dataset: 'flows', records: 10000, filter: null}]");
    }

    private static RunningService serveCollector(String keys) throws Exception {
        return RunningService.withConnectorList(
                cluster.connectorList(keys), "HD_MCP_QUERIES_PATH=conf/queries.yaml", "HD_MCP_WHOLE_WINDOW_RECORDS=0");
    }

    @Test
    void akvoradosViewAppliesSamplingAndIsFilteredAndGroupedInTheStore() throws Exception {
        cluster.run(0, """
                CREATE TABLE akvorado (TimeReceived DateTime, SamplingRate UInt64, SrcAddr IPv6, DstAddr IPv6, SrcPort UInt16, DstPort UInt16, Proto UInt32,
                  Bytes UInt64, Packets UInt64, PacketSize UInt64 ALIAS intDiv(Bytes, Packets)) ENGINE = MergeTree ORDER BY TimeReceived""");
        cluster.run(0, """
                INSERT INTO akvorado SELECT 1767225600 + number, [0, 1000][number % 2 + 1], '::ffff:10.0.0.1', '::ffff:192.0.2.9', 40000, 443, 6, 100 * sign(number), sign(number)
                FROM numbers(601)""");
        try (RunningService service = serveCollector("tables: {akvorado: {time_column: TimeReceived}}")) {
            McpClient client = service.client();
            ToolResult top = client.call("top_talkers", "last_seconds: 9000, network: '10.0.0.0/8'")
                    .hasRows("[['10.0.0.1', 30030000, 300300, 600, 100.0]]");
            assertThat(top.notes()).isEqualTo("[]");
            assertThat(top.value().at("/fetched/0/filter").asText()).contains("10.0.0.0/8");
            assertThat(top.value().at("/fetched/0/groups").asInt()).isEqualTo(2);
            ToolResult billed = client.call("billing_percentile", "last_seconds: 9000, network: '10.0.0.0/8'");
            assertThat(billed.value().at("/rows/1/1").asLong()).isEqualTo(15_015_000L * 8 / 300);
            assertThat(billed.value().at("/fetched/0").has("groups")).isTrue();
            for (String hunt : List.of("find_sweeps", "find_beacons", "find_long_connections", "find_large_uploads")) {
                assertThat(client.call(hunt, "last_seconds: 9000").hasRows("[]").notes())
                        .doesNotContain("could not be checked");
            }
        }
    }

    @Test
    void goflow2sViewHasItsDurationsAndAnActiveWindowLooksBack() throws Exception {
        cluster.run(0, """
                CREATE TABLE goflow (time_flow_start_ns DateTime64(9), time_flow_end_ns DateTime64(9), sampling_rate UInt64, src_addr FixedString(16), dst_addr FixedString(16),
                  etype UInt32, proto UInt32, bytes UInt64, packets UInt64) ENGINE = MergeTree ORDER BY time_flow_start_ns""");
        cluster.run(0, """
                INSERT INTO goflow SELECT 1767225600 + 300 * (toInt64(number) - 2), 1767225600 + [-1, 300, 0][number + 1], 10, toFixedString(unhex('0a000001'), 16),
                  toFixedString(unhex('c0000209'), 16), 0x800, 17, 60, 1 FROM numbers(3)""");
        String keys =
                "address_columns: [goflow.src_addr, goflow.dst_addr], tables: {goflow: {time_column: time_flow_start_ns}}";
        String active = "start_time: 1767225600, window_by: 'active'";
        try (RunningService service = serveCollector(keys);
                RunningService refusing = serveCollector("full_scan: refuse, " + keys)) {
            McpClient client = service.client();
            client.execute("SELECT src, dst, sum(bytes) FROM goflow_flows GROUP BY ALL")
                    .hasRows("[['10.0.0.1', '192.0.2.9', 600]]");
            client.execute("SELECT sum(bytes) FROM goflow_flows", active).hasRows("[[1200]]");
            client.execute(
                            "SELECT sum(amount) FROM (SELECT spread(ts, end_ts, bytes, INTERVAL 5 MINUTE) FROM goflow_flows)",
                            active)
                    .hasRows("[[900.0]]");
            client.call("find_long_connections", "start_time: 1767225600, min_minutes: 10")
                    .has("total_rows: 1");
            refusing.client().execute("FROM goflow_flows", active).failsWith("REFUSED", "full_scan");
        }
    }
}
