package io.hdmcp.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.ServedFiles;
import io.hdmcp.testing.McpClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the SQL of the manual. */
class RecipesTest {
    @TempDir
    private static Path folder;

    @AutoClose
    private static RunningService inPlace;

    @AutoClose
    private static RunningService pushing;

    @BeforeAll
    static void start() throws Exception {
        Path blocked = ServedFiles.writeOldFile(
                folder.resolve("blocked.txt"),
                "192.0.2.0/24 ; range\n192.0.2.44 ; c2\n203.0.113.0/24 ; drop zone\n".getBytes(UTF_8));
        Path conn = ServedFiles.writeOldFile(folder.resolve("conn.json"), """
                {"ts":1767225660,"id.orig_h":"10.0.0.1","id.resp_h":"192.0.2.1","duration":600,"conn_state":"SF","orig_ip_bytes":6000}
                """.getBytes(UTF_8));
        inPlace = RunningService.withFiles(List.of(
                RunningService.follow("flows", RunningService.flowsFile()),
                RunningService.follow("blocked", blocked),
                RunningService.follow("conn", conn)));
        pushing = RunningService.withDatasets(
                List.of(
                        RunningService.load("flows", RunningService.flowsFile()),
                        RunningService.load("blocked", blocked)),
                "HD_MCP_WHOLE_WINDOW_RECORDS=0",
                RunningService.NOTHING_CACHED);
    }

    private static List<String> blocksOf(String page) throws IOException {
        return Pattern.compile("(?s)```sql\n(.*?)```")
                .matcher(Files.readString(Path.of("docs", page)))
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    private static String recipeWith(String text) throws IOException {
        return blocksOf("reference/sql.md").stream()
                .filter(sql -> sql.contains(text))
                .findFirst()
                .orElseThrow();
    }

    @TestFactory
    Stream<DynamicTest> eachRunsAndFindsSomething() throws Exception {
        assertThat(blocksOf("reference/sql.md")).hasSizeGreaterThan(8);
        return Stream.concat(blocksOf("reference/sql.md").stream(), blocksOf("flows.md").stream())
                .map(sql -> DynamicTest.dynamicTest(sql, () -> {
                    JsonNode rows = inPlace.client().execute(sql).value().get("rows");
                    assertThat(rows).isNotEmpty();
                    if (!sql.contains("conn_flows")) {
                        pushing.client().execute(sql).hasRows(rows.toString());
                    }
                }));
    }

    @Test
    void theLongestMatchCountsEachFlowOnce() throws Exception {
        McpClient client = inPlace.client();
        JsonNode expected = client.execute("""
                SELECT CASE WHEN dst = '192.0.2.44' THEN 'c2' WHEN dst <<= '192.0.2.0/24' THEN 'range' WHEN dst <<= '203.0.113.0/24' THEN 'drop zone' END AS note,
                  count(*), sum(bytes) FROM flows WHERE note IS NOT NULL GROUP BY ALL ORDER BY ALL""").value().get("rows");
        assertThat(expected.toString()).contains("c2", "drop zone");
        client.execute("SELECT replace(note, '; ', ''), * EXCLUDE (note) FROM (" + recipeWith("masklen")
                        + ") ORDER BY 1")
                .hasRows(expected.toString());
    }

    /** The data has a one-byte flow in each hour, around each of Berlin's two clock changes in 2025. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2025-03-28T23:00:00Z | 71 | [["2025-03-29", 24], ["2025-03-30", 23], ["2025-03-31", 24]]
            2025-10-24T22:00:00Z | 73 | [["2025-10-25", 24], ["2025-10-26", 25], ["2025-10-27", 24]]
            """)
    void localDaysFollowAChangeOfClocks(Instant midnight, int hours, String days, @TempDir Path own) throws Exception {
        String rows = IntStream.range(0, hours)
                .mapToObj(hour -> midnight.plusSeconds(3600L * hour) + ",1\n")
                .collect(joining("", "ts,bytes\n", ""));
        try (ServedFiles served = new ServedFiles(
                ServedFiles.writeOldFile(own.resolve("f.csv"), rows.getBytes(UTF_8)),
                ReadOptions.DEFAULTS,
                own.resolve("cache"))) {
            served.query(recipeWith("::DATE AS day").replace("FROM flows", "FROM d"))
                    .hasRows(days);
        }
    }
}
