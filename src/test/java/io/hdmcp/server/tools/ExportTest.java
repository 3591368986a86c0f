package io.hdmcp.server.tools;

import static io.hdmcp.testing.TestJson.json;
import static io.hdmcp.testing.TestJson.strictJson;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.model.SpreadsheetText;
import io.hdmcp.model.SqlNames;
import io.hdmcp.segment.PrivateFiles;
import io.hdmcp.testing.LogLines;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExportTest {
    private static final String WINDOW = "start_time: " + RunningService.START;

    private static final String EVERY_TYPE = """
            SELECT src, '2001:db8::1'::INET AS v6, ts, '2026-01-01 00:00:00.123456789'::TIMESTAMP_NS AS ns, ts::TIMESTAMPTZ AS tz,
              ts::TIMESTAMPTZ AT TIME ZONE 'Europe/Berlin' AS berlin, 'infinity'::TIMESTAMP AS never, 9007199254740993::HUGEINT AS big,
              ip_number(v6) AS wide, 1 / 0 AS ratio, 0.5::DOUBLE AS half, INTERVAL '-1500' MICROSECOND AS gap, '' AS empty, NULL::VARCHAR AS nothing,
              {'hosts': [src], 'at': ts, 'n': big, 'r': ratio, 't': 'NaN'} AS nested
            FROM flows ORDER BY ts, src LIMIT 1; -- The first.""";

    @TempDir
    private Path folder;

    private final ManualTimers timers = new ManualTimers();

    @AutoClose
    private static RunningService service;

    @BeforeAll
    static void start() throws Exception {
        service = RunningService.withFlows("HD_MCP_SPILL=20MB");
    }

    private static ToolResult export(String sql, String arguments) throws Exception {
        return service.client().callAsync("export_hd_query", sql, arguments).get();
    }

    private static HttpResponse<String> download(ToolResult export) throws Exception {
        return service.client().download(export.value().get("url").asText());
    }

    private static String exported(String sql, String format) throws Exception {
        return download(export(sql, WINDOW + ", format: '" + format + "'")).body();
    }

    @Test
    void aTruncatedResultNamesTheExportWhichHasEveryRowInOrder() throws Exception {
        ToolResult first = service.client().execute("FROM flows");
        assertThat(first.notes()).contains("export_hd_query");

        String sql = "SELECT n, bytes FROM flows, range(2000) t(n) ORDER BY n DESC, bytes";
        ToolResult export = export(sql, first.fetchId() + ", max_rows: 5")
                .has("row_count: 216000, truncated: false, format: 'csv'");

        HttpResponse<String> file = download(export);
        assertThat(file.body()).hasSize(export.value().get("bytes").asInt()).hasLineCount(216_001);
        assertThat(file.body()
                        .lines()
                        .skip(1)
                        .map(line -> -Integer.parseInt(line.split(",", 2)[0]))
                        .toList())
                .isSorted();
        assertThat(file.headers().firstValue("Content-Disposition").orElseThrow())
                .matches("attachment; filename=\"export-\\w{8}.csv\"");
    }

    @Test
    void csvHasAddressesAsTextAndIsoTimes() throws Exception {
        assertThat(exported(EVERY_TYPE, "csv")).isEqualTo("""
                src,v6,ts,ns,tz,berlin,never,big,wide,ratio,half,gap,empty,nothing,nested
                10.0.1.20,2001:db8::1,2026-01-01T00:00:00Z,2026-01-01T00:00:00.123456789Z,2026-01-01T00:00:00Z,2026-01-01T01:00:00,infinity,\
                9007199254740993,42540766411282592856903984951653826561,inf,0.5,-00:00:00.0015,"",,\
                "{""hosts"":[""10.0.1.20""],""at"":""2026-01-01 00:00:00+00"",""n"":9007199254740993,""r"":""Infinity"",""t"":""NaN""}"
                """);
    }

    @Test
    void jsonLinesAreStrictJson() throws Exception {
        assertThat(exported("SELECT (0 / 0)::VARIANT AS v, to_json([1 / 0]) AS j", "jsonl"))
                .matches("\\{\"v\":\"-?NaN\",\"j\":\\[\"Infinity\"]}\n");
        assertThat(strictJson(exported(EVERY_TYPE, "jsonl"))).isEqualTo(json("""
                {src: '10.0.1.20', v6: '2001:db8::1', ts: '2026-01-01T00:00:00Z', ns: '2026-01-01T00:00:00.123456789Z', tz: '2026-01-01T00:00:00Z',
                 berlin: '2026-01-01T01:00:00', never: 'infinity', big: 9007199254740993, wide: 42540766411282592856903984951653826561,
                 ratio: 'Infinity', half: 0.5, gap: '-00:00:00.0015', empty: '', nothing: null,
                 nested: {hosts: ['10.0.1.20'], at: '2026-01-01 00:00:00+00', n: 9007199254740993, r: 'Infinity', t: 'NaN'}}"""));
    }

    @Test
    void parquetLosesNoDigitAndMarksTimesAsUtc() throws Exception {
        URI url = URI.create(export(EVERY_TYPE, WINDOW + ", format: 'PARQUET'")
                .value()
                .get("url")
                .asText());
        Path file = McpClient.HTTP
                .send(
                        HttpRequest.newBuilder(url).build(),
                        HttpResponse.BodyHandlers.ofFile(folder.resolve("a.parquet")))
                .body();
        try (Connection plain = DriverManager.getConnection("jdbc:duckdb:");
                Statement statement = plain.createStatement()) {
            statement.execute("SET TimeZone = 'UTC'");
            ResultSet row = statement.executeQuery("SELECT to_json(t)::VARCHAR FROM '" + file + "' t");
            assertThat(row.next()).isTrue();
            assertThat(row.getString(1))
                    .contains(
                            "\"src\":\"10.0.1.20\",\"v6\":\"2001:db8::1\",\"ts\":\"2026-01-01 00:00:00+00\",\"ns\":\"2026-01-01 00:00:00.123456789+00\"",
                            "\"berlin\":\"2026-01-01 01:00:00\",\"never\":\"infinity\",\"big\":9007199254740993",
                            "\"wide\":\"42540766411282592856903984951653826561\"",
                            "\"gap\":\"-00:00:00.0015\"",
                            "{\"hosts\":[\"10.0.1.20\"],\"at\":\"2026-01-01 00:00:00+00\",\"n\":9007199254740993");
        }
    }

    @Test
    void onlyCsvEscapesFormulasAndItDoesSoAsTheCommandLineDoes() throws Exception {
        Map<String, String> escaped = new TreeMap<>(Map.of(
                "=1+1",
                "'=1+1",
                " @SUM(A1)",
                "' @SUM(A1)",
                "-2+3",
                "'-2+3",
                "a;=1",
                "a;'=1",
                "a\t\t=1",
                "a\t\t'=1",
                "a;-cmd|x",
                "a;'-cmd|x",
                "\tx",
                "'\tx"));
        Stream.of("curl http://x; -O a", "-5", "-", "10.0.0.1", "é", "it's").forEach(text -> escaped.put(text, text));
        String sql = escaped.keySet().stream()
                .map(SqlNames::literal)
                .collect(joining(", ", "SELECT unnest([", "]) AS \"=name\""));

        assertThat(exported(sql, "csv")).isEqualTo("'=name\n" + String.join("\n", escaped.values()) + "\n");
        assertThat(escaped.keySet().stream().map(SpreadsheetText::escape)).containsExactlyElementsOf(escaped.values());
        assertThat(exported(sql, "jsonl")
                        .lines()
                        .map(line -> strictJson(line).get("=name").asText()))
                .containsExactlyElementsOf(escaped.keySet());
    }

    @Test
    void emptyResultsRepeatedNamesAndPivotsAreExported() throws Exception {
        assertThat(exported("SELECT src FROM flows WHERE bytes < 0", "csv")).isEqualTo("src\n");
        assertThat(exported("SELECT 1 AS a, 2 AS a", "jsonl")).isEqualTo("{\"a\":1,\"a_1\":2}\n");
        assertThat(exported("PIVOT (SELECT protocol FROM flows) ON protocol USING count(*)", "csv"))
                .hasLineCount(2);
        assertThat(exported("SUMMARIZE SELECT src FROM flows", "csv"))
                .contains("src,ADDRESS,9.255.255.255,203.0.113.9,");
    }

    @Test
    void aFailedExportLeavesNoFile() throws Exception {
        List<Path> before = exportFiles();
        export("SELECT if(n < 500000, n, error('late')) FROM range(600000) t(n)", WINDOW)
                .failsWith("INVALID_SQL", "late");
        export("COPY flows TO 'x.csv'", WINDOW).failsWith("REFUSED");
        export("SELECT 1) TO 'x.csv' --", WINDOW).failsWith("INVALID_SQL");
        export("SELECT 1", WINDOW + ", path: 'x.csv'").failsWith("INVALID_ARGUMENT", "path");
        export("SELECT 1", WINDOW + ", format: 'xlsx'").failsWith("INVALID_ARGUMENT", "csv, jsonl, parquet");
        export("SELECT 1", WINDOW + ", fetch_id: 'x'").failsWith("INVALID_ARGUMENT", "not both");
        export("FROM range(1000000000000)", WINDOW).failsWith("TOO_LARGE", "20 MB (HD_MCP_SPILL)");
        await().untilAsserted(() -> assertThat(exportFiles()).isSubsetOf(before));
    }

    private static List<Path> exportFiles() throws IOException {
        return PrivateFiles.list(service.spillFolder(), "*.export");
    }

    @Test
    void onlyAnExportThatWasDownloadedMakesRoomForItsOwnersNext() throws Exception {
        String twelveMegabytes = "SELECT repeat('x', 999) FROM range(12000)";
        ToolResult older = export(twelveMegabytes, WINDOW);
        export(twelveMegabytes, WINDOW).failsWith("BUSY", "download your earlier exports");
        assertThat(download(older).statusCode()).isEqualTo(200);

        ToolResult newer = export(twelveMegabytes, WINDOW);
        assertThat(download(older).statusCode()).isEqualTo(404);
        assertThat(download(newer).statusCode()).isEqualTo(200);
    }

    @Test
    void aLinkIsAuditedFollowsItsEndpointAndExpires() throws Exception {
        try (LogLines log = new LogLines();
                ScriptedProxy proxy = new ScriptedProxy().withEvents(60);
                RunningService timed =
                        RunningService.withProxy(proxy, timers, "HD_MCP_PUBLIC_URL=https://hd.test/ai/mcp/")) {
            McpClient pinned = timed.client().at("/mcp/prod");
            ToolResult export = pinned.callAsync("export_hd_query", "FROM events", WINDOW)
                    .get()
                    .has("expires_at: " + (RunningService.NOW + 3600));
            String url = export.value().get("url").asText();
            assertThat(url).startsWith("https://hd.test/ai/mcp/prod/exports/");
            String link = url.replace("https://hd.test/ai/mcp", timed.mcpUrl().toString());

            assertThat(pinned.download(link).body()).hasLineCount(61);
            assertThat(pinned.download(link.replace("/prod/", "/")).statusCode())
                    .isEqualTo(404);
            assertThat(log.audit().stream()
                            .map(line -> Stream.of("audit", "outcome", "format", "rows")
                                    .map(key -> line.path(key).asText())
                                    .collect(joining(" "))
                                    .strip()))
                    .containsExactly("export OK csv 60", "download OK", "download NO_FETCH");

            timers.advance(Duration.ofMinutes(61));
            await().untilAsserted(() -> assertThat(pinned.download(link).body()).startsWith("NO_FETCH"));
            await().until(() ->
                    PrivateFiles.list(timed.spillFolder(), "*.export").isEmpty());
        }
    }
}
