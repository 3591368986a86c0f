package io.hdmcp.query.request;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import io.hdmcp.engine.result.RowBatch;
import io.hdmcp.engine.result.RowLimits;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.FairLimit;
import io.hdmcp.segment.PrivateFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Holds a result's rows until its query has succeeded, so that a failed query shows no partial result and a slow reader
 * does not occupy a worker. The latest batch stays in memory, and earlier batches go to an unlinked temporary file. The
 * methods of this class block.
 */
public final class RowSpool implements RowSink, Closeable {
    private final Path folder;
    private final FairLimit.Lease disk;
    private final RowLimits limits;
    /** The file offset at which each batch ends. */
    private final List<Long> batchEnds = new ArrayList<>();

    private byte[] lastBatch = new byte[0];
    private @Nullable FileChannel file;
    private long fileBytes;
    private long rowCount;
    private boolean closed;

    /** {@code disk} is counted in bytes. */
    public RowSpool(Path folder, FairLimit.Lease disk, RowLimits limits) {
        this.folder = folder;
        this.disk = disk;
        this.limits = limits;
    }

    /** Returns a spool with no limits, for a process that runs a single query. */
    public static RowSpool unlimited(Path folder) {
        return new RowSpool(
                folder,
                new FairLimit(Long.MAX_VALUE).newLease("", () -> {}),
                new RowLimits(RowLimits.NONE, RowLimits.NONE, RowLimits.NONE));
    }

    @Override
    public RowLimits output() {
        return limits;
    }

    @Override
    public synchronized void accept(RowBatch batch) {
        if (closed) {
            // The query has been cancelled but has not stopped yet, so its rows are dropped.
            return;
        }
        if (lastBatch.length > 0) {
            writeToFile(lastBatch);
        }
        lastBatch = batch.json();
        rowCount += batch.rows();
    }

    private void writeToFile(byte[] batch) {
        fileBytes += batch.length;
        batchEnds.add(fileBytes);
        if (!disk.tryGrow(batch.length)) {
            throw fileBytes > disk.capacity()
                    ? new Failure(
                            TOO_LARGE,
                            "The result is too large to buffer on disk until it is read (HD_MCP_SPILL). Pass max_rows, or select less.")
                    : new Failure(
                            BUSY,
                            "Other results that are being read hold the disk space that this result needs (HD_MCP_SPILL). Try again shortly, or select less.");
        }
        try {
            if (file == null) {
                file = FileChannel.open(
                        Files.createTempFile(folder, "hd-mcp-rows-", ""),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
            }
            Channels.newOutputStream(file).write(batch);
        } catch (IOException full) {
            throw new Failure(
                    TOO_LARGE,
                    "The result could not be written to HD_MCP_SPILL_DIR (" + PrivateFiles.reasonOf(full)
                            + "). Select fewer rows or columns.");
        }
    }

    public synchronized long rowCount() {
        return rowCount;
    }

    /** Returns the batch at a zero-based index as comma-separated JSON rows, or an empty array after the last batch. */
    public synchronized byte[] batch(int index) throws IOException {
        if (closed) {
            throw new Failure(CANCELLED, "The result has been dropped.");
        }
        if (file == null || index >= batchEnds.size()) {
            return index == batchEnds.size() ? lastBatch : new byte[0];
        }
        long start = index == 0 ? 0 : batchEnds.get(index - 1);
        return Channels.newInputStream(file.position(start)).readNBytes(Math.toIntExact(batchEnds.get(index) - start));
    }

    @Override
    public synchronized void clear() throws IOException {
        disk.release();
        batchEnds.clear();
        lastBatch = new byte[0];
        fileBytes = 0;
        rowCount = 0;
        if (file != null) {
            file.close();
            file = null;
        }
    }

    @Override
    public synchronized void close() throws IOException {
        closed = true;
        clear();
    }
}
