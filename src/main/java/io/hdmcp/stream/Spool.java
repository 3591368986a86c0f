package io.hdmcp.stream;

import static io.hdmcp.failure.Code.BUSY;
import static io.hdmcp.failure.Code.TOO_LARGE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.engine.RowSink;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A result's {@code rows} events, kept until the query has succeeded and then read at the client's pace, so that a slow
 * reader holds no worker. Beyond one piece they go to a file that has no name. Its methods block.
 */
final class Spool implements RowSink {
    private static final int PIECE_BYTES = 128 << 10;
    private static final int MAX_ROW_BYTES = 1 << 20;
    private static final byte[] OPENING = "event: rows\ndata: {\"rows\":[".getBytes(UTF_8);
    private static final byte[] CLOSING = "]}\n\n".getBytes(UTF_8);

    private final Space space;
    private final long maxRows;
    private final ByteArrayOutputStream event = new ByteArrayOutputStream();
    private @Nullable FileChannel file;
    private long fileBytes;
    private long readBytes;
    private long rowCount;
    private boolean closed;

    /** The disk that all spools share. */
    record Space(Path folder, long limitBytes, AtomicLong usedBytes) {}

    Spool(Space space, long maxRows) {
        this.space = space;
        this.maxRows = maxRows;
    }

    @Override
    public long maxCellCharacters() {
        return MAX_ROW_BYTES;
    }

    @Override
    public synchronized boolean accept(ArrayNode row) {
        byte[] json = Json.bytes(row);
        if (json.length > MAX_ROW_BYTES) {
            throw new Failure(TOO_LARGE, "A row is larger than 1 MiB. Select part of its longest value, or unnest it.");
        }
        if (closed) {
            // The query has been cancelled, and is about to find out.
            return false;
        }
        event.writeBytes(event.size() == 0 ? OPENING : new byte[] {','});
        event.writeBytes(json);
        if (event.size() >= PIECE_BYTES) {
            store(takeEvent());
        }
        return ++rowCount < maxRows;
    }

    private byte[] takeEvent() {
        if (event.size() > 0) {
            event.writeBytes(CLOSING);
        }
        byte[] bytes = event.toByteArray();
        event.reset();
        return bytes;
    }

    private void store(byte[] bytes) {
        fileBytes += bytes.length;
        if (space.usedBytes().addAndGet(bytes.length) > space.limitBytes()) {
            throw fileBytes > space.limitBytes() / 2
                    ? new Failure(
                            TOO_LARGE,
                            "The result is too large to hold for its reader (HD_MCP_SPILL). Pass max_rows, or select less.")
                    : new Failure(
                            BUSY, "Other results that are being read take the room (HD_MCP_SPILL). Try again shortly.");
        }
        try {
            if (file == null) {
                file = FileChannel.open(
                        Files.createTempFile(space.folder(), "hd-mcp-rows-", ""),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
            }
            Channels.newOutputStream(file).write(bytes);
        } catch (IOException full) {
            throw new Failure(
                    TOO_LARGE,
                    "The result could not be written to HD_MCP_SPILL_DIR (" + full.getMessage()
                            + "). Pass max_rows, or select less.");
        }
    }

    synchronized long rowCount() {
        return rowCount;
    }

    /** Empty after the last. */
    synchronized byte[] nextPiece() throws IOException {
        if (file == null || readBytes == fileBytes) {
            return takeEvent();
        }
        byte[] piece = Channels.newInputStream(file.position(readBytes)).readNBytes(PIECE_BYTES);
        readBytes += piece.length;
        return piece;
    }

    /** Gives the bytes that it has freed. */
    synchronized long close() throws IOException {
        closed = true;
        space.usedBytes().addAndGet(-fileBytes);
        if (file != null) {
            file.close();
        }
        return fileBytes;
    }
}
