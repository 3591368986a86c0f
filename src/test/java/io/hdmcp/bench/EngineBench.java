package io.hdmcp.bench;

import static io.hdmcp.bench.BenchEnvironment.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Measures what the engine process adds to start-up time, and how well it contains runaway statements. */
final class EngineBench {
    private static final int MEMORY_MB = 512;
    private static final int RUNAWAY_SECONDS = 30;
    private static final String TOP_TEN = "SELECT src, sum(bytes) FROM flows GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10";
    private static final String HANDSHAKE = """
            {"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},\
            "clientInfo":{"name":"bench","version":"1"}}}
            """;
    private static final List<Runaway> RUNAWAYS = List.of(
            new Runaway(1, "SELECT list(dst) OVER () FROM flows"),
            new Runaway(6, "SELECT src, (SELECT list(dst) FROM flows) FROM flows"),
            new Runaway(24, "SELECT l, unnest(l) FROM (SELECT list(bytes) l FROM flows)"),
            new Runaway(24, "SELECT list(flows) FROM flows"),
            new Runaway(1, "SELECT len(range(200000000))"),
            new Runaway(1, "SELECT length(repeat('x', 1500000000))"),
            new Runaway(1, "SELECT printf('%900000000d', 1)"));

    private final BenchEnvironment environment;

    private record Runaway(int hours, String sql) {
        CompletableFuture<ToolResult> send(McpClient client) {
            return client.callAsync("execute_hd_query", sql, "last_seconds: " + hours * 3600);
        }
    }

    EngineBench(BenchEnvironment environment) {
        this.environment = environment;
    }

    void run() throws Exception {
        try (ChildJvm service = serveDemo()) {
            long peak = 0;
            for (Runaway runaway : RUNAWAYS) {
                CompletableFuture<ToolResult> call = runaway.send(session(service));
                peak = Math.max(peak, peakUntil(call, service));
                call.get().failsWith("TOO_LARGE");
            }
            peakRow("peak memory of all processes, over " + RUNAWAYS.size() + " runaway statements", peak);
        }
        runBesideBystander(RUNAWAYS.get(0));
        runBesideBystander(RUNAWAYS.get(2));
        starts();
    }

    private void runBesideBystander(Runaway runaway) throws Exception {
        try (ChildJvm service = serveDemo()) {
            McpClient offender = session(service);
            McpClient bystander = session(service);
            ToolResult fetched = bystander.execute(TOP_TEN, "last_seconds: 3600");
            List<Double> millis = new ArrayList<>();
            CompletableFuture<Void> asking = CompletableFuture.runAsync(() -> {
                long start = System.nanoTime();
                for (int sent = 0; sent < RUNAWAY_SECONDS; ) {
                    for (; sent <= (System.nanoTime() - start) / 1_000_000_000; sent++) {
                        var unused = runaway.send(offender);
                    }
                    long asked = System.nanoTime();
                    ToolResult answer = bystander
                            .callAsync("execute_raw_sql_query", TOP_TEN, fetched.fetchId())
                            .join();
                    millis.add((System.nanoTime() - asked) / 1e6);
                    assertThat(answer.value().get("rows"))
                            .isEqualTo(fetched.value().get("rows"));
                }
            });
            long peak = peakUntil(asking, service);
            asking.get();
            row(
                    "another caller's follow-ups, beside a runaway over " + runaway.hours() + " h each second",
                    "all %d answered; median %.0f ms, slowest %.0f ms | | "
                            .formatted(
                                    millis.size(),
                                    BenchEnvironment.median(millis.stream()
                                            .mapToDouble(each -> each)
                                            .toArray()),
                                    Collections.max(millis)));
            peakRow("peak memory in that", peak);
            McpClient.send(offender.request().DELETE());
        }
    }

    private static long peakUntil(CompletableFuture<?> work, ChildJvm service) throws InterruptedException {
        long peak = 0;
        while (!work.isDone()) {
            peak = Math.max(peak, service.treeMegabytes());
            Thread.sleep(10);
        }
        return peak;
    }

    private static void peakRow(String work, long megabytes) {
        row(
                work + ", against `HD_MCP_MEMORY`",
                "%d MB | %d MB | %+d MB".formatted(megabytes, MEMORY_MB, megabytes - MEMORY_MB));
    }

    private static McpClient session(ChildJvm service) throws Exception {
        return new McpClient(service.url, null).initialize("2025-11-25");
    }

    private ChildJvm serveDemo() throws IOException {
        return new ChildJvm(
                environment.folder,
                0,
                Map.of("HD_MCP_MEMORY", MEMORY_MB + "MB", "PROXY_CONFIG_PATH", environment.folder + "/none.yaml"),
                "-jar",
                BenchEnvironment.JAR,
                "serve",
                "--demo");
    }

    private void starts() throws Exception {
        String count = "SELECT count(*) FROM flows";
        compareStarts("`query --demo`", "query", "--demo", "--last", "5m", count);
        compareStarts("`query --data`, on a small file", "query", "--data", "src/test/resources/flows.csv", count);
        compareStarts("the `stdio` handshake", "stdio", "--demo");
    }

    /** The baseline is a JVM that loads the jar and prints its version. */
    private void compareStarts(String work, String... command) throws Exception {
        double[][] millis = new double[2][11];
        for (int round = -1; round < millis[0].length; round++) {
            millis[0][Math.max(0, round)] = millisToRun(command);
            millis[1][Math.max(0, round)] = millisToRun("--version");
        }
        double ours = BenchEnvironment.median(millis[0]);
        double baseline = BenchEnvironment.median(millis[1]);
        row(
                work + ", against `--version`",
                "%.0f ms | %.0f ms | %.1f times".formatted(ours, baseline, ours / baseline));
    }

    /** Returns the time until the command exits, or until the stdio command answers the handshake. */
    private double millisToRun(String... command) throws Exception {
        ProcessBuilder builder = new ProcessBuilder(
                        ChildJvm.JDK.resolve("java").toString(), "-jar", BenchEnvironment.JAR)
                .redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.command().addAll(List.of(command));
        builder.environment()
                .put(
                        "HD_MCP_CACHE_DIR",
                        environment.folder.resolve("start-cache").toString());
        long start = System.nanoTime();
        Process process = builder.start();
        if (command[0].equals("stdio")) {
            process.getOutputStream().write(HANDSHAKE.getBytes(UTF_8));
            process.getOutputStream().flush();
            assertThat(process.inputReader(UTF_8).readLine()).contains("serverInfo");
        } else {
            assertThat(process.waitFor()).isZero();
        }
        double millis = (System.nanoTime() - start) / 1e6;
        process.getOutputStream().close();
        process.waitFor();
        return millis;
    }
}
