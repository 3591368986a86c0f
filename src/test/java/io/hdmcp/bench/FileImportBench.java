package io.hdmcp.bench;

import static io.hdmcp.bench.BenchEnvironment.row;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Map;

/** How long {@code --data} takes, from the start of its process, against DuckDB reading the same file into a table. */
final class FileImportBench {
    private final BenchEnvironment environment;
    private long peakMegabytes;

    FileImportBench(BenchEnvironment environment) {
        this.environment = environment;
    }

    void run() throws Exception {
        Path csv = write("flows.csv", BenchEnvironment.LARGE);
        double tenMillion = compare("10 million rows of CSV ready", csv);
        long tenMillionPeak = peakMegabytes;
        compare("the same, gzipped", write("flows.csv.gz", BenchEnvironment.LARGE));
        compare("the same as JSON lines", write("flows.json", BenchEnvironment.LARGE));
        compare("the same as Parquet", write("flows.parquet", BenchEnvironment.LARGE));
        Path large = write("flows.csv", 10L * BenchEnvironment.LARGE);
        double hundredMillion =
                BenchEnvironment.medianMillis(0, 1, () -> serve(large, 10L * BenchEnvironment.LARGE))[0];
        row(
                "100 million rows of CSV against 10 million",
                "%.1f s | %.1f s | %.1f times"
                        .formatted(hundredMillion / 1000, tenMillion / 1000, hundredMillion / tenMillion));
        row("peak memory in that", "%d MB | %d MB | ".formatted(peakMegabytes, tenMillionPeak));
        Files.delete(large);
    }

    /** As a collector would write them, with times as text. The name gives the format. */
    private Path write(String name, long rows) throws SQLException {
        Path file = environment.folder.resolve(name);
        BenchRecords.write(
                environment.sql,
                "(SELECT * REPLACE (make_timestamp(ts) AS ts) FROM (" + BenchRecords.select(rows) + "))",
                file);
        return file;
    }

    private double compare(String work, Path file) throws Exception {
        double[] millis = BenchEnvironment.medianMillis(
                0,
                3,
                () -> serve(file, BenchEnvironment.LARGE),
                () -> environment.sql.execute(
                        "CREATE TABLE bare AS FROM '" + file.toString().replace("'", "''") + "'; DROP TABLE bare"));
        row(work, "%.1f s | %.1f s | %.1f times".formatted(millis[0] / 1000, millis[1] / 1000, millis[0] / millis[1]));
        Files.delete(file);
        return millis[0];
    }

    private Void serve(Path file, long rows) throws Exception {
        try (ChildJvm local = new ChildJvm(
                environment.folder,
                0,
                Map.of(),
                "-jar",
                BenchEnvironment.JAR,
                "local",
                "--port",
                "0",
                "--data",
                file.toString())) {
            assertThat(local.log()).contains("has " + rows + " rows", "ts TIMESTAMP, src ADDRESS");
            peakMegabytes = local.peakMegabytes();
        }
        return null;
    }
}
