package io.hdmcp.hd;

import static io.hdmcp.failure.Code.INCOMPLETE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.hdmcp.config.Durations;
import io.hdmcp.failure.Failure;
import io.hdmcp.hd.wire.FrameHeader;
import io.hdmcp.schema.RecordSizes;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * Accounts for every frame of one select, and throws on the first sign that a record is missing or extra. Times are
 * arguments, in nanoseconds.
 */
final class Ledger {
    private static final int UNANNOUNCED = -1;

    private final RecordSizes sizes;
    private final Set<Long> batchStarts;
    private final NavigableMap<Integer, Progress> streams = new TreeMap<>();

    private int announced = UNANNOUNCED;
    private int ended;
    private long listeningSince;

    private static final class Progress {
        long nextSequence;
        long records;
        long lastHeard;
        boolean ended;
    }

    Ledger(RecordSizes sizes, Set<Long> batchStarts) {
        this.sizes = sizes;
        this.batchStarts = batchStarts;
    }

    static Failure broken(int stream, String what) {
        return new Failure(
                INCOMPLETE,
                "Stream " + stream + " from the Storage Nodes " + what + ", so the fetch was dropped. Try again.");
    }

    /** The select's reply may come before, among or after its frames. */
    void announce(int streamCount, long now) {
        announced = streamCount;
        restartClock(now);
        if (!streams.isEmpty()) {
            checkNumber(streams.lastKey());
        }
    }

    void open(int stream, long now) {
        checkNumber(stream);
        Progress progress = new Progress();
        progress.lastHeard = now;
        if (streams.putIfAbsent(stream, progress) != null) {
            throw broken(stream, "opened a second connection");
        }
    }

    private void checkNumber(int stream) {
        if (announced != UNANNOUNCED && stream >= announced) {
            throw broken(stream, "is not one of the " + announced + " that the Proxy announced");
        }
    }

    /** Any bytes count, so that a large frame on a slow link is no stall. */
    void heard(int stream, long now) {
        progressOf(stream).lastHeard = now;
    }

    void accept(FrameHeader frame, ByteBuffer payload) {
        switch (frame.kind()) {
            case DATA -> acceptData(frame, advance(frame), payload);
            case END -> acceptEnd(frame, advance(frame), payload);
            case ERROR ->
                throw broken(
                        frame.stream(),
                        "reported " + Failure.quote(UTF_8.decode(payload).toString()));
            case HEARTBEAT -> {
                if (payload.hasRemaining()) {
                    throw broken(frame.stream(), "sent a HEARTBEAT with a payload");
                }
            }
            case ACK, MALFORMED -> throw broken(frame.stream(), "sent a malformed frame");
        }
    }

    private Progress advance(FrameHeader frame) {
        Progress progress = progressOf(frame.stream());
        if (progress.ended) {
            throw broken(frame.stream(), "sent more after its END");
        }
        if (frame.sequence() != progress.nextSequence) {
            throw broken(
                    frame.stream(), "sent frame " + frame.sequence() + " where " + progress.nextSequence + " was due");
        }
        progress.nextSequence++;
        return progress;
    }

    private void acceptData(FrameHeader frame, Progress progress, ByteBuffer payload) {
        if (frame.payloadBytes() == 0
                || sizes.wholeBytes(payload, payload.position(), payload.remaining()) != frame.payloadBytes()) {
            throw broken(
                    frame.stream(),
                    "sent " + frame.payloadBytes() + " bytes, which are not whole records of " + sizes.fixedBytes);
        }
        if (!batchStarts.contains(frame.batchStart())) {
            throw broken(
                    frame.stream(), "sent records of a batch that was not selected (start " + frame.batchStart() + ")");
        }
        progress.records += sizes.count(payload);
    }

    private void acceptEnd(FrameHeader frame, Progress progress, ByteBuffer payload) {
        if (payload.remaining() != Long.BYTES) {
            throw broken(frame.stream(), "sent an END without a record count");
        }
        long stated = payload.getLong(payload.position());
        if (stated != progress.records) {
            throw broken(
                    frame.stream(),
                    "delivered " + progress.records + " records but its END counts " + Long.toUnsignedString(stated));
        }
        progress.ended = true;
        ended++;
    }

    void closed(int stream) {
        if (!progressOf(stream).ended) {
            throw broken(stream, "closed before its END");
        }
    }

    /** Silence before {@code now} does not count, as after we have held the streams back. */
    void restartClock(long now) {
        listeningSince = now;
    }

    /** @param returnAddress named when a stream never starts, as an unreachable one is the usual cause */
    void checkStalls(long now, Duration timeout, String returnAddress) {
        if (now - listeningSince <= timeout.toNanos()) {
            return;
        }
        String limit = Durations.print(timeout) + " (HD_MCP_STALL_TIMEOUT)";
        for (int stream = 0; stream < announced; stream++) {
            Progress progress = streams.get(stream);
            if (progress == null) {
                throw new Failure(
                        INCOMPLETE,
                        "Stream " + stream + " of " + announced + " did not start within " + limit
                                + ", so the fetch was dropped. Have the operator check that the Storage Nodes can reach "
                                + returnAddress + " (FERMIHDI_DATA_RETURN_HOST).");
            }
            if (!progress.ended && now - progress.lastHeard > timeout.toNanos()) {
                throw broken(stream, "was silent for " + limit);
            }
        }
    }

    boolean isComplete() {
        return ended == announced;
    }

    private Progress progressOf(int stream) {
        return requireNonNull(streams.get(stream));
    }
}
