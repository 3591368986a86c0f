package io.hdmcp.bench;

import static io.hdmcp.bench.BenchEnvironment.row;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.testing.ClickHouseCluster;
import io.hdmcp.testing.McpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Measures queries over 30 million rows in ClickHouse, against querying ClickHouse directly. */
final class ClickHouseBench {
    private static final int ROWS = 30_000_000;
    private static final int MEMORY_MB = 256;
    private static final long END = BenchRecords.START + ROWS / BenchRecords.PER_SECOND;
    private static final String WINDOW =
            "start_time: %d, end_time: %d, max_rows: 500".formatted(BenchRecords.START, END);
    private static final String IN_WINDOW = " FROM large WHERE ts >= %d AND ts < %d".formatted(BenchRecords.START, END);

    private final BenchEnvironment environment;

    ClickHouseBench(BenchEnvironment environment) {
        this.environment = environment;
    }

    void run() throws Exception {
        try (ClickHouseCluster cluster = ClickHouseCluster.current()) {
            load(cluster);
            Path list = Files.writeString(
                    environment.folder.resolve("clickhouse.yaml"),
                    cluster.connectorList("tables: {large: {time_column: ts}}"));
            try (ChildJvm service = environment.serve(list, MEMORY_MB)) {
                McpClient client = new McpClient(service.url, null);
                warmUp(client);
                compare(
                        cluster,
                        client,
                        "top ten sources of 30 million rows in ClickHouse",
                        "SELECT src, sum(bytes) FROM large GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
                        "SELECT src, sum(bytes)%s GROUP BY 1 ORDER BY 2 DESC LIMIT 10");
                compare(
                        cluster,
                        client,
                        "the same by /24",
                        "SELECT ip_prefix(src, 24), sum(bytes) FROM large GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
                        "SELECT toIPv4(net), total FROM (SELECT bitAnd(toUInt32(src), 0xffffff00) AS net, sum(bytes) AS total%s GROUP BY 1) ORDER BY 2 DESC LIMIT 10");
                compare(
                        cluster,
                        client,
                        "the same in five-minute buckets",
                        "SELECT time_bucket(INTERVAL 5 MINUTE, ts), sum(bytes) FROM large GROUP BY 1 ORDER BY 1",
                        "SELECT toStartOfFiveMinutes(ts), sum(bytes)%s GROUP BY 1 ORDER BY 1");
                twoColumns(cluster, client);
                row(
                        "peak memory in those, against `HD_MCP_MEMORY`",
                        "%d MB | %d MB | %+d MB"
                                .formatted(service.peakMegabytes(), MEMORY_MB, service.peakMegabytes() - MEMORY_MB));
            }
        }
    }

    private void load(ClickHouseCluster cluster) throws Exception {
        Path rows = environment.folder.resolve("rows.parquet");
        environment.sql.execute("COPY (SELECT * REPLACE ((ts // 1000000)::UINTEGER AS ts) FROM ("
                + BenchRecords.select(ROWS) + ")) TO '" + rows + "'");
        cluster.run(0, """
                CREATE TABLE large (ts DateTime, src IPv4, dst IPv4, src_port UInt16, dst_port UInt16, protocol UInt8, tcp_flags UInt8,
                  vlan UInt16, packets UInt32, bytes UInt32) ENGINE = MergeTree ORDER BY ts""");
        ChildJvm.output(
                "curl",
                "-sSf",
                "--data-binary",
                "@" + rows,
                cluster.url() + "/?query=INSERT+INTO+large+FORMAT+Parquet");
        cluster.run(0, "OPTIMIZE TABLE large FINAL");
    }

    /** Warms up query planning in the service's and the engine's JVMs, as it would be in a long-running service. */
    private static void warmUp(McpClient client) throws Exception {
        for (int i = 0; i < 300; i++) {
            client.execute(
                            "SELECT time_bucket(INTERVAL 1 HOUR, ts), sum(bytes) FROM large GROUP BY 1",
                            "start_time: %d, end_time: %d".formatted(BenchRecords.START, BenchRecords.START + 2100))
                    .has("row_count: 1");
        }
    }

    /** {@code direct} is {@code sql} in ClickHouse's dialect. Both must return their totals in the second column. */
    private static void compare(ClickHouseCluster cluster, McpClient client, String work, String sql, String direct)
            throws Exception {
        List<String> totals = cluster.run(0, direct.formatted(IN_WINDOW))
                .lines()
                .map(line -> line.split("\t", -1)[1])
                .toList();
        double[] millis = BenchEnvironment.medianMillis(
                10,
                21,
                () -> assertThat(client.execute(sql, WINDOW)
                                .value()
                                .get("rows")
                                .valueStream()
                                .map(row -> row.get(1).asText()))
                        .isEqualTo(totals),
                () -> cluster.run(0, direct.formatted(IN_WINDOW)));
        row(work, "%.0f ms | %.0f ms | %.2f times".formatted(millis[0], millis[1], millis[0] / millis[1]));
    }

    /** The baseline is a fetch of every column. The bytes are those that the server counts as sent. */
    private static void twoColumns(ClickHouseCluster cluster, McpClient client) throws Exception {
        double[] all = megabytesAndSeconds(
                cluster, client, "SELECT src, stddev(bytes), stddev(hash(large)) FROM large GROUP BY 1");
        double[] some = megabytesAndSeconds(cluster, client, "SELECT src, stddev(bytes) FROM large GROUP BY 1");
        String figures = "%.0f MB in %.1f s | %.0f MB in %.1f s | %.0f%% of the bytes";
        row(
                "a query that cannot be grouped there, and uses 2 of the 10 columns",
                figures.formatted(some[0], some[1], all[0], all[1], 100 * some[0] / all[0]));
    }

    private static double[] megabytesAndSeconds(ClickHouseCluster cluster, McpClient client, String sql)
            throws Exception {
        String sent = "SELECT value FROM system.events WHERE event = 'InterfaceHTTPSendBytes'";
        long before = Long.parseLong(cluster.run(0, sent));
        JsonNode result = client.execute(sql, WINDOW).value();
        assertThat(result.at("/fetched/0/records").asInt()).isEqualTo(ROWS);
        return new double[] {
            (Long.parseLong(cluster.run(0, sent)) - before) / 1e6,
            result.get("elapsed_ms").asDouble() / 1000
        };
    }
}
