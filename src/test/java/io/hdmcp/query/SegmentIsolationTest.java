package io.hdmcp.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.cli.RunningService;
import io.hdmcp.connector.files.FollowedPath;
import io.hdmcp.connector.files.ServedFiles;
import io.hdmcp.segment.PrivateFiles;
import io.hdmcp.segment.ProcessFolder;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.ToolResult;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The engine may read every segment, so only the guard keeps a caller's SQL to the caller's own fetch. */
class SegmentIsolationTest {
    private static final String SECRET = "swordfish";

    @TempDir
    private static Path folder;

    @AutoClose
    private static ScriptedProxy proxy;

    @AutoClose
    private static RunningService service;

    private static List<Path> segments;
    private static String ownFetch;

    /**
     * Gives another caller two fetches: one of the dataset secrets, which is also cached in memory, and one from an HD
     * Proxy.
     */
    @BeforeAll
    static void start() throws Exception {
        FollowedPath secrets = RunningService.follow(
                "secrets",
                ServedFiles.writeOldFile(folder.resolve("s.csv"), ("name\n" + SECRET + "\n").getBytes(UTF_8)));
        proxy = new ScriptedProxy().withEvents(60);
        service = RunningService.withFilesAndProxy(
                List.of(secrets, RunningService.follow("flows", RunningService.flowsFile())), proxy);
        McpClient other = service.session();
        other.followUp(
                        "FROM secrets",
                        other.execute("FROM secrets", "proxy_name: 'local'").fetchId())
                .hasRows("[['" + SECRET + "']]");
        other.execute("FROM events", "proxy_name: 'prod'").value();
        segments = List.of(
                secrets.followers().get(0).status().snapshot().segments().get(0).path(),
                PrivateFiles.list(service.spillFolder(), "*.parquet").get(0));
        ownFetch = service.client().execute("FROM flows", "proxy_name: 'local'").fetchId();
    }

    private static List<ToolResult> askEveryWay(String sql) throws Exception {
        McpClient client = service.client();
        return List.of(
                client.execute(sql, "proxy_name: 'local'"),
                client.followUp(sql, ownFetch),
                client.callAsync("explain_hd_query", sql, "proxy_name: 'local'").get(),
                client.callAsync(
                                "explain_hd_query",
                                sql,
                                "proxy_name: 'local', analyze: true, start_time: " + (RunningService.START + 30))
                        .get());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "FROM '%s'",
                "FROM \"%s\"",
                "FROM read_parquet('%s')",
                "FROM flows, parquet_scan(['%s'])",
                "FROM parquet_metadata('%s')",
                "FROM read_blob('%s')",
                "FROM glob('%s')",
                "FROM query_table('%s')",
                "FROM histogram('%s', name)",
                "FROM histogram_values(\"%s\", name)",
                "FROM pragma_table_info('%s')",
                "PIVOT '%s' ON name",
                "WITH a AS (PIVOT \"%1$s\" ON name), \"%1$s\" AS (SELECT 1) FROM a",
                "SUMMARIZE '%s'",
                "PIVOT '%s' ON name IN ('a')",
                "SELECT (FROM '%s' LIMIT 1) FROM flows",
                "FROM flows, unnest((SELECT list(t) FROM '%s' t))",
                "WITH a AS (FROM \"%1$s\"), \"%1$s\" AS (SELECT 1) FROM a",
                "WITH RECURSIVE \"%1$s\" AS (FROM \"%1$s\" UNION FROM \"%1$s\") FROM \"%1$s\"",
                "WITH RECURSIVE \"%1$s\" AS (FROM \"%1$s\") FROM \"%1$s\"",
                "WITH x AS (COPY flows TO '%s') SELECT 1"
            })
    void noSqlReadsASegmentByItsPath(String template) throws Exception {
        for (Path segment : segments) {
            for (Path target : List.of(segment, segment.resolveSibling("*.parquet"))) {
                askEveryWay(template.formatted(target)).forEach(result -> result.failsWith("REFUSED"));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "FROM events",
                "FROM temp.main.secrets",
                "FROM \"dataset\tflows\"",
                "FROM duckdb_views()",
                "FROM duckdb_views",
                "FROM sqlite_master",
                "FROM information_schema.views",
                "FROM duckdb_external_file_cache()",
                "SHOW ALL TABLES",
                "SELECT current_setting('allowed_directories')",
                "SELECT pg_get_viewdef(1)",
                "SELECT filename FROM flows",
                "SELECT flows.filename, file_row_number FROM flows",
                "SELECT src::VARCHAR::INTEGER FROM flows",
                "SELECT bytes::TINYINT FROM flows",
                "SELECT count(*) FROM flows WHERE bytes::TINYINT = 1",
                "SELECT error(ts::VARCHAR) FROM flows"
            })
    void noSqlReachesTheCatalogAndNoErrorShowsAPath(String sql) throws Exception {
        List<ToolResult> results = askEveryWay(sql);
        assertThat(results.subList(0, 2))
                .allSatisfy(result -> assertThat(result.text()).matches("(?s)(REFUSED|INVALID_SQL|NOT_FETCHED): .*"));
        results.forEach(SegmentIsolationTest::showsNoPath);
    }

    @Test
    void theCatalogShowsTheProxysDatasetsOrTheFetchsAndFetchesNothing() throws Exception {
        McpClient client = service.client();
        for (String sql : List.of(
                "SHOW TABLES",
                "SELECT table_name FROM information_schema.tables ORDER BY 1",
                "SELECT DISTINCT table_name FROM information_schema.columns ORDER BY 1",
                "SELECT table_name FROM duckdb_tables() ORDER BY 1",
                "SELECT DISTINCT table_name FROM duckdb_columns() ORDER BY 1")) {
            client.execute(sql, "proxy_name: 'local'")
                    .hasRows("[['flows'], ['secrets']]")
                    .has("fetched: []");
            client.execute(sql, "proxy_name: 'prod'").hasRows("[['events']]");
            client.followUp(sql, ownFetch).hasRows("[['flows']]");
        }
    }

    @Test
    void aFollowUpReachesOnlyTheDatasetsOfItsFetch() throws Exception {
        service.client().followUp("FROM secrets", ownFetch).failsWith("NOT_FETCHED");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "FROM flows a JOIN flows b USING (src) WHERE a.bytes > 5 LIMIT 3",
                "DESCRIBE flows",
                "SUMMARIZE flows",
                "SELECT count(*) FROM flows"
            })
    void noResultOrPlanShowsAPath(String sql) throws Exception {
        for (ToolResult result : askEveryWay(sql)) {
            assertThat(result.isError()).as(result.text()).isFalse();
            showsNoPath(result);
        }
    }

    private static void showsNoPath(ToolResult result) {
        assertThat(result.text())
                .doesNotContain(SECRET, ProcessFolder.NAME_PREFIX)
                .doesNotContainIgnoringCase("parquet");
    }
}
