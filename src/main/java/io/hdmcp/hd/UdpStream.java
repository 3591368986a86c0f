package io.hdmcp.hd;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hdmcp.hd.wire.FrameHeader;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

/**
 * One stream over UDP. It puts the frames back in order for its transfer, and tells the node what is missing and how
 * far it may go. Times are arguments, in nanoseconds.
 */
final class UdpStream implements Inlet {
    private static final int FIRST_LIMIT = 32;
    private static final int FRAMES_PER_ACK = 16;
    private static final int MAX_MISSING = 256;

    /** With a tick of 10 ms, this keeps within the 50 ms that the protocol allows. */
    private static final long ACK_NANOS = Duration.ofMillis(40).toNanos();

    private final FrameHeader first;
    private final Transfer transfer;
    private final Consumer<byte[]> reply;
    private final IntSupplier windowFrames;
    private final NavigableMap<Long, Early> early = new TreeMap<>();

    /** The lowest sequence number not yet received. */
    private long next;

    /** One past the highest received. */
    private long unseen;

    /** The highest limit given. Nothing at or past it is kept, which bounds {@link #early}. */
    private long granted = FIRST_LIMIT;

    private long limit;
    private long nextAtLastAck;
    private long lastAckAt;
    private int framesSinceAck;
    private boolean owesAck;
    private boolean paused;
    private boolean ended;

    private record Early(FrameHeader header, ByteBuffer payload) {}

    /** @param windowFrames how many frames may be on their way without overflowing the socket */
    UdpStream(FrameHeader first, Transfer transfer, Consumer<byte[]> reply, IntSupplier windowFrames) {
        this.first = first;
        this.transfer = transfer;
        this.reply = reply;
        this.windowFrames = windowFrames;
    }

    /** The payload is valid only during the call. */
    void accept(FrameHeader frame, ByteBuffer payload, long now) {
        if (frame.kind() != FrameHeader.Kind.DATA && frame.kind() != FrameHeader.Kind.END) {
            transfer.accept(frame, payload);
            return;
        }
        long sequence = frame.sequence();
        count(sequence);
        if (sequence < next || early.containsKey(sequence)) {
            owesAck = true;
        } else if (sequence == next || ended) {
            deliver(frame, payload);
            while (!early.isEmpty() && (early.firstKey() == next || ended)) {
                Early waiting = early.pollFirstEntry().getValue();
                transfer.holdEarly(-waiting.payload().remaining());
                deliver(waiting.header(), waiting.payload());
            }
        } else if (sequence < granted && transfer.holdEarly(payload.remaining())) {
            owesAck |= sequence > (early.isEmpty() ? next : early.lastKey() + 1);
            early.put(
                    sequence,
                    new Early(
                            frame,
                            ByteBuffer.allocate(payload.remaining())
                                    .order(LITTLE_ENDIAN)
                                    .put(payload)
                                    .flip()));
        }
        framesSinceAck++;
        if (owesAck || ended || framesSinceAck >= Math.min(FRAMES_PER_ACK, (windowFrames.getAsInt() + 1) / 2)) {
            acknowledge(now);
        }
    }

    private void count(long sequence) {
        if (sequence < unseen) {
            transfer.resentFrames.increment();
        } else if (sequence < granted) {
            transfer.lostFrames.increment((double) (sequence - unseen));
            unseen = sequence + 1;
        }
    }

    private void deliver(FrameHeader frame, ByteBuffer payload) {
        // A node that ignored the limit could otherwise fill our memory while the engine is behind.
        if (paused && frame.sequence() >= granted && !ended) {
            return;
        }
        transfer.accept(frame, payload);
        ended = frame.kind() == FrameHeader.Kind.END;
        next++;
    }

    /** For a frame that comes after its transfer has ended well. */
    void repeatAck(long now) {
        acknowledge(now);
    }

    void tick(long now) {
        if (ended || now - lastAckAt < ACK_NANOS) {
            return;
        }
        // If the last frames that the limit allowed were lost, only one more can show the gap.
        if (!paused && next == nextAtLastAck && granted - next < 2L * Math.max(FIRST_LIMIT, windowFrames.getAsInt())) {
            limit = granted + 1;
        }
        acknowledge(now);
    }

    private void acknowledge(long now) {
        limit = Math.max(limit, paused ? next : next + windowFrames.getAsInt());
        granted = Math.max(granted, limit);
        ByteBuffer payload = ByteBuffer.allocate(Integer.BYTES * (1 + (early.isEmpty() ? 0 : MAX_MISSING)))
                .order(LITTLE_ENDIAN)
                .putInt((int) limit);
        for (long sequence = next; payload.hasRemaining() && sequence < early.lastKey(); sequence++) {
            if (!early.containsKey(sequence)) {
                payload.putInt((int) sequence);
            }
        }
        reply.accept(first.reply(FrameHeader.Kind.ACK, next, payload.flip()));
        nextAtLastAck = next;
        lastAckAt = now;
        framesSinceAck = 0;
        owesAck = false;
    }

    @Override
    public void pause() {
        paused = true;
    }

    @Override
    public void resume() {
        paused = false;
        acknowledge(System.nanoTime());
    }

    /** The port answers whatever still comes. */
    @Override
    public void close() {
        early.clear();
        if (!ended) {
            reply.accept(UdpPort.cancel(first));
        }
    }
}
