package io.hdmcp.localhd.files;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.localhd.files.column.ReadOptions;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.zip.GZIPOutputStream;

/** A path, followed as {@code --data} follows it, as the dataset d. A service starts only when a test queries it. */
public final class ServedFiles implements AutoCloseable {
    public final VersionedDataset dataset;
    private final FileFollower files;
    private final String[] settings;
    private RunningService service;

    public ServedFiles(Path path, ReadOptions options, Path spillFolder, String... settings) throws Exception {
        files = new FileFollower(
                new DataPath("d", path),
                options,
                new FileFollower.ImportSettings(spillFolder, 500_000_000),
                Duration.ofMillis(20));
        try {
            dataset = files.start(fraction -> {});
        } catch (SetupException refused) {
            files.close();
            assertThat(spillFolder).isEmptyDirectory();
            throw refused;
        }
        this.settings = settings;
    }

    /** Written a while ago, so that nothing waits for it to be finished. */
    public static Path writeOldFile(Path file, byte[] content) throws IOException {
        Files.createDirectories(file.getParent());
        return Files.setLastModifiedTime(
                Files.write(file, content), FileTime.from(Instant.now().minusSeconds(60)));
    }

    public static byte[] gzip(byte[] content) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(content);
        }
        return packed.toByteArray();
    }

    public synchronized McpClient client() throws Exception {
        if (service == null) {
            service = RunningService.withDatasets(List.of(dataset), settings);
        }
        return service.client();
    }

    public ToolResult query(String sql) throws Exception {
        return client().execute(sql, "");
    }

    void awaitRows(String sql, String rows) {
        await().untilAsserted(() -> query(sql).hasRows(rows));
    }

    public String columns() {
        return dataset.latest().dataset().fields().stream()
                .map(field -> field.name() + " " + field.sqlType())
                .collect(joining(", "));
    }

    @Override
    public synchronized void close() throws Exception {
        if (service != null) {
            service.close();
        }
        files.close();
    }
}
