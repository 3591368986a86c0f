package io.hdmcp.connector.hd.receiver;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.connector.hd.wire.FrameHeader;
import io.hdmcp.connector.hd.wire.Transport;
import io.hdmcp.model.RecordChunk;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.TypedEventBus;
import io.micrometer.core.instrument.Counter;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/** The receiving end of one select: its connections, its frame sequence, and the chunks that are being loaded. */
final class SelectTransfer {
    /**
     * The streams pause when this many chunks are being loaded. Each chunk is written as a segment by its own worker.
     */
    private static final int MAX_UNACKNOWLEDGED_CHUNKS = 2;

    private static final int MAX_OUT_OF_ORDER_BYTES = 16 << 20;

    final Counter lostFrames;
    final Counter resentFrames;
    private final TypedEventBus bus;
    private final LongSupplier nanoTime;
    private final DataReturnReceiver.ExpectedSelect expected;
    private final DataReturnReceiver.SelectHandle handle;
    private final FrameSequenceTracker sequenceTracker;
    private final StreamStatistics statistics = new StreamStatistics();
    private final ChunkBuilder chunkBuilder;
    private final Promise<Void> started = Promise.promise();
    private final List<StreamFlowControl> flowControls = new ArrayList<>();
    private final Promise<Void> outcome = Promise.promise();

    private int unacknowledgedChunks;
    private int outOfOrderBytes;

    SelectTransfer(
            TypedEventBus bus,
            LongSupplier nanoTime,
            DataReturnReceiver.ExpectedSelect expected,
            DataReturnReceiver.SelectHandle handle,
            Counter lostFrames,
            Counter resentFrames) {
        this.lostFrames = lostFrames;
        this.resentFrames = resentFrames;
        this.bus = bus;
        this.nanoTime = nanoTime;
        this.expected = expected;
        this.handle = handle;
        this.sequenceTracker = new FrameSequenceTracker(expected.sizes(), expected.batchStarts());
        this.chunkBuilder = new ChunkBuilder(expected.sizes().fixedBytes);
        outcome.future().onComplete(ended -> {
            statistics.pause(nanoTime.getAsLong());
            started.tryFail("The transfer ended before any stream started");
            List.copyOf(flowControls).forEach(StreamFlowControl::close);
            chunkBuilder.release();
        });
    }

    int queryId() {
        return handle.queryId();
    }

    int frameBytes() {
        return expected.frameBytes();
    }

    boolean matchesIdAndToken(FrameHeader frame) {
        return frame.queryId() == handle.queryId()
                && MessageDigest.isEqual(
                        frame.token().getBytes(UTF_8), handle.token().getBytes(UTF_8));
    }

    /** Whether a frame that arrived over TCP belongs to this select, and the select is still running. */
    boolean acceptsTcpFrame(FrameHeader frame) {
        return !hasEnded() && expected.transport() == Transport.TCP && matchesIdAndToken(frame);
    }

    /**
     * Reserves buffer space for frames that arrived out of order, and returns false if there is not enough. A negative
     * count releases space.
     */
    boolean reserveOutOfOrderBytes(int bytes) {
        if (outOfOrderBytes + bytes > MAX_OUT_OF_ORDER_BYTES) {
            return false;
        }
        outOfOrderBytes += bytes;
        return true;
    }

    /** Succeeds when every stream is complete and every chunk is loaded. */
    Future<Void> outcome() {
        return outcome.future();
    }

    /** Succeeds when the first stream opens. */
    Future<Void> started() {
        return started.future();
    }

    StreamStatistics.Report report() {
        return statistics.report(nanoTime.getAsLong());
    }

    void setStreamCount(int streams) {
        statistics.setStreamCount(streams, nanoTime.getAsLong());
        runStep(() -> sequenceTracker.setStreamCount(streams, nanoTime.getAsLong()));
    }

    void open(int stream, String peer, StreamFlowControl flowControl) {
        flowControls.add(flowControl);
        started.tryComplete();
        sequenceTracker.open(stream, nanoTime.getAsLong());
        statistics.open(stream, peer, nanoTime.getAsLong());
        if (isPaused()) {
            flowControl.pause();
        }
    }

    void accept(FrameHeader frame, ByteBuffer payload) {
        sequenceTracker.accept(frame, payload);
        if (frame.kind() == FrameHeader.Kind.END) {
            statistics.recordFrame(frame.stream(), 0, true, nanoTime.getAsLong());
        } else if (frame.kind() == FrameHeader.Kind.DATA) {
            int records = expected.sizes().count(payload);
            statistics.recordFrame(frame.stream(), records, false, nanoTime.getAsLong());
            if (!chunkBuilder.hasRoomFor(payload)) {
                flush();
            }
            chunkBuilder.add(frame.batchStart(), payload, records);
        }
    }

    /**
     * Records activity, and completes the transfer if every stream has ended. Call this method after all the frames of
     * one read, so that data right after an END fails the transfer before it can succeed.
     */
    void recordActivity(int stream) {
        runStep(() -> sequenceTracker.recordActivity(stream, nanoTime.getAsLong()));
    }

    void closed(int stream) {
        runStep(() -> sequenceTracker.closed(stream));
    }

    void checkStalls(Duration timeout) {
        if (!isPaused()) {
            runStep(() -> sequenceTracker.checkStalls(nanoTime.getAsLong(), timeout, expected.returnAddress(handle)));
        }
    }

    void fail(Throwable cause) {
        outcome.tryFail(cause);
    }

    /** Runs one step of the sequence tracker, and ends the transfer if the step fails or the transfer is complete. */
    private void runStep(Runnable step) {
        if (hasEnded()) {
            return;
        }
        try {
            step.run();
        } catch (Failure failure) {
            fail(failure);
            return;
        }
        if (sequenceTracker.isComplete() && !chunkBuilder.isEmpty()) {
            flush();
        }
        if (sequenceTracker.isComplete() && unacknowledgedChunks == 0) {
            outcome.complete();
        }
    }

    private void flush() {
        unacknowledgedChunks++;
        if (isPaused()) {
            statistics.pause(nanoTime.getAsLong());
            flowControls.forEach(StreamFlowControl::pause);
        }
        RecordChunk chunk = chunkBuilder.take();
        bus.request(expected.chunks(), chunk).onComplete(loaded -> runStep(() -> acknowledge(chunk)), this::fail);
    }

    private void acknowledge(RecordChunk loaded) {
        chunkBuilder.recycle(loaded);
        boolean wasPaused = isPaused();
        unacknowledgedChunks--;
        if (wasPaused && !isPaused()) {
            sequenceTracker.restartStallTimeout(nanoTime.getAsLong());
            statistics.resume(nanoTime.getAsLong());
            flowControls.forEach(StreamFlowControl::resume);
        }
    }

    private boolean isPaused() {
        return unacknowledgedChunks >= MAX_UNACKNOWLEDGED_CHUNKS;
    }

    private boolean hasEnded() {
        return outcome.future().isComplete();
    }
}
