package io.hdmcp.hd;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.bus.Bus;
import io.hdmcp.failure.Failure;
import io.hdmcp.hd.wire.FrameHeader;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.net.NetSocket;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The receiving end of one select: its connections, its ledger, and the chunks on their way to the engine. */
final class Transfer {
    /** Chunks sent and not yet loaded. One is being loaded while the next waits. */
    private static final int MAX_UNACKNOWLEDGED = 2;

    private final Bus bus;
    private final Receiver.Expectation expected;
    private final Receiver.Ticket ticket;
    private final Ledger ledger;
    private final ChunkBuilder pending;
    private final List<NetSocket> sockets = new ArrayList<>();
    private final Promise<Void> outcome = Promise.promise();

    private int unacknowledged;

    Transfer(Bus bus, Receiver.Expectation expected, Receiver.Ticket ticket) {
        this.bus = bus;
        this.expected = expected;
        this.ticket = ticket;
        this.ledger = new Ledger(expected.recordBytes(), expected.batchStarts());
        this.pending = new ChunkBuilder(expected.recordBytes());
        outcome.future().onComplete(ended -> List.copyOf(sockets).forEach(NetSocket::close));
    }

    /** Whether the frame is one of this select's, and still wanted. */
    boolean owns(FrameHeader frame) {
        return !hasEnded()
                && frame.queryId() == ticket.queryId()
                && MessageDigest.isEqual(
                        frame.token().getBytes(UTF_8), ticket.token().getBytes(UTF_8));
    }

    /** Succeeds when every stream is complete and every chunk is loaded. */
    Future<Void> outcome() {
        return outcome.future();
    }

    void announce(int streams) {
        attempt(() -> ledger.announce(streams, System.nanoTime()));
    }

    void open(int stream, NetSocket socket) {
        ledger.open(stream, System.nanoTime());
        sockets.add(socket);
        if (isHeldBack()) {
            socket.pause();
        }
    }

    void accept(FrameHeader frame, ByteBuffer payload) {
        ledger.accept(frame, payload);
        if (frame.kind() == FrameHeader.Kind.DATA) {
            if (!pending.hasRoomFor(payload)) {
                flush();
            }
            pending.add(frame.batchStart(), payload);
        }
    }

    /** Comes after all the frames of one read, so that data right behind an END is seen first. */
    void heard(int stream) {
        attempt(() -> ledger.heard(stream, System.nanoTime()));
    }

    void closed(int stream) {
        attempt(() -> ledger.closed(stream));
    }

    void checkStalls(Duration timeout) {
        if (!isHeldBack()) {
            attempt(() -> ledger.checkStalls(
                    System.nanoTime(), timeout, expected.host().getHostAddress() + " port " + ticket.port()));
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
            sockets.forEach(NetSocket::pause);
        }
        bus.request(expected.chunks(), pending.take()).onComplete(loaded -> attempt(this::acknowledge), this::fail);
    }

    private void acknowledge() {
        boolean wasHeldBack = isHeldBack();
        unacknowledged--;
        if (wasHeldBack && !isHeldBack()) {
            ledger.restartClock(System.nanoTime());
            sockets.forEach(NetSocket::resume);
        }
    }

    private boolean isHeldBack() {
        return unacknowledged >= MAX_UNACKNOWLEDGED;
    }

    private boolean hasEnded() {
        return outcome.future().isComplete();
    }
}
