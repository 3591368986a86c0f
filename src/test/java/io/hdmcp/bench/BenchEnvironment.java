package io.hdmcp.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.cli.loadtest.LoadReport;
import io.hdmcp.cli.loadtest.LoadRun;
import io.hdmcp.cli.loadtest.Scenario;
import io.hdmcp.config.YamlFile;
import io.hdmcp.testing.FrameRelay;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import org.apache.arrow.memory.RootAllocator;
import org.duckdb.DuckDBConnection;

/** What every measurement shares: the records, a {@link BenchStore} serving them, and a bare DuckDB. */
final class BenchEnvironment implements AutoCloseable {
    /** The jar to measure. Set BENCH_JAR to measure another build. */
    static final String JAR = System.getenv().getOrDefault("BENCH_JAR", "target/hd-mcp.jar");

    static final int MEMORY_MB = 2000;
    static final int LARGE = 10_000_000;

    final Path folder = Files.createTempDirectory("hd-mcp-bench-");
    final DuckDBConnection duckdb = (DuckDBConnection) DriverManager.getConnection("jdbc:duckdb:");
    final Statement sql = duckdb.createStatement();
    private final Vertx vertx = Vertx.vertx(new VertxOptions().setPreferNativeTransport(true));
    private final Map<Long, Long> topTotals = new ConcurrentHashMap<>();
    private final AtomicLong calls = new AtomicLong();
    private ChildJvm local;
    private FrameRelay lossy;

    BenchEnvironment() throws Exception {}

    /** Starts a new service whose Proxies all lead to the same {@link BenchStore}, by different transports. */
    ChildJvm serve() throws Exception {
        return serve(MEMORY_MB);
    }

    ChildJvm serve(int memoryMegabytes) throws Exception {
        if (local == null) {
            // The store stands in for other machines, so it runs at the lowest priority (nice 19).
            local = new ChildJvm(
                    folder, 19, Map.of(), "-cp", System.getProperty("java.class.path"), BenchStore.class.getName());
            lossy = new FrameRelay(local.url);
            Random random = new Random(1);
            lossy.faults = () -> (number, frame) -> random.nextInt(100) == 0 ? List.of() : List.of(frame);
            Files.writeString(folder.resolve("proxies.yaml"), """
                    proxies:
                      tcp: {url: '%1$s'}
                      udp: {url: '%1$s', return_transport: udp, max_frame_bytes: 65507}
                      udp-small: {url: '%1$s', return_transport: udp}
                      udp-lossy: {url: '%2$s', return_transport: udp, max_frame_bytes: 65507}
                    """.formatted(local.url, lossy.url()));
        }
        return serve(folder.resolve("proxies.yaml"), memoryMegabytes);
    }

    ChildJvm serve(Path connectorList, int memoryMegabytes) throws IOException {
        return new ChildJvm(
                folder,
                0,
                Map.of("PROXY_CONFIG_PATH", connectorList.toString(), "HD_MCP_MEMORY", memoryMegabytes + "MB"),
                "-jar",
                JAR,
                "serve");
    }

    long topTotal(long records) {
        return topTotals.computeIfAbsent(records, count -> {
            try {
                return BenchRecords.topTotal(sql, count);
            } catch (SQLException failed) {
                throw new IllegalStateException(failed);
            }
        });
    }

    /** Fetches the first {@code records} records of the dataset 'large', and checks the answer. */
    ToolResult fetch(ChildJvm service, String proxy, long records) throws Exception {
        String window = "proxy_name: '%s', start_time: %d, end_time: %d"
                .formatted(proxy, BenchRecords.START, BenchRecords.START + records / BenchRecords.PER_SECOND);
        return checked(
                records,
                n -> new McpClient(service.url, null)
                        .callAsync("execute_hd_query", BenchRecords.topTen("large", n), window)
                        .join());
    }

    ToolResult checked(long records, LongFunction<ToolResult> ask) {
        long n = calls.incrementAndGet();
        ToolResult result = ask.apply(n);
        assertThat(List.of(
                        result.value().at("/rows/0/1").asLong(),
                        result.value().at("/rows/0/2").asLong()))
                .containsExactly(topTotal(records), n);
        return result;
    }

    /** The baseline of a fetch: loads five million records into a bare DuckDB, and asks for the top ten. */
    Void insertAndAsk(RootAllocator memory, ByteBuffer records) throws Exception {
        try (DuckDBConnection connection = duckdb.duplicate()) {
            BenchRecords.insert(connection, memory, records);
            return queryBaseline(connection, "loaded", Bench.FIVE_MILLION);
        }
    }

    Void queryBaseline(Connection connection, String table, long records) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(BenchRecords.topTen(table, calls.incrementAndGet()))) {
            rows.next();
            assertThat(rows.getLong(2)).isEqualTo(topTotal(records));
        }
        return null;
    }

    /** Starts a load test. Its clients stay connected until {@link #disconnectClients} is called. */
    Future<LoadReport> startLoad(URI url, String scenario) throws IOException {
        Path file = Files.writeString(Files.createTempFile(folder, "scenario", ".yaml"), scenario);
        LoadRun run =
                new LoadRun(Scenario.from(new YamlFile(vertx, file).read().await()), url, Map.of(), progress -> {});
        vertx.deployVerticle(run).await();
        return run.outcome().map(report -> {
            assertThat(report.errorCount()).as(report.text()).isZero();
            return report;
        });
    }

    void disconnectClients() {
        vertx.deploymentIDs().forEach(id -> vertx.undeploy(id).await());
    }

    /**
     * Returns each task's median time in milliseconds. The tasks alternate, so that a temporary slowdown of the machine
     * affects all of them.
     */
    static double[] medianMillis(int warmups, int rounds, Callable<?>... works) throws Exception {
        double[][] millis = new double[works.length][rounds];
        for (int round = -warmups; round < rounds; round++) {
            for (int i = 0; i < works.length; i++) {
                long start = System.nanoTime();
                works[i].call();
                millis[i][Math.max(0, round)] = (System.nanoTime() - start) / 1e6;
            }
        }
        return Arrays.stream(millis).mapToDouble(BenchEnvironment::median).toArray();
    }

    static double median(double... values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }

    static void row(String work, String figures) {
        System.out.println("| " + work + " | " + figures + " |");
    }

    @Override
    public void close() throws Exception {
        if (local != null) {
            lossy.close();
            local.close();
        }
        duckdb.close();
        vertx.fileSystem().deleteRecursiveBlocking(folder.toString());
        vertx.close().await();
    }
}
