package io.hdmcp.cli;

import static io.hdmcp.testing.TestJson.strictJson;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.connector.files.ServedFiles;
import io.hdmcp.segment.FolderLock;
import io.hdmcp.segment.PrivateFiles;
import io.hdmcp.testing.ScriptedProxy;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueryCommandTest {
    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

    private int query(String... arguments) throws Exception {
        String[] line = Stream.concat(
                        Stream.of("query", "--data", RunningService.flowsFile().toString()), Arrays.stream(arguments))
                .toArray(String[]::new);
        return Main.run(
                Map.of("PROXY_CONFIG_PATH", "target/absent.yaml"),
                new PrintWriter(out),
                new PrintWriter(err, true),
                line);
    }

    @Test
    void aTableIsAlignedAndSafeForATerminal() throws Exception {
        assertThat(
                        query(
                                "--start",
                                "2026-01-01",
                                "SELECT src, sum(bytes) AS total, chr(27) AS e, NULL AS n FROM flows GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 2"))
                .isZero();
        assertThat(out).hasToString("""
                src          total       e     n
                -----------  ----------  ----  ----
                10.0.1.5     6000000000  \\x1b  NULL
                192.0.2.101     1400000  \\x1b  NULL
                (2 rows)
                """);
    }

    @Test
    void theDataOptionSelectsItsConnectorAndErrorsNameTheFlags(@TempDir Path folder) throws Exception {
        Path list = Files.writeString(folder.resolve("proxies.yaml"), "proxies: {lab: {url: 'http://127.0.0.1:1'}}");
        assertThat(Main.run(
                        Map.of("PROXY_CONFIG_PATH", list.toString()),
                        new PrintWriter(out),
                        new PrintWriter(err, true),
                        "query",
                        "--data",
                        RunningService.flowsFile().toString(),
                        "SELECT count(*) FROM flows"))
                .isZero();
        assertThat(out.toString()).contains("108");

        assertThat(query("--demo", "SELECT 1")).isEqualTo(2);
        assertThat(err.toString()).contains("--proxy is missing");
    }

    @ParameterizedTest
    @CsvSource({"start, 10", "active, 15"})
    void aDatedListJoinsToTheFlowsOfEitherKindOfWindow(String windowBy, String bytes, @TempDir Path folder)
            throws Exception {
        Path edge = ServedFiles.writeOldFile(folder.resolve("edge.csv"), """
                ts,end_time,dst,bytes
                2026-03-01 09:50:00,2026-03-01 10:10:00,192.0.2.1,5
                2026-03-01 10:05:00,2026-03-01 10:06:00,192.0.2.2,10
                2026-03-01 10:05:00,2026-03-01 10:06:00,198.51.100.1,20
                """.getBytes(UTF_8));
        Path list = ServedFiles.writeOldFile(
                folder.resolve("iocs.csv"), "first_seen_utc,net\n2025-06-01 00:00:00,192.0.2.0/24\n".getBytes(UTF_8));
        assertThat(query(
                        "--data",
                        edge.toString(),
                        "--list",
                        "bad=" + list,
                        "--window-by",
                        windowBy,
                        "--start",
                        "2026-03-01T10:00:00Z",
                        "--format",
                        "csv",
                        "SELECT sum(bytes) AS total FROM edge JOIN bad ON dst <<= net"))
                .as(err::toString)
                .isZero();
        assertThat(out.toString().lines()).containsExactly("total", bytes);
    }

    @Test
    void aFeedWithOnlyCommentsIsAnEmptyList(@TempDir Path folder) throws Exception {
        Path edge = ServedFiles.writeOldFile(folder.resolve("edge.csv"), "dst\n192.0.2.1\n".getBytes(UTF_8));
        Path feed = ServedFiles.writeOldFile(
                folder.resolve("feed.txt"), "# DstIP\n# 0 entries at Thu, 01 Jan 2026 01:00:00 GMT\n".getBytes(UTF_8));
        assertThat(query(
                        "--data",
                        edge.toString(),
                        "--list",
                        feed.toString(),
                        "--format",
                        "csv",
                        "SELECT count(*) AS clean FROM edge ANTI JOIN feed ON dst <<= net"))
                .as(err::toString)
                .isZero();
        assertThat(out.toString().lines()).containsExactly("clean", "1");
    }

    /** The test holds the lock of the import, so that the import outlasts the query's deadline. */
    @Test
    void aQueryWaitsForItsImportEvenWhenAnotherDatasetIsMalformed(@TempDir Path folder) throws Exception {
        Path malformed = Files.writeString(folder.resolve("bad.csv"), "a,b\n1,2\n1,2,3\n");
        Path cache = folder.resolve("cache");
        Map<String, String> settings = Map.of(
                "PROXY_CONFIG_PATH",
                "target/absent.yaml",
                "HD_MCP_CACHE_DIR",
                cache.toString(),
                "HD_MCP_QUERY_TIMEOUT",
                "3s");
        String flows = RunningService.flowsFile().toString();
        Main.run(
                settings,
                new PrintWriter(new StringWriter()),
                new PrintWriter(err),
                "query",
                "--data",
                flows,
                "FROM flows");
        Path entry = PrivateFiles.list(PrivateFiles.list(cache, "*").get(0), "dataset-*")
                .get(0)
                .toRealPath();
        FutureTask<Integer> query = new FutureTask<>(() -> Main.run(
                settings,
                new PrintWriter(out),
                new PrintWriter(err, true),
                "query",
                "--data",
                flows,
                "--data",
                malformed.toString(),
                "SELECT count(*) FROM flows"));
        Thread command = new Thread(query);

        try (FolderLock importing = FolderLock.tryAcquire(entry)) {
            assertThat(importing).isNotNull();
            Files.setLastModifiedTime(entry, FileTime.from(Instant.now().plusSeconds(600)));
            command.start();
            await().until(() -> query.isDone() || isWaitingForAnImport(command));
        }

        assertThat(query.get()).as(err.toString()).isZero();
        assertThat(out.toString()).contains("108");
    }

    private static boolean isWaitingForAnImport(Thread command) {
        List<String> methods = Stream.of(command.getStackTrace())
                .map(StackTraceElement::getMethodName)
                .toList();
        return methods.containsAll(List.of("ask", "join", "park"));
    }

    @Test
    void csvKeepsTextAsText() throws Exception {
        assertThat(
                        query(
                                "--format",
                                "csv",
                                "SELECT 'a,\"b\"' AS \"=x\", '' AS b, NULL AS c, '=1+1' AS d, -5 AS e, -9007199254740993 AS f, 1e7 * 3 AS g"))
                .isZero();
        assertThat(out).hasToString("'=x,b,c,d,e,f,g\n\"a,\"\"b\"\"\",\"\",,'=1+1,-5,-9007199254740993,30000000\n");
    }

    @Test
    void jsonIsTheResultObjectWithEveryRow() throws Exception {
        assertThat(query("--format", "json", "SELECT src FROM flows, range(100)"))
                .isZero();
        JsonNode result = strictJson(out.toString());
        assertThat(result.get("rows")).hasSize(10_800);
        assertThat(Stream.of("row_count", "total_rows", "truncated", "full_scan")
                        .map(key -> result.get(key).asText()))
                .containsExactly("10800", "10800", "false", "true");
    }

    @Test
    void aLateFailurePrintsNoRows() throws Exception {
        assertThat(query(
                        "--format",
                        "csv",
                        "SELECT CASE WHEN range = 600000 THEN error('late') ELSE range END FROM range(700000)"))
                .isEqualTo(1);
        assertThat(out.toString()).isEmpty();
        assertThat(err.toString()).startsWith("INVALID_SQL: ").contains("late");
    }

    @ParameterizedTest
    @CsvSource({
        "--last 15, --last is '15'",
        "--last 5m --start 1, --last stands for both",
        "--format xml, --format",
        "--start soon, ISO 8601",
        "--proxy prod, Pass one of: local"
    })
    void wrongUsageExitsWithTwo(String options, String cause) throws Exception {
        assertThat(query((options + " x").split(" "))).isEqualTo(2);
        assertThat(err.toString()).contains(cause);
    }

    @Test
    void aListWithADateIsCutByTheWindowUnlessToldOtherwise(@TempDir Path folder) throws Exception {
        Path list = Files.writeString(
                folder.resolve("ioc.csv"), "ip,added\n192.0.2.44,2025-03-01\n192.0.2.53,2026-01-01\n");
        String join = "SELECT count(*) AS n FROM flows JOIN ioc ON dst = ip";
        query("--data", list.toString(), "--start", "2026-01-01", "--format", "csv", join);
        assertThat(err.toString()).contains("flows by ts, ioc by added");
        query(
                "--data",
                list.toString(),
                "--start",
                "2026-01-01",
                "--format",
                "csv",
                "--time-column",
                "ts",
                "--time-column",
                "ioc=none",
                join);
        assertThat(out).hasToString("n\n1\nn\n11\n");
        assertThat(query("--time-column", "iocs=none", join)).isEqualTo(1);
        assertThat(err.toString()).contains("'iocs=none' names no dataset");
    }

    @Test
    void aMalformedFileIsNamedOnlyToTheQueryThatNeedsIt(@TempDir Path folder) throws Exception {
        String bad = ServedFiles.writeOldFile(folder.resolve("bad.csv"), "a,b\n1,2\n1,2,3\n".getBytes(UTF_8))
                .toString();
        String empty = Files.createDirectory(folder.resolve("empty")).toString();
        assertThat(query("--data", bad, "FROM flows")).isZero();
        assertThat(query("--data", bad, "--data", empty, "FROM empty")).isEqualTo(1);
        assertThat(err.toString()).contains("no file is there yet").doesNotContain("bad.csv");
        assertThat(query("--data", bad, "FROM bad")).isEqualTo(1);
        assertThat(err.toString()).contains("hd-mcp: " + bad + ", line 3");
        assertThat(query("--data", bad, "FROM misspelt")).isEqualTo(1);
        assertThat(err.toString()).containsPattern("It has: .*bad");
    }

    @Test
    void aMissingFileIsNamed() throws Exception {
        assertThat(query("--data", "absent.csv", "SELECT 1")).isEqualTo(1);
        assertThat(err.toString()).isEqualToIgnoringNewLines("hd-mcp: absent.csv: there is no such file or folder.");
    }

    @Test
    void theCallerIsTheLocalUserAndTheAccessRulesApply(@TempDir Path folder) throws Exception {
        try (ScriptedProxy proxy = new ScriptedProxy().withEvents(60)) {
            Path list = Files.writeString(
                    folder.resolve("p.yaml"),
                    "proxies: {prod: {url: '" + proxy.url() + "', allow_groups: [owner, viewer]}}");
            for (String role : List.of("owner", "viewer")) {
                StringWriter said = new StringWriter();
                Map<String, String> environment = Map.of(
                        "PROXY_CONFIG_PATH",
                        list.toString(),
                        "FERMIHDI_DATA_RETURN_HOST",
                        "127.0.0.1",
                        "HD_MCP_USER",
                        "alice",
                        "HD_MCP_ROLE",
                        role);
                Main.run(
                        environment,
                        new PrintWriter(said),
                        new PrintWriter(said),
                        "query",
                        "SELECT count(*) FROM events");
                assertThat(said.toString())
                        .contains(role.equals("owner") ? "60" : "REFUSED: SQL needs a role in HD_MCP_SQL_ROLES");
            }
            assertThat(proxy.requests)
                    .filteredOn(request -> request.path().endsWith("select"))
                    .singleElement()
                    .satisfies(select -> assertThat(Stream.of("X-Forwarded-User", "X-Forwarded-Groups")
                                    .map(select.header()))
                            .containsExactly("alice", "owner"));
        }
    }
}
