package io.hdmcp.bench;

import static io.hdmcp.bench.BenchEnvironment.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.model.SqlNames;
import io.hdmcp.segment.PrivateFiles;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Measures imports and queries under {@code --data}, against a running DuckDB on the same files. */
final class FileBench {
    private static final long MILLION = 1_000_000;
    private static final int MEMORY_MB = 1000;

    private final BenchEnvironment environment;
    private final Path cache;
    private long peakMegabytes;

    FileBench(BenchEnvironment environment) {
        this.environment = environment;
        this.cache = environment.folder.resolve("file-cache");
    }

    void imports() throws Exception {
        for (String format : List.of("csv", "csv.gz", "json", "parquet")) {
            Path file = write("flows." + format, 10 * MILLION);
            Path converted = environment.folder.resolve("converted.parquet");
            double[] millis = BenchEnvironment.medianMillis(
                    0,
                    3,
                    () -> firstImport(file, 10 * MILLION),
                    () -> environment.sql.execute("COPY (FROM " + literal(file) + ") TO " + literal(converted)));
            ratio("a first import of 10 million rows of `." + format + "`", millis[0], millis[1]);
            delete(file, converted, cache);
        }
    }

    void queries() throws Exception {
        long rows = 30 * MILLION;
        Path parquet = write("flows.parquet", rows);
        Path csv = write("flows.csv", rows);
        try (ChildJvm service = serve("--data", parquet.toString())) {
            double[] millis = BenchEnvironment.medianMillis(
                    10,
                    15,
                    () -> topTen(service, "flows", rows),
                    () -> environment.queryBaseline(environment.duckdb, literal(parquet), rows));
            ratio("top ten of 30 million flows, against the user's Parquet", millis[0], millis[1]);
            millis = BenchEnvironment.medianMillis(
                    0,
                    3,
                    () -> topTen(service, "flows", rows),
                    () -> environment.queryBaseline(environment.duckdb, literal(csv), rows));
            ratio("the same, against CSV", millis[0], millis[1]);

            String oneAddress = "SELECT sum(bytes) FROM %s WHERE src = '10.0.0.7'";
            long total = baselineValue(oneAddress.formatted(literal(parquet)));
            millis = BenchEnvironment.medianMillis(
                    50,
                    31,
                    () -> ask(service, oneAddress.formatted("flows"), "", total),
                    () -> baselineValue(oneAddress.formatted(literal(parquet))));
            ratio("one address in those flows", millis[0], millis[1]);

            comparePrefixWithAddress(service, parquet, "src", "4,096");
            comparePrefixWithAddress(service, parquet, "dst", "65,536");
        }
        delete(parquet, csv, cache);
    }

    private void comparePrefixWithAddress(ChildJvm service, Path parquet, String column, String distinct)
            throws Exception {
        String top = "SELECT sum(bytes) FROM %s GROUP BY %s ORDER BY 1 DESC LIMIT 10";
        long byPrefix = baselineValue(top.formatted(literal(parquet), "rtrim(" + column + ", '0123456789')"));
        long byAddress = baselineValue(top.formatted(literal(parquet), column));
        double[] millis = BenchEnvironment.medianMillis(
                3,
                9,
                () -> ask(service, top.formatted("flows", "ip_prefix(" + column + ", 24)"), "", byPrefix),
                () -> ask(service, top.formatted("flows", column), "", byAddress));
        ratio(
                "grouping them by `ip_prefix`, against by the address, of which there are " + distinct,
                millis[0],
                millis[1]);
    }

    void hundredMillion() throws Exception {
        Path large = write("large.csv", 100 * MILLION);
        Path medium = write("medium.csv", 10 * MILLION);
        Path small = write("small.csv", MILLION);
        double[] millis = BenchEnvironment.medianMillis(
                0, 1, () -> firstImport(medium, 10 * MILLION), () -> firstImport(large, 100 * MILLION));
        ratio("a first import of 100 million rows of CSV, against 10 million", millis[1], millis[0]);
        peak("peak memory in that", peakMegabytes);

        millis = BenchEnvironment.medianMillis(
                1, 7, () -> startAndStop("--data", large.toString()), () -> startAndStop("--demo"));
        ratio("a second start on them, against a start with `--demo`", millis[0], millis[1]);

        try (ChildJvm service = serve(
                "--data",
                large.toString(),
                "--data",
                medium.toString(),
                "--data",
                small.toString(),
                "--data",
                writeIndicators().toString())) {
            millis = BenchEnvironment.medianMillis(
                    30,
                    31,
                    () -> lastQuarterHour(service, "large", 100 * MILLION),
                    () -> lastQuarterHour(service, "small", MILLION));
            ratio("their last 15 minutes, against those of 1 million", millis[0], millis[1]);
            millis = BenchEnvironment.medianMillis(
                    2, 7, () -> topTen(service, "large", 100 * MILLION), () -> topTen(service, "medium", 10 * MILLION));
            ratio("their top ten, against that of 10 million", millis[0], millis[1]);

            String generated = "(" + BenchRecords.select(100 * MILLION) + ")";
            String percentile =
                    "SELECT quantile_disc(total, 0.95) FROM (SELECT sum(bytes) AS total FROM %s GROUP BY %s)";
            long expectedPercentile = baselineValue(percentile.formatted(generated, "ts // 300000000"));
            long expectedMatches =
                    baselineValue("SELECT count(*) FROM " + generated + " WHERE dst - 3221225984 < 50000");
            millis = BenchEnvironment.medianMillis(
                    0,
                    3,
                    () -> ask(
                            service,
                            percentile.formatted("large", "time_bucket(INTERVAL 5 MINUTE, ts)"),
                            "",
                            expectedPercentile),
                    () -> ask(service, "SELECT count(*) FROM large JOIN indicators ON dst = ip", "", expectedMatches));
            row("the 95th percentile of their five-minute buckets", "%.0f ms | | ".formatted(millis[0]));
            row("their join to 50,000 indicators", "%.0f ms | | ".formatted(millis[1]));
            peak("peak memory in those queries", service.peakMegabytes());
        }
        delete(large, medium, small, cache);
    }

    /** Writes flows as a collector would, with times as text. The extension of {@code name} selects the format. */
    Path write(String name, long rows) throws SQLException {
        Path file = environment.folder.resolve(name);
        BenchRecords.write(
                environment.sql,
                "(SELECT * REPLACE (make_timestamp(ts) AS ts) FROM (" + BenchRecords.select(rows) + "))",
                file);
        return file;
    }

    /** Writes a list of the first 50,000 destination addresses. */
    private Path writeIndicators() throws SQLException {
        Path file = environment.folder.resolve("indicators.csv");
        environment.sql.execute("COPY (SELECT dotted(3221225984 + range) AS ip FROM range(50000)) TO " + literal(file));
        return file;
    }

    private ChildJvm serve(String... options) throws IOException {
        return new ChildJvm(
                environment.folder,
                0,
                Map.of(
                        "HD_MCP_CACHE_DIR",
                        cache.toString(),
                        "HD_MCP_MEMORY",
                        MEMORY_MB + "MB",
                        "PROXY_CONFIG_PATH",
                        environment.folder + "/none.yaml"),
                Stream.concat(Stream.of("-jar", BenchEnvironment.JAR, "serve"), Stream.of(options))
                        .toArray(String[]::new));
    }

    private Void firstImport(Path file, long rows) throws Exception {
        delete(cache);
        ChildJvm service = serve("--data", file.toString());
        assertThat(service.log()).contains("has " + rows + " rows", "ts TIMESTAMP, src ADDRESS");
        peakMegabytes = service.peakMegabytes();
        service.kill();
        return null;
    }

    private Void startAndStop(String... options) throws IOException {
        serve(options).kill();
        return null;
    }

    private ToolResult topTen(ChildJvm service, String table, long rows) {
        return environment.checked(
                rows,
                n -> new McpClient(service.url, null)
                        .callAsync("execute_hd_query", BenchRecords.topTen(table, n), "")
                        .join());
    }

    private ToolResult lastQuarterHour(ChildJvm service, String table, long rows) throws Exception {
        long end = BenchRecords.START + rows / BenchRecords.PER_SECOND;
        return ask(
                service,
                "SELECT sum(count(*)) OVER (), src, sum(bytes) FROM " + table
                        + " GROUP BY src ORDER BY 3 DESC LIMIT 10",
                "start_time: %d, end_time: %d".formatted(end - 900, end),
                900L * BenchRecords.PER_SECOND);
    }

    /** Runs the query, and asserts that the first value of its result is {@code expected}. */
    private static ToolResult ask(ChildJvm service, String sql, String window, long expected) throws Exception {
        ToolResult result = new McpClient(service.url, null).execute(sql, window);
        assertThat(result.value().at("/rows/0/0").asLong()).isEqualTo(expected);
        return result;
    }

    private long baselineValue(String sql) throws SQLException {
        try (ResultSet rows = environment.sql.executeQuery(sql)) {
            rows.next();
            return rows.getLong(1);
        }
    }

    private static String literal(Path file) {
        return SqlNames.literal(file.toString());
    }

    private static void delete(Path... paths) {
        Stream.of(paths).forEach(PrivateFiles::delete);
    }

    static void ratio(String work, double millis, double baselineMillis) {
        row(work, "%,.0f ms | %,.0f ms | %.2f times".formatted(millis, baselineMillis, millis / baselineMillis));
    }

    private static void peak(String work, long megabytes) {
        row(
                work + ", against `HD_MCP_MEMORY`",
                "%d MB | %d MB | %+d MB".formatted(megabytes, MEMORY_MB, megabytes - MEMORY_MB));
    }
}
