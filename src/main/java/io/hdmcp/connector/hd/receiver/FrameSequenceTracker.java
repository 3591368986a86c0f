package io.hdmcp.connector.hd.receiver;

import static io.hdmcp.model.error.ErrorCode.INCOMPLETE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.hdmcp.config.Durations;
import io.hdmcp.connector.hd.wire.FrameHeader;
import io.hdmcp.model.RecordSizes;
import io.hdmcp.model.error.Failure;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * Checks every frame of one select, and throws at the first sign of a missing or extra record. The current time is
 * passed in as an argument, in nanoseconds.
 */
final class FrameSequenceTracker {
    private static final int UNKNOWN_STREAM_COUNT = -1;

    private final RecordSizes sizes;
    private final Set<Long> batchStarts;
    private final NavigableMap<Integer, StreamState> streams = new TreeMap<>();

    private int announcedStreams = UNKNOWN_STREAM_COUNT;
    private int ended;
    private long timeoutStartNanos;

    private static final class StreamState {
        long nextSequence;
        long records;
        long lastActivityNanos;
        boolean ended;
    }

    FrameSequenceTracker(RecordSizes sizes, Set<Long> batchStarts) {
        this.sizes = sizes;
        this.batchStarts = batchStarts;
    }

    static Failure streamFailure(int stream, String what) {
        return new Failure(
                INCOMPLETE,
                "Stream " + stream + " from the Storage Nodes " + what + ", so the fetch was dropped. Try again.");
    }

    /** Sets the stream count from the select's reply, which may arrive before, between or after the frames. */
    void setStreamCount(int streamCount, long now) {
        announcedStreams = streamCount;
        restartStallTimeout(now);
        if (!streams.isEmpty()) {
            checkStreamNumber(streams.lastKey());
        }
    }

    void open(int stream, long now) {
        checkStreamNumber(stream);
        StreamState state = new StreamState();
        state.lastActivityNanos = now;
        if (streams.putIfAbsent(stream, state) != null) {
            throw streamFailure(stream, "opened a second connection");
        }
    }

    private void checkStreamNumber(int stream) {
        if (announcedStreams != UNKNOWN_STREAM_COUNT && stream >= announcedStreams) {
            throw streamFailure(stream, "is not one of the " + announcedStreams + " that the Proxy announced");
        }
    }

    /** Resets a stream's stall timer. Part of a frame counts too, so a large frame on a slow link is not a stall. */
    void recordActivity(int stream, long now) {
        stateOf(stream).lastActivityNanos = now;
    }

    void accept(FrameHeader frame, ByteBuffer payload) {
        switch (frame.kind()) {
            case DATA -> acceptData(frame, advanceSequence(frame), payload);
            case END -> acceptEnd(frame, advanceSequence(frame), payload);
            case ERROR ->
                throw streamFailure(
                        frame.stream(),
                        "reported " + Failure.quote(UTF_8.decode(payload).toString()));
            case HEARTBEAT -> {
                if (payload.hasRemaining()) {
                    throw streamFailure(frame.stream(), "sent a HEARTBEAT with a payload");
                }
            }
            case ACK, MALFORMED -> throw streamFailure(frame.stream(), "sent a malformed frame");
        }
    }

    private StreamState advanceSequence(FrameHeader frame) {
        StreamState state = stateOf(frame.stream());
        if (state.ended) {
            throw streamFailure(frame.stream(), "sent more after its END");
        }
        if (frame.sequence() != state.nextSequence) {
            throw streamFailure(
                    frame.stream(),
                    "sent frame " + frame.sequence() + " where " + state.nextSequence + " was expected");
        }
        state.nextSequence++;
        return state;
    }

    private void acceptData(FrameHeader frame, StreamState state, ByteBuffer payload) {
        if (frame.payloadBytes() == 0
                || sizes.wholeRecordBytes(payload, payload.position(), payload.remaining()) != frame.payloadBytes()) {
            throw streamFailure(
                    frame.stream(),
                    "sent " + frame.payloadBytes() + " bytes, which are not whole records of " + sizes.fixedBytes
                            + " bytes");
        }
        if (!batchStarts.contains(frame.batchStart())) {
            throw streamFailure(
                    frame.stream(), "sent records of a batch that was not selected (start " + frame.batchStart() + ")");
        }
        state.records += sizes.count(payload);
    }

    private void acceptEnd(FrameHeader frame, StreamState state, ByteBuffer payload) {
        if (payload.remaining() != Long.BYTES) {
            throw streamFailure(frame.stream(), "sent an END without a record count");
        }
        long stated = payload.getLong(payload.position());
        if (stated != state.records) {
            throw streamFailure(
                    frame.stream(),
                    "delivered " + state.records + " records but its END counts " + Long.toUnsignedString(stated));
        }
        state.ended = true;
        ended++;
    }

    void closed(int stream) {
        if (!stateOf(stream).ended) {
            throw streamFailure(stream, "closed before its END");
        }
    }

    /** Restarts the stall timeout of all streams, for example after they were paused for backpressure. */
    void restartStallTimeout(long now) {
        timeoutStartNanos = now;
    }

    /**
     * Throws if a stream has not started, or has been silent, for longer than the timeout.
     *
     * @param returnAddress named in the error if a stream never starts, because an unreachable address is the usual
     *     cause
     */
    void checkStalls(long now, Duration timeout, String returnAddress) {
        if (now - timeoutStartNanos <= timeout.toNanos()) {
            return;
        }
        String limit = Durations.print(timeout) + " (HD_MCP_STALL_TIMEOUT)";
        for (int stream = 0; stream < announcedStreams; stream++) {
            StreamState state = streams.get(stream);
            if (state == null) {
                throw new Failure(
                        INCOMPLETE,
                        "Stream " + stream + " of " + announcedStreams + " did not start within " + limit
                                + ", so the fetch was dropped. Have the operator check that the Storage Nodes can reach "
                                + returnAddress + " (FERMIHDI_DATA_RETURN_HOST).");
            }
            if (!state.ended && now - state.lastActivityNanos > timeout.toNanos()) {
                throw streamFailure(stream, "was silent for " + limit);
            }
        }
    }

    boolean isComplete() {
        return ended == announcedStreams;
    }

    private StreamState stateOf(int stream) {
        return requireNonNull(streams.get(stream));
    }
}
