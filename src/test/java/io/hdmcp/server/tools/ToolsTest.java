package io.hdmcp.server.tools;

import static io.hdmcp.cli.RunningService.NOW;
import static io.hdmcp.cli.RunningService.START;
import static io.hdmcp.testing.TestJson.json;
import static io.hdmcp.testing.TestJson.strictJson;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.model.Json;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the tools' arguments, the limit on a result's size, and follow-ups, as an assistant uses them. */
class ToolsTest {
    private static final String COUNT = "SELECT count(*) FROM flows";
    private static final String FIRST_MINUTE = "start_time: %d, end_time: %d".formatted(START, START + 60);

    @AutoClose
    private static RunningService service;

    private final McpClient client = service.client();

    @BeforeAll
    static void start() throws Exception {
        service = RunningService.withFlows();
    }

    @Test
    void theResultObjectHasExactlyTheseKeys() throws Exception {
        ToolResult result = client.execute("SELECT src FROM flows WHERE false");
        result.has("""
                columns: [{name: 'src', type: 'ADDRESS'}], rows: [], row_count: 0, total_rows: 0, truncated: false,
                start_time: %d, end_time: %d, full_scan: false, now: %2$d, notes: [],
                fetched: [{dataset: 'flows', records: 108, filter: null}]""".formatted(START, NOW));
        assertThat(result.value().fieldNames())
                .toIterable()
                .containsExactly(
                        "columns rows row_count total_rows truncated fetch_id query_id start_time end_time full_scan fetched now elapsed_ms notes"
                                .split(" "));
        assertThat(result.value().get("fetch_id").asText()).matches("[0-9a-f]{32}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "start_time: '1767225600', end_time: 1767226200.0, query_qos: '10'",
                "start_time: 1.7672256e9, end_time: ' 1767226200 ', last_seconds: null, proxy_name: null, max_rows: null",
                "start_time: '2026-01-01T00:00:00Z', end_time: '2026-01-01T00:10:00.000Z', proxy_name: 'local'",
                "start_time: '2026-01-01', end_time: '2026-01-01 00:10'",
                "start_time: '2026-01-01T02:00:00+02:00', end_time: '2025-12-31T18:40:00-0530'"
            })
    void oneWindowInManySpellings(String arguments) throws Exception {
        client.execute(COUNT, arguments)
                .hasRows("[[108]]")
                .has("start_time: %d, end_time: %d".formatted(START, START + 600));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            query_qos: 256                                 | query_qos is '256'. It must be a whole number from 1 to 255
            query_qos: 0                                   | from 1 to 255
            query_qos: true                                | from 1 to 255
            start_time: 1767225600000                      | milliseconds
            end_time: '1767225600000'                      | milliseconds
            start_time: 1767225600.5                       | a whole second
            start_time: -5                                 | a whole second since 1970
            start_time: ''                                 | ISO 8601
            start_time: 'yesterday'                        | ISO 8601
            start_time: '2026-02-30'                       | ISO 8601
            startTime: 1767225600                          | no argument 'startTime'. The arguments are proxy_name, sql_query, last_seconds, start_time
            start_time: 1767225600, end_time: 1767225600   | empty or reversed
            start_time: 1767226200, end_time: 1767225600   | empty or reversed
            start_time: 1767230000                         | in the future
            last_seconds: 60, end_time: 1767226200         | last_seconds cannot be combined with start_time or end_time
            last_seconds: 0                                | 1 or more
            last_seconds: 86400000000                      | beyond 1970
            max_rows: 0                                    | from 1 to 500
            proxy_name: 'prod'                             | no Proxy 'prod'. Pass one of: local
            proxy_name: 5                                  | must be a string
            """)
    void aBadArgumentIsNamed(String arguments, String cause) throws Exception {
        client.execute(COUNT, arguments).failsWith("INVALID_ARGUMENT", cause);
    }

    @Test
    void missingSqlIsAToolError() throws Exception {
        client.execute(null, "").failsWith("INVALID_ARGUMENT", "sql_query is missing");
    }

    @Test
    void theWindowIncludesItsStartAndNotItsEnd() throws Exception {
        client.execute(
                        "SELECT min(ts), max(ts), count(*) FROM flows",
                        "start_time: %d, end_time: %d".formatted(START + 5, START + 20))
                .hasRows("[['2026-01-01T00:00:05Z', '2026-01-01T00:00:10Z', 3]]");
    }

    @Test
    void anEmptyWindowShowsWhereTheRecordsAre() throws Exception {
        ToolResult result = client.execute(COUNT, "start_time: '2024-01-01', end_time: '2024-01-02'")
                .hasRows("[[0]]");
        assertThat(result.notes())
                .contains(
                        "no records from 2024-01-01T00:00:00Z",
                        "now 2026-01-01T01:13:20Z",
                        "2026-01-01T00:00:00Z to 2026-01-01T00:10:00Z");
    }

    @Test
    void aTrimmedResultHasTheTrueTotal() throws Exception {
        client.execute("FROM flows", "max_rows: 107").has("row_count: 107, total_rows: 108, truncated: true");
        client.execute("FROM flows", "max_rows: 108").has("row_count: 108, total_rows: 108, truncated: false");
        ToolResult capped =
                client.execute("FROM range(1000000)", "max_rows: 9999").has("row_count: 500, total_rows: 1000000");
        assertThat(capped.notes()).contains("500 of 1000000", "Aggregate");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-- all\nSELECT * FROM flows",
                "FROM flows",
                "(FROM flows LIMIT 8) UNION ALL (FROM flows LIMIT 100)",
                "FROM flows; -- LIMIT 1",
                "FROM flows WHERE src <> '::1'; -- LIMIT 1"
            })
    void theBudgetHoldsHoweverTheSqlIsWritten(String sql) throws Exception {
        ToolResult result = client.execute(sql).has("row_count: 50, total_rows: 108, truncated: true");
        assertThat(result.value().get("rows")).hasSize(50);
    }

    @Test
    void rowsStopAtTheByteBudget() throws Exception {
        ToolResult result = client.execute("SELECT '" + "é".repeat(1000) + "' AS text FROM flows")
                .has("row_count: 15, total_rows: 108, truncated: true");
        assertThat(result.notes()).contains("32 KB");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "string_agg('x', '')",
                "string_agg('😀\"\n', '')",
                "list(range)",
                "list({a: range, b: 'x'})",
                "histogram(range)"
            })
    void aHugeCellIsCutAndMarked(String aggregate) throws Exception {
        ToolResult result = client.execute("SELECT 7, " + aggregate + " FROM range(200000)")
                .has("row_count: 1, total_rows: 1, truncated: true");
        JsonNode rows = result.value().get("rows");
        assertThat(rows.toString().getBytes(UTF_8).length).isBetween(25_000, 32_000);
        assertThat(rows.at("/0/0").asInt()).isEqualTo(7);
        assertThat(rows.at("/0/1").asText()).endsWith("...[cut]").doesNotContain("?");
    }

    @Test
    void halfACharacterInARequestLeavesTheReplyWellFormed() throws Exception {
        String call =
                McpClient.toolCall(1, "describe_hd", null, "dataset: 'HALF'").replace("HALF", "\\ud800 and");
        ToolResult.of(client.post(call).body()).failsWith("INVALID_ARGUMENT", " and'");
    }

    @Test
    void anErrorAfterTheShownRowsIsStillAnError() throws Exception {
        client.execute("SELECT CASE WHEN range = 5000000 THEN error('late') ELSE range END FROM range(6000000)")
                .failsWith("INVALID_SQL", "late");
    }

    @Test
    void aFollowUpUsesTheLatestFetchOfItsOwnSession() throws Exception {
        McpClient one = service.session();
        McpClient other = service.session();
        one.followUp(COUNT).failsWith("NO_FETCH", "fetch_id");
        String whole = one.execute("SELECT count(src) FROM flows").fetchId();
        other.followUp(COUNT).failsWith("NO_FETCH");
        other.execute(COUNT, FIRST_MINUTE);
        one.followUp("SELECT sum(bytes) FROM flows").hasRows("[[6028067692]]").has(whole);
        other.followUp(COUNT, "proxy_name: 'local'").has("end_time: " + (START + 60));
        service.session().followUp(COUNT, whole).hasRows("[[108]]");
    }

    @Test
    void withNoSessionAFollowUpNeedsTheId() throws Exception {
        String fetchId = client.execute(COUNT).fetchId();
        client.followUp(COUNT).failsWith("NO_FETCH", "fetch_id");
        client.followUp(COUNT, fetchId).hasRows("[[108]]");
        client.followUp(COUNT, "fetch_id: 'guess'").failsWith("NO_FETCH", "Fetch again");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "SELECT nope FROM flows | last_seconds: 5",
                "SELECT error(uid) FROM (SELECT 1::TEXT AS uid) | last_seconds: 5",
                "FROM flows | startTime: 5",
                "FROM flows | proxy_name: null, max_rows: 0"
            })
    void aFailedFetchIsNotReplacedByTheOneBefore(String sql, String arguments) throws Exception {
        McpClient session = service.session();
        String earlier = session.execute(COUNT, "proxy_name: 'local'").fetchId();
        assertThat(session.execute(sql, arguments).isError()).isTrue();
        session.followUp(COUNT, "proxy_name: 'local'").failsWith("NO_FETCH", "failed");
        session.followUp(COUNT, earlier).hasRows("[[108]]");
    }

    @Test
    void argumentsThatAreNoObjectFailTheLatestFetchToo() throws Exception {
        McpClient session = service.session();
        session.execute(COUNT);
        String call =
                json("{jsonrpc: '2.0', id: 1, method: 'tools/call', params: {name: 'execute_hd_query', arguments: '{}'}}")
                        .toString();
        ToolResult.of(session.post(call).body()).failsWith("INVALID_ARGUMENT", "not a JSON object");
        session.followUp(COUNT).failsWith("NO_FETCH", "failed");
    }

    @Test
    void aFollowUpCannotReadWhatItsFetchLacks() throws Exception {
        client.execute(COUNT);
        client.followUp(COUNT, client.execute("SELECT 1").fetchId()).failsWith("NOT_FETCHED", "does not hold 'flows'");
    }

    @Test
    void manyAssistantsAtOnceEachGetTheirOwnAnswer() throws Exception {
        String sql = "SELECT count(*), %d FROM flows";
        String shared = client.execute(COUNT).fetchId();
        List<CompletableFuture<ToolResult>> answers = IntStream.range(0, 100)
                .mapToObj(i -> i % 2 == 0
                        ? client.callAsync("execute_hd_query", sql.formatted(i), "end_time: " + (START + 6))
                        : client.callAsync("execute_raw_sql_query", sql.formatted(i), shared))
                .toList();
        for (int i = 0; i < answers.size(); i++) {
            answers.get(i).get().hasRows("[[" + (i % 2 == 0 ? 3 : 108) + ", " + i + "]]");
        }
    }

    @Test
    void describeGivesColumnsRangeAndTheTimeNow() throws Exception {
        JsonNode catalog =
                client.describe("dataset: 'FLOWS'").has("now: " + NOW).value();
        assertThat(catalog.at("/proxies/0/state").asText()).isEqualTo("up");
        JsonNode flows = catalog.at("/proxies/0/datasets/0");
        assertThat(flows.at("/columns/1")).isEqualTo(json("{name: 'src', type: 'ADDRESS'}"));
        assertThat(Stream.of("time_column", "records", "start_time", "end_time")
                        .map(key -> flows.get(key).asText()))
                .containsExactly("ts", "108", "1767225600", "1767226200");
        client.describe("dataset: 'flow'").failsWith("INVALID_ARGUMENT", "Pass one of: flows");
    }

    @Test
    void theStreamPortServesTheSameCatalogue() throws Exception {
        assertThat(strictJson(
                        McpClient.get(service.streamUrl().resolve("v1/catalog")).body()))
                .isEqualTo(client.describe("").value());
        assertThat(McpClient.get(service.streamUrl().resolve("v1/catalog?proxy_name=nope"))
                        .statusCode())
                .isEqualTo(400);
    }

    @Test
    void inputSchemasSuitTheStrictestHosts() throws Exception {
        JsonNode tools = strictJson(client.post(json("{jsonrpc: '2.0', id: 1, method: 'tools/list'}")
                                .toString())
                        .body())
                .at("/result/tools");
        assertThat(tools.valueStream().map(tool -> tool.get("name").asText()))
                .containsExactly(
                        "execute_hd_query",
                        "execute_raw_sql_query",
                        "chart_hd_query",
                        "export_hd_query",
                        "explain_hd_query",
                        "submit_hd_query",
                        "describe_hd",
                        "hd_query_status",
                        "cancel_hd_query",
                        "hd_query_log",
                        "hd_doctor");
        assertThat(Json.bytes(tools)).hasSizeLessThan(11_500);
        assertThat(tools.toString()).doesNotContain("anyOf", "oneOf", "$ref", "exclusiveM");
        for (JsonNode tool : tools) {
            assertThat(tool.at("/annotations/readOnlyHint").asBoolean()).isTrue();
            assertThat(tool.at("/inputSchema/properties"))
                    .isNotEmpty()
                    .allMatch(property -> property.path("type").isTextual() && property.has("description"));
        }
    }
}
