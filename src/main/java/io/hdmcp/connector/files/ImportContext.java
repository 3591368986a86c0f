package io.hdmcp.connector.files;

import io.hdmcp.runtime.Jdbc;
import io.hdmcp.segment.ProcessFolder;
import io.hdmcp.segment.SegmentWriter;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.regex.Pattern;
import org.duckdb.DuckDBConnection;
import org.jspecify.annotations.Nullable;

/** The resources that all imports in a process share: a private folder, a DuckDB instance and a few threads. */
final class ImportContext implements AutoCloseable {

    /** Enough memory for a chunk with the maximum number of columns. A typical chunk needs far less. */
    private static final int MEGABYTES_PER_THREAD = 768;

    /**
     * Files are imported in chunks, and a semaphore limits how many run at once. A chunk's memory grows with its
     * columns, so it takes one permit for every 500 columns.
     */
    private static final int COLUMNS_PER_PERMIT = 500;

    final ProcessFolder folder;
    final int threadCount;
    /** Each {@link Importer} queues only a few chunks, so a small dataset does not wait for a large one. */
    final ExecutorService threads;

    private final Semaphore permits;
    private @Nullable SegmentWriter writer;

    ImportContext(ProcessFolder folder, int threadCount) {
        this.folder = folder;
        this.threadCount = threadCount;
        this.permits = new Semaphore(threadCount, true);
        this.threads = Executors.newFixedThreadPool(threadCount, new DefaultThreadFactory("import", true));
    }

    /**
     * Each thread holds a chunk in memory, so a host with many cores and little memory gets fewer threads than cores.
     */
    static int threadCountFor(int cores, long memoryBytes) {
        return (int) Math.min(Math.min(8, cores), Math.max(2, memoryBytes / 1_000_000_000));
    }

    /** Blocks until there is memory for a chunk with this many columns. Run the result to release that memory. */
    Runnable reserveMemory(int columns) {
        int count = Math.min(threadCount, 1 + (columns - 1) / COLUMNS_PER_PERMIT);
        permits.acquireUninterruptibly(count);
        return () -> permits.release(count);
    }

    /** Opens the writer on first use, because a start that finds everything in the cache does not need one. */
    synchronized SegmentWriter writer() throws SQLException {
        if (writer == null) {
            writer = new SegmentWriter(folder, SegmentWriter.Effort.HIGH);
            try (Connection setup = writer.connect()) {
                Jdbc.execute(setup, "SET GLOBAL Calendar = 'gregorian'; SET GLOBAL TimeZone = 'UTC'");
                Jdbc.execute(setup, "SET GLOBAL memory_limit = '" + threadCount * MEGABYTES_PER_THREAD + "MB'");
            }
        }
        return writer;
    }

    /**
     * Replaces the path of hd-mcp's copy of standard input, which would mean nothing to the user, with "standard
     * input".
     */
    String shownToUser(String message) {
        return message.replaceAll(Pattern.quote(folder.path().toString()) + "[/\\\\]\\w+\\.stdin", "standard input")
                .replaceAll("\\b\\p{XDigit}{16,}\\.stdin", "standard input");
    }

    /** A connection on which to read the user's files. */
    DuckDBConnection connect() throws SQLException {
        return writer().connect();
    }

    /** Every importer must have been closed. */
    @Override
    public synchronized void close() throws SQLException, IOException {
        threads.shutdown();
        try (folder) {
            if (writer != null) {
                writer.close();
            }
        }
    }
}
