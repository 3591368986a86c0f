package io.hdmcp.query.request;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Holds a result's rows until its query has succeeded, so that a failure shows none of them and a slow reader holds no
 * worker. Rows are kept in batches, and each full batch goes to an unlinked temporary file. Its methods block.
 */
public final class RowSpool implements RowSink, Closeable {
    private static final int BATCH_BYTES = 128 << 10;

    private final DiskQuota quota;
    private final long maxRows;
    private final long maxRowBytes;
    private final ByteArrayOutputStream lastBatch = new ByteArrayOutputStream();

    /** Where each batch in the file ends. */
    private final List<Long> batchEnds = new ArrayList<>();

    private @Nullable FileChannel file;
    private long fileBytes;
    private long rowCount;
    private boolean closed;

    /** The disk space that several spools share. */
    public record DiskQuota(Path folder, long limitBytes, AtomicLong usedBytes) {}

    public RowSpool(DiskQuota quota, long maxRows, long maxRowBytes) {
        this.quota = quota;
        this.maxRows = maxRows;
        this.maxRowBytes = maxRowBytes;
    }

    /** For a process that runs a single query. */
    public static RowSpool unlimited(Path folder) {
        return new RowSpool(new DiskQuota(folder, Long.MAX_VALUE, new AtomicLong()), Long.MAX_VALUE, Long.MAX_VALUE);
    }

    @Override
    public long maxCellCharacters() {
        return maxRowBytes;
    }

    @Override
    public synchronized boolean accept(ArrayNode row) {
        byte[] json = Json.bytes(row);
        if (json.length > maxRowBytes) {
            throw new Failure(
                    TOO_LARGE,
                    "A row is larger than " + (maxRowBytes >> 20)
                            + " MiB. Select part of its longest value, or unnest it.");
        }
        if (closed) {
            // The query has been cancelled, and is about to find out.
            return false;
        }
        if (lastBatch.size() > 0) {
            lastBatch.write(',');
        }
        lastBatch.writeBytes(json);
        if (lastBatch.size() >= BATCH_BYTES) {
            writeToFile(lastBatch.toByteArray());
            lastBatch.reset();
        }
        return ++rowCount < maxRows;
    }

    private void writeToFile(byte[] batch) {
        fileBytes += batch.length;
        batchEnds.add(fileBytes);
        if (quota.usedBytes().addAndGet(batch.length) > quota.limitBytes()) {
            throw fileBytes > quota.limitBytes() / 2
                    ? new Failure(
                            TOO_LARGE,
                            "The result is too large to hold for its reader (HD_MCP_SPILL). Pass max_rows, or select less.")
                    : new Failure(
                            BUSY, "Other results that are being read take the room (HD_MCP_SPILL). Try again shortly.");
        }
        try {
            if (file == null) {
                file = FileChannel.open(
                        Files.createTempFile(quota.folder(), "hd-mcp-rows-", ""),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
            }
            Channels.newOutputStream(file).write(batch);
        } catch (IOException full) {
            throw new Failure(
                    TOO_LARGE,
                    "The result could not be written to HD_MCP_SPILL_DIR (" + full.getMessage()
                            + "). Select fewer rows or columns.");
        }
    }

    public synchronized long rowCount() {
        return rowCount;
    }

    /** Returns one batch, counted from 0, as JSON rows with commas between them. Past the last batch it is empty. */
    public synchronized byte[] batch(int index) throws IOException {
        if (file == null || index >= batchEnds.size()) {
            return index == batchEnds.size() ? lastBatch.toByteArray() : new byte[0];
        }
        long start = index == 0 ? 0 : batchEnds.get(index - 1);
        return Channels.newInputStream(file.position(start)).readNBytes(Math.toIntExact(batchEnds.get(index) - start));
    }

    @Override
    public synchronized void close() throws IOException {
        closed = true;
        quota.usedBytes().addAndGet(-fileBytes);
        if (file != null) {
            file.close();
        }
    }
}
