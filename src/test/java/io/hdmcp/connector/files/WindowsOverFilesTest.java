package io.hdmcp.connector.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ReadOptions;
import io.hdmcp.testing.ToolResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Queries random windows over files whose segments overlap and differ in their columns, and compares the results with
 * plain Java.
 */
class WindowsOverFilesTest {
    private static final int SECONDS = 4000;

    private record Flow(long millis, int host, Long bytes) {}

    /** The table cache has room for one copy of this table, and may evict a copy that is idle for five seconds. */
    @Test
    void aFetchWhoseCopyInMemoryWasEvictedStillAnswers(@TempDir Path folder, @TempDir Path cacheFolder)
            throws Exception {
        Path file = ServedFiles.writeOldFile(folder.resolve("a.csv"), ("n\n" + "3\n".repeat(100_000)).getBytes(UTF_8));
        String sum = "SELECT sum(n) FROM d";
        try (ServedFiles files = new ServedFiles(file, ReadOptions.DEFAULTS, cacheFolder, "HD_MCP_MEMORY=132MB")) {
            String first = files.query(sum).fetchId();
            files.client().followUp(sum, first).hasRows("[[300000]]");
            String second = files.query(sum).fetchId();

            await().pollInterval(Duration.ofMillis(200))
                    .during(Duration.ofMillis(5600))
                    .untilAsserted(() -> files.client().followUp(sum, second).hasRows("[[300000]]"));
            // The last follow-up above may have begun before the five seconds were over, so the test asks again.
            files.client().followUp(sum, second).hasRows("[[300000]]");
            files.client().followUp(sum, first).hasRows("[[300000]]");

            // Once the segment is deleted, only the fetch whose table is cached in memory can still answer.
            Files.delete(files.snapshot().segments().get(0).path());
            files.client().followUp(sum, second).hasRows("[[300000]]");
            files.client().followUp(sum, first).failsWith("NO_FETCH");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {RunningService.NOTHING_CACHED, "HD_MCP_MEMORY=1GB"})
    void eachWindowHasExactlyItsRows(String memory, @TempDir Path folder, @TempDir Path cacheFolder) throws Exception {
        Random random = new Random(1);
        List<Flow> flows = new ArrayList<>();
        for (int file = 0; file < 12; file++) {
            // Some files lack the bytes column, some leave it empty, and some need 64 bits for it.
            int kind = file % 4;
            StringBuilder csv = new StringBuilder(kind == 0 ? "ts,src\n" : "TS,src,bytes\n");
            long first = (RunningService.START + random.nextInt(SECONDS / 2)) * 1000;
            int span = 1 + random.nextInt(SECONDS / 2);
            for (int i = 0; i < 3000; i++) {
                Flow flow = new Flow(
                        first + random.nextInt(span) * 1000L + random.nextInt(2) * 999L,
                        random.nextInt(600),
                        kind < 2
                                ? null
                                : Long.valueOf(kind == 2 ? random.nextLong(1L << 32) : random.nextLong(-5, 1L << 40)));
                flows.add(flow);
                csv.append("%d,192.168.%d.%d%s\n"
                        .formatted(
                                flow.millis,
                                100 + flow.host / 256,
                                flow.host % 256,
                                kind == 0 ? "" : "," + (kind == 1 ? "" : flow.bytes)));
            }
            ServedFiles.writeOldFile(
                    folder.resolve(file + ".csv"), csv.toString().getBytes(UTF_8));
        }

        try (ServedFiles files = new ServedFiles(folder, ReadOptions.DEFAULTS, cacheFolder, memory)) {
            for (int i = 0; i < 25; i++) {
                long start = RunningService.START + random.nextInt(-100, SECONDS);
                long end = Math.min(RunningService.NOW, start + 1 + random.nextInt(SECONDS));
                List<Flow> inWindow = flows.stream()
                        .filter(flow -> flow.millis >= start * 1000 && flow.millis < end * 1000)
                        .toList();
                ToolResult fetch = files.client()
                        .execute("SELECT count(*) FROM d", "start_time: %d, end_time: %d".formatted(start, end))
                        .hasRows("[[" + inWindow.size() + "]]");
                assertThat(fetch.value().at("/fetched/0/records").asInt()).isEqualTo(inWindow.size());

                long least = random.nextLong(1L << 33);
                Map<String, Predicate<Flow>> conditions = Map.of(
                        "bytes > " + least,
                        flow -> flow.bytes != null && flow.bytes > least,
                        "bytes IS NULL",
                        flow -> flow.bytes == null,
                        "src = '192.168.100.7'",
                        flow -> flow.host == 7,
                        "src::VARCHAR LIKE '192.168.102.%'",
                        flow -> flow.host >= 512,
                        "ip_prefix(src, 24) = '192.168.101.0/24' AND family(src) = 4",
                        flow -> flow.host / 256 == 1);
                for (Map.Entry<String, Predicate<Flow>> condition : conditions.entrySet()) {
                    List<Flow> matches =
                            inWindow.stream().filter(condition.getValue()).toList();
                    files.client()
                            .followUp(
                                    "SELECT count(*), coalesce(sum(bytes), 0), count(DISTINCT src::VARCHAR) FROM d WHERE "
                                            + condition.getKey(),
                                    fetch.fetchId())
                            .hasRows("[[%d, %d, %d]]"
                                    .formatted(
                                            matches.size(),
                                            matches.stream()
                                                    .filter(flow -> flow.bytes != null)
                                                    .mapToLong(Flow::bytes)
                                                    .sum(),
                                            matches.stream()
                                                    .map(Flow::host)
                                                    .distinct()
                                                    .count()));
                }
            }
        }
    }
}
