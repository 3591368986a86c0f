package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.RawBatch;
import io.hdmcp.connector.files.column.Reject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A range of one file's rows, which one import thread reads in batches. */
interface Chunk extends AutoCloseable {
    /** The user's file. */
    Path file();

    long maxRows();

    /** The number of columns that are known before any row is read. Later rows may add more. */
    int expectedColumns();

    /** Returns the file and line, formatted for the start of a message. */
    String locationOf(long line);

    /**
     * Returns the next batch, or null after the last one. Even a chunk with no rows returns one batch, which lists the
     * columns.
     */
    @Nullable
    RawBatch next(Consumer<Reject> rejects) throws IOException;

    @Override
    void close() throws IOException;
}
