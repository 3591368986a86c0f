package io.hdmcp.connector.hd.receiver;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hdmcp.connector.hd.wire.FrameHeader;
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
final class UdpStream implements StreamFlowControl {
    private static final int INITIAL_LIMIT = 32;
    private static final int FRAMES_PER_ACK = 16;
    private static final int MAX_MISSING = 256;

    /** With a tick of 10 ms, this keeps within the 50 ms that the protocol allows. */
    private static final long ACK_INTERVAL_NANOS = Duration.ofMillis(40).toNanos();

    private final FrameHeader firstFrame;
    private final SelectTransfer transfer;
    private final Consumer<byte[]> reply;
    private final IntSupplier windowFrames;
    private final NavigableMap<Long, OutOfOrderFrame> outOfOrder = new TreeMap<>();

    /** The lowest sequence number not yet received. */
    private long nextSequence;

    /** One past the highest received. */
    private long sequenceAfterHighest;

    /** The highest limit given. Nothing at or past it is kept, which bounds {@link #outOfOrder}. */
    private long highestGrantedLimit = INITIAL_LIMIT;

    private long limit;
    private long nextAtLastAck;
    private long lastAckAt;
    private int framesSinceAck;
    private boolean ackDue;
    private boolean paused;
    private boolean ended;

    private record OutOfOrderFrame(FrameHeader header, ByteBuffer payload) {}

    /** @param windowFrames how many frames may be on their way without overflowing the socket */
    UdpStream(FrameHeader firstFrame, SelectTransfer transfer, Consumer<byte[]> reply, IntSupplier windowFrames) {
        this.firstFrame = firstFrame;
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
        countLostAndResent(sequence);
        if (sequence < nextSequence || outOfOrder.containsKey(sequence)) {
            ackDue = true;
        } else if (sequence == nextSequence || ended) {
            deliver(frame, payload);
            while (!outOfOrder.isEmpty() && (outOfOrder.firstKey() == nextSequence || ended)) {
                OutOfOrderFrame waiting = outOfOrder.pollFirstEntry().getValue();
                transfer.reserveOutOfOrderBytes(-waiting.payload().remaining());
                deliver(waiting.header(), waiting.payload());
            }
        } else if (sequence < highestGrantedLimit && transfer.reserveOutOfOrderBytes(payload.remaining())) {
            ackDue |= sequence > (outOfOrder.isEmpty() ? nextSequence : outOfOrder.lastKey() + 1);
            outOfOrder.put(
                    sequence,
                    new OutOfOrderFrame(
                            frame,
                            ByteBuffer.allocate(payload.remaining())
                                    .order(LITTLE_ENDIAN)
                                    .put(payload)
                                    .flip()));
        }
        framesSinceAck++;
        if (ackDue || ended || framesSinceAck >= Math.min(FRAMES_PER_ACK, (windowFrames.getAsInt() + 1) / 2)) {
            acknowledge(now);
        }
    }

    private void countLostAndResent(long sequence) {
        if (sequence < sequenceAfterHighest) {
            transfer.resentFrames.increment();
        } else if (sequence < highestGrantedLimit) {
            transfer.lostFrames.increment((double) (sequence - sequenceAfterHighest));
            sequenceAfterHighest = sequence + 1;
        }
    }

    private void deliver(FrameHeader frame, ByteBuffer payload) {
        // A node that ignored the limit could otherwise fill our memory while the engine is behind.
        if (paused && frame.sequence() >= highestGrantedLimit && !ended) {
            return;
        }
        transfer.accept(frame, payload);
        ended = frame.kind() == FrameHeader.Kind.END;
        nextSequence++;
    }

    /** For a frame that comes after its transfer has ended well. */
    void repeatAck(long now) {
        acknowledge(now);
    }

    void tick(long now) {
        if (ended || now - lastAckAt < ACK_INTERVAL_NANOS) {
            return;
        }
        // If the last frames that the limit allowed were lost, only one more can show the gap.
        if (!paused
                && nextSequence == nextAtLastAck
                && highestGrantedLimit - nextSequence < 2L * Math.max(INITIAL_LIMIT, windowFrames.getAsInt())) {
            limit = highestGrantedLimit + 1;
        }
        acknowledge(now);
    }

    private void acknowledge(long now) {
        limit = Math.max(limit, paused ? nextSequence : nextSequence + windowFrames.getAsInt());
        highestGrantedLimit = Math.max(highestGrantedLimit, limit);
        ByteBuffer payload = ByteBuffer.allocate(Integer.BYTES * (1 + (outOfOrder.isEmpty() ? 0 : MAX_MISSING)))
                .order(LITTLE_ENDIAN)
                .putInt((int) limit);
        for (long sequence = nextSequence; payload.hasRemaining() && sequence < outOfOrder.lastKey(); sequence++) {
            if (!outOfOrder.containsKey(sequence)) {
                payload.putInt((int) sequence);
            }
        }
        reply.accept(firstFrame.reply(FrameHeader.Kind.ACK, nextSequence, payload.flip()));
        nextAtLastAck = nextSequence;
        lastAckAt = now;
        framesSinceAck = 0;
        ackDue = false;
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
        outOfOrder.clear();
        if (!ended) {
            reply.accept(UdpReceiver.cancelFrame(firstFrame));
        }
    }
}
