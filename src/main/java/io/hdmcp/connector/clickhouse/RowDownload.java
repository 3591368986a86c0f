package io.hdmcp.connector.clickhouse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.hdmcp.connector.RecordSink;
import io.hdmcp.connector.records.RecordColumns;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.RecordChunk;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Streams the rows of one reply to a sink, with backpressure. An instance is used on one event loop only. */
final class RowDownload {
    /** Each chunk becomes a segment, so a chunk must be large enough to justify a segment's overhead. */
    private static final int CHUNK_BYTES = 4 << 20;

    private static final int RECENT_BYTES = 16 << 10;

    /** How far a failed reply is read in search of the server's error. It is more than a socket's buffers hold. */
    private static final int MAX_SKIPPED_BYTES = 128 << 20;

    private final Vertx vertx;
    private final HttpClientResponse response;
    private final NativeBlockDecoder decoder;
    private final Dataset dataset;
    private final RecordSink sink;
    private final LongConsumer progress;
    private final Promise<Long> outcome = Promise.promise();
    private final Deque<Buffer> recentData = new ArrayDeque<>();
    private List<Buffer> waiting = new ArrayList<>();
    private int waitingBytes;
    private int recentBytes;
    private long records;
    private boolean isDecoding;
    private boolean hasEnded;

    /** Once this is set, the rest of the reply is read only for the server's error. */
    private @Nullable Throwable failure;

    /** One chunk is loaded while the next is read. */
    private Future<Void> loading = Future.succeededFuture();

    RowDownload(Vertx vertx, HttpClientResponse response, ResultLayout layout, RecordSink sink, LongConsumer progress) {
        this.vertx = vertx;
        this.response = response;
        this.decoder = new NativeBlockDecoder(layout);
        this.dataset = layout.record();
        this.sink = sink;
        this.progress = progress;
    }

    /** Reads the whole reply, and returns the number of table rows received, directly or in groups. */
    Future<Long> run() {
        response.handler(this::onData);
        response.end()
                .onComplete(
                        ended -> {
                            hasEnded = true;
                            if (failure != null) {
                                outcome.tryFail(failure);
                            }
                            decodeWaiting();
                        },
                        cutShort -> {
                            failure = failure == null ? cutShort : failure;
                            // The data that arrived while the reply was paused has the server's error, so it is read
                            // first.
                            response.resume();
                            vertx.runOnContext(drained -> outcome.tryFail(requireNonNull(failure)));
                        });
        return outcome.future();
    }

    /** Returns the last bytes received, which hold the server's error if it failed after sending status 200. */
    String recentText() {
        return recentData.stream().reduce(Buffer.buffer(), Buffer::appendBuffer).toString(UTF_8);
    }

    private void onData(Buffer part) {
        waiting.add(part);
        waitingBytes += part.length();
        recentData.add(part);
        for (recentBytes += part.length(); recentBytes - recentData.getFirst().length() > RECENT_BYTES; ) {
            recentBytes -= recentData.removeFirst().length();
        }
        if (failure != null) {
            waiting.clear();
            if (waitingBytes >= MAX_SKIPPED_BYTES) {
                outcome.tryFail(failure);
            }
        } else if (waitingBytes >= CHUNK_BYTES) {
            response.pause();
            decodeWaiting();
        }
    }

    private void decodeWaiting() {
        if (isDecoding
                || failure != null
                || outcome.future().isComplete()
                || (!hasEnded && waitingBytes < CHUNK_BYTES)) {
            return;
        }
        isDecoding = true;
        List<Buffer> parts = waiting;
        boolean isLast = hasEnded;
        waiting = new ArrayList<>();
        waitingBytes = 0;
        response.resume();
        vertx.executeBlocking(() -> decoder.read(parts), false)
                .compose(chunk -> loading.map(chunk))
                .onFailure(this::onChunkFailed)
                .onSuccess(chunk -> load(chunk, isLast));
    }

    /**
     * Handles a chunk that failed. A malformed block is usually the start of the server's error message, so reading
     * continues in order to get the rest of that message.
     */
    private void onChunkFailed(Throwable cause) {
        if (hasEnded || !(cause instanceof NativeBlockDecoder.MalformedBlockException)) {
            outcome.tryFail(cause);
        } else {
            failure = cause;
            response.resume();
        }
    }

    private void load(RecordChunk chunk, boolean isLast) {
        if (isLast && !decoder.isAtBlockBoundary()) {
            outcome.tryFail("its reply ended inside a block of rows");
        }
        // Once the fetch has failed, its sink may be gone.
        if (outcome.future().isComplete()) {
            return;
        }
        records += chunk.count();
        progress.accept(records);
        loading = chunk.count() == 0
                ? loading
                : sink.accept(new RecordColumns(dataset, chunk)).onFailure(outcome::tryFail);
        isDecoding = false;
        if (isLast) {
            loading.onSuccess(loaded -> outcome.tryComplete(decoder.tableRows()));
        } else {
            decodeWaiting();
        }
    }
}
