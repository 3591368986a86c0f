package io.hdmcp.local;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.hd.wire.FrameHeader;
import io.hdmcp.local.store.Store;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetSocket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One Storage Node's part of a select: its batches, read, filtered and sent over a connection of its own. */
final class NodeStream {
    private static final Logger LOG = LoggerFactory.getLogger(NodeStream.class);
    private static final long HEARTBEAT_NANOS = Duration.ofSeconds(2).toNanos();
    /** How much is read in one go: enough to spread the cost of a trip to a worker. */
    private static final int STEP_BYTES = 1 << 20;

    private final Vertx vertx;
    private final Select select;
    private final int stream;
    private final Deque<Store.Batch> batches;
    private final Promise<Void> ended = Promise.promise();

    // Steps run on workers, but one after another.
    private long nextRecord;
    private long sequence;
    private long sentRecords;
    private long lastSentNanos = System.nanoTime();
    private boolean finished;

    NodeStream(Vertx vertx, Select select, int stream, List<Store.Batch> batches) {
        this.vertx = vertx;
        this.select = select;
        this.stream = stream;
        this.batches = new ArrayDeque<>(batches);
    }

    /** Ends when everything is sent or the client has hung up, which is how it cancels. */
    Future<Void> send(NetClient client) {
        return client.connect(select.returnPort(), select.returnAddress().toString())
                .compose(socket -> {
                    socket.exceptionHandler(ended::tryFail).closeHandler(closed -> ended.tryComplete());
                    pump(socket);
                    return ended.future().eventually(socket::close);
                });
    }

    /** The next step waits for the last one's bytes to leave, so a client that does not read slows the node. */
    private void pump(NetSocket socket) {
        vertx.executeBlocking(this::step, false)
                .compose(socket::write)
                .onFailure(ended::tryFail)
                .onSuccess(written -> {
                    if (finished) {
                        ended.tryComplete();
                    } else if (!ended.future().isComplete()) {
                        pump(socket);
                    }
                });
    }

    private Buffer step() {
        Buffer frames = Buffer.buffer();
        try {
            for (int read = 0; read < STEP_BYTES && !batches.isEmpty(); ) {
                read += appendData(frames);
            }
            if (batches.isEmpty()) {
                append(
                        frames,
                        FrameHeader.Kind.END,
                        0,
                        ByteBuffer.allocate(Long.BYTES).order(LITTLE_ENDIAN).putLong(0, sentRecords));
                finished = true;
            } else if (System.nanoTime() - lastSentNanos >= HEARTBEAT_NANOS) {
                append(frames, FrameHeader.Kind.HEARTBEAT, 0, ByteBuffer.allocate(0));
            }
        } catch (IOException | RuntimeException unreadable) {
            LOG.error("Could not read records of '{}'", select.store().dataset().name(), unreadable);
            append(frames, FrameHeader.Kind.ERROR, 0, UTF_8.encode("read failed"));
            finished = true;
        }
        return frames;
    }

    /** Returns the bytes read, which the filter may have kept none of. */
    private int appendData(Buffer frames) throws IOException {
        int recordBytes = select.store().dataset().recordBytes();
        Store.Batch batch = batches.getFirst();
        int count = (int) Math.min(select.recordsPerFrame(), batch.records() - nextRecord);
        ByteBuffer kept = select.filter().apply(select.store().read(batch, nextRecord, count), recordBytes);
        if (kept.hasRemaining()) {
            append(frames, FrameHeader.Kind.DATA, batch.start(), kept);
            sequence++;
            sentRecords += kept.remaining() / recordBytes;
        }
        nextRecord += count;
        if (nextRecord == batch.records()) {
            batches.removeFirst();
            nextRecord = 0;
        }
        return count * recordBytes;
    }

    private void append(Buffer frames, FrameHeader.Kind kind, long batchStart, ByteBuffer payload) {
        FrameHeader header = new FrameHeader(
                kind, stream, select.queryId(), sequence, select.token(), batchStart, payload.remaining());
        frames.appendBytes(header.encode(payload))
                .appendBytes(payload.array(), payload.arrayOffset() + payload.position(), payload.remaining());
        lastSentNanos = System.nanoTime();
    }
}
