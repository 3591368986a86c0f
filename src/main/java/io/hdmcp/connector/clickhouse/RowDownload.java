package io.hdmcp.connector.clickhouse;

import static java.nio.charset.StandardCharsets.UTF_8;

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

/** Takes one reply's rows to a sink, no faster than that takes them. One event loop owns it. */
final class RowDownload {
    /** Enough for a segment to be worth its cost. */
    private static final int CHUNK_BYTES = 4 << 20;

    private static final int RECENT_BYTES = 16 << 10;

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
    /** One chunk is loaded while the next is read. */
    private Future<Void> loading = Future.succeededFuture();

    RowDownload(
            Vertx vertx, HttpClientResponse response, ClickHouseTable table, RecordSink sink, LongConsumer progress) {
        this.vertx = vertx;
        this.response = response;
        this.decoder = new NativeBlockDecoder(table);
        this.dataset = table.dataset();
        this.sink = sink;
        this.progress = progress;
    }

    /** Gives the number of records. */
    Future<Long> run() {
        response.handler(this::onData);
        response.end()
                .onComplete(
                        ended -> {
                            hasEnded = true;
                            decodeWaiting();
                        },
                        outcome::tryFail);
        return outcome.future();
    }

    /** The last that came, which has the server's error if it failed after it had answered 200. */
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
        if (waitingBytes >= CHUNK_BYTES) {
            response.pause();
            decodeWaiting();
        }
    }

    private void decodeWaiting() {
        if (isDecoding || outcome.future().isComplete() || (!hasEnded && waitingBytes < CHUNK_BYTES)) {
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
                .onFailure(outcome::tryFail)
                .onSuccess(chunk -> load(chunk, isLast));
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
            loading.onSuccess(loaded -> outcome.tryComplete(records));
        } else {
            decodeWaiting();
        }
    }
}
