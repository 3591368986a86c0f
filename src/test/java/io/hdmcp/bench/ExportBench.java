package io.hdmcp.bench;

import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** Measures exports of ten million imported flows, against a running DuckDB that copies the same Parquet file. */
record ExportBench(BenchEnvironment environment) {
    private static final long ROWS = 10_000_000;
    private static final int MEMORY_MB = 512;

    void run() throws Exception {
        FileBench files = new FileBench(environment);
        Path flows = files.write("flows.parquet", ROWS);
        Map<String, String> settings = Map.of(
                "HD_MCP_CACHE_DIR",
                environment.folder.resolve("export-cache").toString(),
                "HD_MCP_SPILL",
                "12GB",
                "HD_MCP_MEMORY",
                MEMORY_MB + "MB",
                "PROXY_CONFIG_PATH",
                environment.folder + "/none.yaml");
        Callable<ChildJvm> serve = () -> new ChildJvm(
                environment.folder, 0, settings, "-jar", BenchEnvironment.JAR, "serve", "--data", flows.toString());
        // A first process does the import, so that the import's peak memory is not counted against the export.
        serve.call().close();
        for (String format : List.of("csv", "jsonl", "parquet")) {
            Path copy = environment.folder.resolve("copy." + format);
            try (ChildJvm service = serve.call()) {
                export(service, format, ROWS / 10);
                long smallPeak = service.peakMegabytes();
                double[] millis = BenchEnvironment.medianMillis(1, 5, () -> export(service, format, ROWS), () -> {
                    Files.deleteIfExists(copy);
                    return environment.sql.execute("COPY (FROM '" + flows + "') TO '" + copy + "'");
                });
                BenchEnvironment.row(
                        "an export of 10 million flows as `" + format + "`",
                        "%.0f ms | %.0f ms | %.2f times".formatted(millis[0], millis[1], millis[0] / millis[1]));
                BenchEnvironment.row(
                        "peak memory in that, against an export of 1 million",
                        "%d MB | %d MB | %+d MB"
                                .formatted(service.peakMegabytes(), smallPeak, service.peakMegabytes() - smallPeak));
            }
            Files.delete(copy);
        }
    }

    private static ToolResult export(ChildJvm service, String format, long rows) throws Exception {
        String arguments = "format: '%s', start_time: %d, end_time: %d"
                .formatted(format, BenchRecords.START, BenchRecords.START + rows / BenchRecords.PER_SECOND);
        return new McpClient(service.url, null)
                .callAsync("export_hd_query", "FROM flows", arguments)
                .get()
                .has("row_count: " + rows);
    }
}
