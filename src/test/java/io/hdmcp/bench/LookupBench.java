package io.hdmcp.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.model.address.Address;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.MmdbWriter;
import io.hdmcp.testing.ToolResult;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Measures grouping by country and joining to a prefix list, each against a plain grouping of the same flows. */
final class LookupBench {
    private final BenchEnvironment environment;

    LookupBench(BenchEnvironment environment) {
        this.environment = environment;
    }

    void run() throws Exception {
        Random random = new Random(1);
        MmdbWriter countries = new MmdbWriter(6);
        // As in a real database, most of the address space is in networks of /12 to /24.
        for (long first = 1L << 24; first < 224L << 24; ) {
            int length = Math.max(32 - Long.numberOfTrailingZeros(first), 12 + random.nextInt(13));
            String code = "" + (char) ('A' + random.nextInt(10)) + (char) ('A' + random.nextInt(20));
            countries.add(
                    Address.ofIpv4((int) first) + "/" + length,
                    Map.of("country", Map.of("iso_code", code, "names", Map.of("en", code, "de", code))));
            first += 1L << (32 - length);
        }
        Path flows = environment.folder.resolve("spread.parquet");
        String spread = "(16777216 + hash(hash(range, %d) %% %d) %% 3741319168)::UINTEGER";
        BenchRecords.write(
                environment.sql,
                "(SELECT make_timestamp(%d + range * 1000) AS ts, %s AS src, %s AS dst, 100 AS bytes FROM range(10000000))"
                        .formatted(
                                BenchRecords.START * 1_000_000,
                                spread.formatted(1, 4096),
                                spread.formatted(2, 500_000)),
                flows);
        Path list = environment.folder.resolve("blocked.txt");
        environment.sql.execute("""
                COPY (SELECT dotted(16777216 + hash(range::UBIGINT * 10) %% 3741319168) || CASE WHEN range %% 2 = 0 THEN '' WHEN range %% 1000 = 1 THEN '/12' ELSE '/' || (20 + range %% 11) END
                FROM range(100000)) TO '%s' (FORMAT csv, HEADER false)""".formatted(list));
        Map<String, String> settings = Map.of(
                "HD_MCP_CACHE_DIR",
                environment.folder + "/lookup-cache",
                "HD_MCP_MEMORY",
                "1000MB",
                "HD_MCP_MMDB",
                countries.write(environment.folder.resolve("countries.mmdb")).toString(),
                "PROXY_CONFIG_PATH",
                environment.folder + "/none.yaml");
        try (ChildJvm service = new ChildJvm(
                environment.folder,
                0,
                settings,
                "-jar",
                BenchEnvironment.JAR,
                "serve",
                "--data",
                "flows=" + flows,
                "--list",
                list.toString())) {
            McpClient client = new McpClient(service.url, null);
            for (String column : List.of("src", "dst")) {
                String distinct = column.equals("src") ? "4,096" : "500,000";
                String grouped =
                        "SELECT sum(bytes), sum(sum(bytes)) OVER () FROM flows GROUP BY %s ORDER BY 1 DESC LIMIT 10";
                String half = "end_time: " + (BenchRecords.START + 5000);
                double[] millis = BenchEnvironment.medianMillis(
                        3,
                        9,
                        () -> check(client.execute(grouped.formatted("ip_country(" + column + ")"), half), 500_000_000),
                        () -> check(client.execute(grouped.formatted(column), half), 500_000_000));
                FileBench.ratio(
                        "grouping 5 million flows by `ip_country`, against by the address, of which there are "
                                + distinct,
                        millis[0],
                        millis[1]);

                long matched = matchingBytes(flows, list, column);
                String joined =
                        "SELECT net, sum(sum(bytes)) OVER () FROM flows JOIN blocked ON %s <<= net GROUP BY net ORDER BY sum(bytes) DESC LIMIT 10"
                                .formatted(column);
                millis = BenchEnvironment.medianMillis(
                        3,
                        9,
                        () -> check(client.execute(joined, ""), matched),
                        () -> check(client.execute(grouped.formatted(column), ""), 1_000_000_000));
                FileBench.ratio(
                        "joining 10 million flows to 100,000 hosts and prefixes, against grouping them by those "
                                + distinct,
                        millis[0],
                        millis[1]);
            }
        }
    }

    /** Computes the join's expected total independently, with an equality join for each prefix length. */
    private long matchingBytes(Path flows, Path list, String column) throws SQLException {
        environment.sql.execute(
                "CREATE OR REPLACE MACRO number_of(a) AS list_reduce(split(a, '.')::BIGINT[], lambda high, low: high * 256 + low)");
        try (ResultSet total = environment.sql.executeQuery("""
                WITH nets AS (SELECT 32 - coalesce(split(net, '/')[2]::INTEGER, 32) AS shift, number_of(split(net, '/')[1]) >> shift AS network
                  FROM read_csv('%s', columns = {net: VARCHAR}, header = false)),
                hosts AS (SELECT number_of(%s) AS address, bytes FROM (SELECT %2$s, sum(bytes) AS bytes FROM '%s' GROUP BY 1))
                SELECT sum(bytes) FROM (SELECT shift, address >> shift AS network, bytes FROM hosts, (SELECT DISTINCT shift FROM nets))
                JOIN nets USING (shift, network)""".formatted(list, column, flows))) {
            total.next();
            return total.getLong(1);
        }
    }

    private static ToolResult check(ToolResult result, long total) {
        assertThat(result.value().at("/rows/0/1").asLong()).isPositive().isEqualTo(total);
        return result;
    }
}
