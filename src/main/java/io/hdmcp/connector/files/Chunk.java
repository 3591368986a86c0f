package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.RawBatch;
import io.hdmcp.connector.files.column.Reject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Some of one file's rows, which one import thread reads in batches. */
interface Chunk extends AutoCloseable {
    /** The user's file. */
    Path file();

    long maxRows();

    /** Known before any row is read. Later rows may add more. */
    int expectedColumns();

    /** The file and line, to begin a message with. */
    String locationOf(long line);

    /** Returns null after the last. There is always a first, which gives the columns even if there is no row. */
    @Nullable
    RawBatch next(Consumer<Reject> rejects) throws IOException;

    @Override
    void close() throws IOException;
}
