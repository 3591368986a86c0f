package io.hdmcp.config;

import io.vertx.config.spi.ConfigStore;
import io.vertx.config.spi.ConfigStoreFactory;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * The vertx-config store of our YAML files. Vert.x's own file store has no size limit, reads a pipe as empty, and does
 * not tell a retriever's listeners why a read failed.
 *
 * <p>A read yields a JSON object with either {@link #CONTENT} or {@link #ERROR}, or an empty object if the file does
 * not exist.
 */
public final class BoundedFileStore implements ConfigStore {
    static final String TYPE = "bounded-file";
    static final String PATH = "path";
    static final String CONTENT = "content";
    static final String ERROR = "error";
    static final int MAX_BYTES = 1 << 20;

    private final Vertx vertx;
    private final Path file;
    private Future<Buffer> latestRead = Future.succeededFuture();

    public static final class Factory implements ConfigStoreFactory {
        @Override
        public String name() {
            return TYPE;
        }

        @Override
        public ConfigStore create(Vertx vertx, JsonObject options) {
            return new BoundedFileStore(vertx, Path.of(options.getString(PATH)));
        }
    }

    private BoundedFileStore(Vertx vertx, Path file) {
        this.vertx = vertx;
        this.file = file;
    }

    /** Reads the file. Scans share a read that is still running, so that a hung file system blocks only one worker. */
    @Override
    public Future<Buffer> get() {
        if (latestRead.isComplete()) {
            latestRead = vertx.executeBlocking(() -> read().toBuffer(), false);
        }
        return latestRead;
    }

    private JsonObject read() {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] content = in.readNBytes(MAX_BYTES + 1);
            return content.length > MAX_BYTES
                    ? JsonObject.of(ERROR, file + " is larger than 1 MiB.")
                    : JsonObject.of(CONTENT, content);
        } catch (NoSuchFileException absent) {
            return JsonObject.of();
        } catch (IOException unreadable) {
            return JsonObject.of(ERROR, file + " cannot be read (" + unreadable + ").");
        }
    }

    @Override
    public Future<Void> close() {
        return Future.succeededFuture();
    }
}
