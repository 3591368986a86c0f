package io.hdmcp.hd;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.bus.Bus;
import io.hdmcp.failure.Failure;
import io.hdmcp.hd.wire.FrameHeader;
import io.hdmcp.hd.wire.Transport;
import io.hdmcp.schema.RecordChunk;
import io.micrometer.core.instrument.Counter;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/** The receiving end of one select: its connections, its ledger, and the chunks on their way to the engine. */
final class Transfer {
    /** Chunks sent and not yet loaded. One is being loaded while the next waits. */
    private static final int MAX_UNACKNOWLEDGED = 2;

    private static final int MAX_EARLY_BYTES = 16 << 20;

    final Counter lostFrames;
    final Counter resentFrames;
    private final Bus bus;
    private final LongSupplier nanoTime;
    private final Receiver.Expectation expected;
    private final Receiver.Ticket ticket;
    private final Ledger ledger;
    private final StreamMeter meter = new StreamMeter();
    private final ChunkBuilder pending;
    private final Promise<Void> started = Promise.promise();
    private final List<Inlet> inlets = new ArrayList<>();
    private final Promise<Void> outcome = Promise.promise();

    private int unacknowledged;
    private int earlyBytes;

    Transfer(
            Bus bus,
            LongSupplier nanoTime,
            Receiver.Expectation expected,
            Receiver.Ticket ticket,
            Counter lostFrames,
            Counter resentFrames) {
        this.lostFrames = lostFrames;
        this.resentFrames = resentFrames;
        this.bus = bus;
        this.nanoTime = nanoTime;
        this.expected = expected;
        this.ticket = ticket;
        this.ledger = new Ledger(expected.sizes(), expected.batchStarts());
        this.pending = new ChunkBuilder(expected.sizes().fixedBytes);
        outcome.future().onComplete(ended -> {
            meter.holdBack(nanoTime.getAsLong());
            started.tryFail("It has ended");
            List.copyOf(inlets).forEach(Inlet::close);
            pending.release();
        });
    }

    int queryId() {
        return ticket.queryId();
    }

    int frameBytes() {
        return expected.frameBytes();
    }

    boolean isNamedBy(FrameHeader frame) {
        return frame.queryId() == ticket.queryId()
                && MessageDigest.isEqual(
                        frame.token().getBytes(UTF_8), ticket.token().getBytes(UTF_8));
    }

    /** Whether a frame that came over TCP is one of this select's, and still wanted. */
    boolean owns(FrameHeader frame) {
        return !hasEnded() && expected.transport() == Transport.TCP && isNamedBy(frame);
    }

    /** Whether there is room for so many more bytes of frames that came before their turn. A negative count gives room back. */
    boolean holdEarly(int bytes) {
        if (earlyBytes + bytes > MAX_EARLY_BYTES) {
            return false;
        }
        earlyBytes += bytes;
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

    StreamMeter.Report report() {
        return meter.report(nanoTime.getAsLong());
    }

    void announce(int streams) {
        meter.announce(streams, nanoTime.getAsLong());
        attempt(() -> ledger.announce(streams, nanoTime.getAsLong()));
    }

    void open(int stream, String peer, Inlet inlet) {
        inlets.add(inlet);
        started.tryComplete();
        ledger.open(stream, nanoTime.getAsLong());
        meter.open(stream, peer, nanoTime.getAsLong());
        if (isHeldBack()) {
            inlet.pause();
        }
    }

    void accept(FrameHeader frame, ByteBuffer payload) {
        ledger.accept(frame, payload);
        if (frame.kind() == FrameHeader.Kind.END) {
            meter.count(frame.stream(), 0, true, nanoTime.getAsLong());
        } else if (frame.kind() == FrameHeader.Kind.DATA) {
            int records = expected.sizes().count(payload);
            meter.count(frame.stream(), records, false, nanoTime.getAsLong());
            if (!pending.hasRoomFor(payload)) {
                flush();
            }
            pending.add(frame.batchStart(), payload, records);
        }
    }

    /** Comes after all the frames of one read, so that data right behind an END is seen first. */
    void heard(int stream) {
        attempt(() -> ledger.heard(stream, nanoTime.getAsLong()));
    }

    void closed(int stream) {
        attempt(() -> ledger.closed(stream));
    }

    void checkStalls(Duration timeout) {
        if (!isHeldBack()) {
            attempt(() -> ledger.checkStalls(nanoTime.getAsLong(), timeout, expected.returnAddress(ticket)));
        }
    }

    void fail(Throwable cause) {
        outcome.tryFail(cause);
    }

    /** Runs one step of the ledger, and ends the transfer if that settles it. */
    private void attempt(Runnable step) {
        if (hasEnded()) {
            return;
        }
        try {
            step.run();
        } catch (Failure failure) {
            fail(failure);
            return;
        }
        if (ledger.isComplete() && !pending.isEmpty()) {
            flush();
        }
        if (ledger.isComplete() && unacknowledged == 0) {
            outcome.complete();
        }
    }

    private void flush() {
        unacknowledged++;
        if (isHeldBack()) {
            meter.holdBack(nanoTime.getAsLong());
            inlets.forEach(Inlet::pause);
        }
        RecordChunk chunk = pending.take();
        bus.request(expected.chunks(), chunk).onComplete(loaded -> attempt(() -> acknowledge(chunk)), this::fail);
    }

    private void acknowledge(RecordChunk loaded) {
        pending.reuse(loaded);
        boolean wasHeldBack = isHeldBack();
        unacknowledged--;
        if (wasHeldBack && !isHeldBack()) {
            ledger.restartClock(nanoTime.getAsLong());
            meter.resume(nanoTime.getAsLong());
            inlets.forEach(Inlet::resume);
        }
    }

    private boolean isHeldBack() {
        return unacknowledged >= MAX_UNACKNOWLEDGED;
    }

    private boolean hasEnded() {
        return outcome.future().isComplete();
    }
}
