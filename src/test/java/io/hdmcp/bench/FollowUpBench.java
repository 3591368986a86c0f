package io.hdmcp.bench;

import static io.hdmcp.bench.Bench.FIVE_MILLION;
import static io.hdmcp.bench.BenchEnvironment.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.cli.loadtest.LoadReport;
import io.hdmcp.testing.McpClient;
import io.vertx.core.Future;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

/**
 * Measures follow-ups and tools/list on one service, against one {@link BareServer}. Both servers are warmed up first,
 * except in {@link #firstTenSeconds}.
 */
final class FollowUpBench implements AutoCloseable {
    private static final String TOOLS_LIST = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}";
    /** The JIT fully compiles a method after about 15,000 calls, and takes longer while the cores are busy. */
    private static final int WARM_CALLS = 30_000;

    /**
     * On a shared machine, a ratio varies by twenty percentage points between rounds, and a median of seven rounds
     * varies by ten.
     */
    private static final int ROUNDS = 21;

    private static final int COLD_ROUNDS = 5;

    private static final String OWN_FETCH = """
            transport: session, setup: [{tool: execute_hd_query, save: {id: /fetch_id},
              arguments: {proxy_name: tcp, sql_query: 'SELECT count(*) FROM small'}}]""";

    private final BenchEnvironment environment;
    private final ChildJvm service;
    private final ChildJvm bare;

    FollowUpBench(BenchEnvironment environment, ChildJvm service) throws Exception {
        this.environment = environment;
        this.service = service;
        String listed = new McpClient(service.url, null).post(TOOLS_LIST).body();
        assertThat(listed).contains("execute_hd_query");
        Path fixed = Files.writeString(environment.folder.resolve("tools.json"), listed);
        this.bare = new ChildJvm(
                environment.folder,
                0,
                Map.of(),
                "-cp",
                System.getProperty("java.class.path"),
                BareServer.class.getName(),
                fixed.toString());
    }

    void concurrentClients() throws Exception {
        String load = "clients: 64, warmup: 1s, duration: ";
        for (long calls = 0; calls < WARM_CALLS; ) {
            calls += small(load + "20s").await().answered();
        }
        queryBaseline(load + "25s", "small", 10_000);
        compare(
                "follow-ups over 10,000 rows, 64 assistants",
                () -> small(load + "4s").await().perSecond(),
                () -> queryBaseline(load + "4s", "small", 10_000));
    }

    /**
     * Restarts both servers for each round, so that the JIT has not compiled their code yet. The first round only warms
     * up the clients, and is not counted.
     */
    static void firstTenSeconds(BenchEnvironment environment) throws Exception {
        String load = "clients: 64, duration: 10s";
        List<double[]> rounds = new ArrayList<>();
        for (int round = 0; round <= COLD_ROUNDS; round++) {
            try (ChildJvm service = environment.serve();
                    FollowUpBench cold = new FollowUpBench(environment, service)) {
                double ours = cold.small(load).await().perSecond();
                double baseline = cold.queryBaseline(load, "small", 10_000);
                rounds.add(new double[] {ours, baseline, 100 * ours / baseline});
                environment.disconnectClients();
            }
        }
        Object[] medians = IntStream.range(0, 3)
                .mapToObj(i -> BenchEnvironment.median(rounds.stream()
                        .skip(1)
                        .mapToDouble(figures -> figures[i])
                        .toArray()))
                .toArray();
        row("follow-ups over 10,000 rows, in the first ten seconds", "%.0f/s | %.0f/s | %.0f%%".formatted(medians));
    }

    void toolList() throws Exception {
        wrk(service.url, 20);
        wrk(bare.url.resolve("fixed"), 10);
        compare("`tools/list`", () -> wrk(service.url, 2), () -> wrk(bare.url.resolve("fixed"), 2));
    }

    void large() throws Exception {
        String alone = "clients: 1, warmup: 200ms, duration: 2s";
        String fetchId = environment
                .fetch(service, "tcp", FIVE_MILLION)
                .value()
                .get("fetch_id")
                .asText();
        Callable<Double> ours = () -> load(service, alone + ", transport: sessionless", fetchId, "large", FIVE_MILLION)
                .await()
                .perSecond();
        compare(
                "follow-up over 5 million rows, against the same column types",
                ours,
                () -> queryBaseline(alone, "widened", FIVE_MILLION));
        compare("the same, against 32-bit columns", ours, () -> queryBaseline(alone, "narrow", FIVE_MILLION));
    }

    /** The request rate leaves the cores mostly idle, so that the result shows latency and not overload. */
    void besideScans() throws Exception {
        String paced = "clients: 4, rate: 30, warmup: 2s, duration: 30s";
        double alone = small(paced).await().percentileMillis(99);
        Future<LoadReport> loaded = small(paced);
        while (!loaded.isComplete()) {
            environment.checked(
                    BenchEnvironment.LARGE,
                    n -> new McpClient(service.url, null)
                            .callAsync("execute_hd_query", BenchRecords.topTen("large", n), "proxy_name: 'tcp'")
                            .join());
        }
        double beside = loaded.await().percentileMillis(99);
        row(
                "p99 of small follow-ups while full scans load",
                "%.1f ms | %.1f ms | %.1f times".formatted(beside, alone, beside / alone));
    }

    private Future<LoadReport> small(String pace) throws IOException {
        return load(service, pace + ", " + OWN_FETCH, "${id}", "small", 10_000);
    }

    private double queryBaseline(String pace, String table, long records) throws IOException {
        return load(bare, pace + ", transport: sessionless", "", table, records)
                .await()
                .perSecond();
    }

    private Future<LoadReport> load(ChildJvm server, String clients, String fetchId, String table, long records)
            throws IOException {
        return environment.startLoad(server.url, """
                {%s, steps: [{tool: execute_raw_sql_query, arguments: {fetch_id: '%s', sql_query: '%s'},
                  expect: {/rows/0/1: %d, /rows/0/2: '${n}'}}]}""".formatted(
                        clients, fetchId, BenchRecords.topTen(table, "${n}"), environment.topTotal(records)));
    }

    /**
     * Alternates the two measurements and reports the median of the per-round ratios, because a shared machine's speed
     * drifts.
     */
    private static void compare(String work, Callable<Double> ours, Callable<Double> baseline) throws Exception {
        double[][] rates = new double[3][ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            rates[0][round] = ours.call();
            rates[1][round] = baseline.call();
            rates[2][round] = 100 * rates[0][round] / rates[1][round];
        }
        row(
                work,
                "%.0f/s | %.0f/s | %.0f%%"
                        .formatted(
                                BenchEnvironment.median(rates[0]),
                                BenchEnvironment.median(rates[1]),
                                BenchEnvironment.median(rates[2])));
    }

    /** Returns requests per second as measured by wrk. A client that parsed each reply would be the bottleneck. */
    private double wrk(URI url, int seconds) throws Exception {
        Path script = Files.writeString(
                environment.folder.resolve("post.lua"),
                "wrk.method = 'POST'; wrk.headers['Content-Type'] = 'application/json'; wrk.body = '" + TOOLS_LIST
                        + "'");
        String output = ChildJvm.output("wrk", "-t1", "-c64", "-d" + seconds, "-s", script.toString(), url.toString());
        assertThat(output).doesNotContain("Non-2xx", "Socket errors");
        return Double.parseDouble(output.replaceFirst("(?s).*Requests/sec:\\s*([\\d.]+).*", "$1"));
    }

    @Override
    public void close() {
        bare.close();
    }
}
