package io.hdmcp.bench;

import static io.hdmcp.bench.BenchEnvironment.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.cli.loadtest.LoadReport;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.arrow.memory.RootAllocator;

/**
 * Measures each figure in docs/performance.md against its baseline. The arguments name the parts to run, and with no
 * arguments every part runs.
 */
public final class Bench {
    static final int FIVE_MILLION = 5_000_000;

    private final BenchEnvironment environment;

    private interface Part {
        void run(Bench bench) throws Exception;
    }

    private Bench(BenchEnvironment environment) {
        this.environment = environment;
    }

    public static void main(String[] arguments) throws Exception {
        Map<String, Part> parts = new TreeMap<>(Map.of(
                "follow-ups",
                Bench::followUps,
                "first-calls",
                bench -> FollowUpBench.firstTenSeconds(bench.environment),
                "engine",
                bench -> new EngineBench(bench.environment).run(),
                "clickhouse",
                bench -> new ClickHouseBench(bench.environment).run(),
                "fetch",
                Bench::fetch,
                "imports",
                bench -> new FileBench(bench.environment).imports(),
                "file-queries",
                bench -> new FileBench(bench.environment).queries(),
                "100-million",
                bench -> new FileBench(bench.environment).hundredMillion(),
                "scale",
                Bench::scale,
                "sessions",
                Bench::sessions));
        parts.put("exports", bench -> new ExportBench(bench.environment).run());
        parts.put("lookups", bench -> new LookupBench(bench.environment).run());
        List<String> chosen = arguments.length == 0 ? List.copyOf(parts.keySet()) : List.of(arguments);
        assertThat(parts.keySet()).as("the parts").containsAll(chosen);
        try (BenchEnvironment environment = new BenchEnvironment()) {
            System.out.println("| work | hd-mcp | baseline | ratio |\n|---|---|---|---|");
            for (String part : chosen) {
                parts.get(part).run(new Bench(environment));
                environment.disconnectClients();
            }
        }
    }

    private void followUps() throws Exception {
        try (ChildJvm service = environment.serve();
                FollowUpBench followUps = new FollowUpBench(environment, service)) {
            followUps.concurrentClients();
            followUps.toolList();
            followUps.large();
            followUps.besideScans();
        }
    }

    private void fetch() throws Exception {
        try (ChildJvm service = environment.serve();
                RootAllocator memory = new RootAllocator()) {
            ByteBuffer records = BenchRecords.pack(environment.sql, FIVE_MILLION);
            double[] millis = BenchEnvironment.medianMillis(
                    3,
                    7,
                    () -> environment.insertAndAsk(memory, records),
                    () -> environment.fetch(service, "tcp", FIVE_MILLION),
                    () -> environment.fetch(service, "udp", FIVE_MILLION));
            row(
                    "fetch and answer, 5 million records, TCP",
                    "%.0f ms | %.0f ms | %.2f times".formatted(millis[1], millis[0], millis[1] / millis[0]));
            double[] slower = BenchEnvironment.medianMillis(
                    1,
                    3,
                    () -> environment.fetch(service, "udp-small", FIVE_MILLION),
                    () -> environment.fetch(service, "udp-lossy", FIVE_MILLION));
            String ofTcp = "%.0f ms | %.0f ms | %.0f%% of TCP's rate";
            row(
                    "the same over UDP, 65,507-byte frames",
                    ofTcp.formatted(millis[2], millis[1], 100 * millis[1] / millis[2]));
            row(
                    "the same over UDP, 1,472-byte frames",
                    ofTcp.formatted(slower[0], millis[1], 100 * millis[1] / slower[0]));
            row(
                    "the same over UDP, large frames, through a relay that loses 1%",
                    ofTcp.formatted(slower[1], millis[1], 100 * millis[1] / slower[1]));
        }
    }

    /** The larger window would take 960 MB as a table in memory. */
    private void scale() throws Exception {
        int memoryMegabytes = 512;
        try (ChildJvm service = environment.serve(memoryMegabytes)) {
            double[] millis = BenchEnvironment.medianMillis(
                    2,
                    5,
                    () -> environment.fetch(service, "tcp", BenchEnvironment.LARGE),
                    () -> environment.fetch(service, "tcp", BenchEnvironment.LARGE / 10));
            row(
                    "10 million records against 1 million",
                    "%.0f ms | %.0f ms | %.1f times".formatted(millis[0], millis[1], millis[0] / millis[1]));
            row(
                    "peak memory in that, against `HD_MCP_MEMORY`",
                    "%d MB | %d MB | %+d MB"
                            .formatted(
                                    service.peakMegabytes(),
                                    memoryMegabytes,
                                    service.peakMegabytes() - memoryMegabytes));
        }
    }

    private void sessions() throws Exception {
        try (ChildJvm service = environment.serve()) {
            long heap = service.liveHeapBytes();
            long resident = service.peakMegabytes();
            environment
                    .startLoad(
                            service.url,
                            "{transport: sse, clients: 10000, rate: 1, duration: 1s, steps: [{method: ping}]}")
                    .await();
            row(
                    "10,000 idle SSE sessions",
                    "%.1f KB of heap each, and %.1f KB of peak memory | | "
                            .formatted(
                                    (service.liveHeapBytes() - heap) / 1e7,
                                    (service.peakMegabytes() - resident) / 10.0));
            environment.disconnectClients();
            LoadReport report = environment
                    .startLoad(service.url, """
                    {transport: sse, clients: 10000, rate: 1000, duration: 1s, steps: [
                     {tool: execute_hd_query, arguments: {proxy_name: tcp, sql_query: '%s'}, expect: {/rows/0/1: %d, /rows/0/2: '${n}'}}]}""".formatted(
                                    BenchRecords.topTen("small", "${n}"), environment.topTotal(10_000)))
                    .await();
            assertThat(service.log()).doesNotContain("has been blocked");
            row(
                    "10,000 SSE sessions, of which 1,000 fetch within a second",
                    report.answered() + " answered, no event loop blocked | | ");
        }
    }
}
