package io.hdmcp.connector.files;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ReadOptions;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.zip.GZIPOutputStream;

/**
 * Follows a file or folder as {@code --data} does, under the dataset name {@code d}. The service that answers queries
 * starts only when a test first needs it.
 */
public final class ServedFiles implements AutoCloseable {
    public final FollowedPath path;
    /** The follower of the path's first dataset, which is usually the only one. */
    public final FileFollower follower;

    private final FileDatasets files;
    private final String[] settings;
    private RunningService service;

    /**
     * Waits until the first import has ended. {@code settings} are for the service, each in the form NAME=value.
     *
     * @throws SetupException if the first dataset cannot be imported
     */
    public ServedFiles(Path source, ReadOptions options, Path cacheFolder, String... settings) throws Exception {
        this.files = new FileDatasets(List.of(cacheFolder), RunningService.MEMORY_FOR_IMPORTS, Duration.ofMillis(20));
        this.settings = settings;
        this.path = files.follow(new DataPath("d", source, DataPath.Origin.OPTION), options);
        path.firstImports().join();
        this.follower = path.followers().get(0);
        try {
            follower.firstImport().join();
        } catch (CompletionException refused) {
            close();
            throw (SetupException) refused.getCause();
        }
    }

    public FileSnapshot snapshot() {
        return follower.status().snapshot();
    }

    /** Writes a file and dates it a minute ago, so that the follower does not treat it as still being written. */
    public static Path writeOldFile(Path file, byte[] content) throws IOException {
        Files.createDirectories(file.getParent());
        return Files.setLastModifiedTime(
                Files.write(file, content), FileTime.from(Instant.now().minusSeconds(60)));
    }

    public static Path resource(String name) throws URISyntaxException {
        return Path.of(ServedFiles.class.getResource("/" + name).toURI());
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
            service = RunningService.withFiles(List.of(path), settings);
        }
        return service.client();
    }

    public ToolResult query(String sql) throws Exception {
        return client().execute(sql, "");
    }

    public void awaitRows(String sql, String rows) {
        await().untilAsserted(() -> query(sql).hasRows(rows));
    }

    public String columns() {
        return snapshot().dataset().fields().stream()
                .map(field -> field.name() + " " + field.typeName())
                .collect(joining(", "));
    }

    @Override
    public synchronized void close() throws Exception {
        if (service != null) {
            service.close();
        }
        files.close();
        assertThat(path.segmentFolder()).doesNotExist();
    }
}
