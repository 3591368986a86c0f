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
 * The receiving end of one UDP stream. This class puts frames back in order, and sends ACKs that tell the node which
 * frames are missing and set its limit: the node may send only sequence numbers below the limit. The current time is
 * passed in as an argument, in nanoseconds.
 */
final class UdpStream implements StreamFlowControl {
    private static final int INITIAL_LIMIT = 32;
    private static final int FRAMES_PER_ACK = 16;
    private static final int MAX_MISSING = 256;

    /** With a tick every 10 ms, this interval meets the protocol's rule of an ACK at least every 50 ms. */
    private static final long ACK_INTERVAL_NANOS = Duration.ofMillis(40).toNanos();

    private final FrameHeader firstFrame;
    private final SelectTransfer transfer;
    private final Consumer<byte[]> reply;
    private final IntSupplier windowFrames;
    private final NavigableMap<Long, OutOfOrderFrame> outOfOrder = new TreeMap<>();

    /** The lowest sequence number not yet received. */
    private long nextSequence;

    /** The highest sequence number received, plus one. */
    private long sequenceAfterHighest;

    /** The highest limit sent to the node. No frame at or past it is buffered, which bounds {@link #outOfOrder}. */
    private long highestGrantedLimit = INITIAL_LIMIT;

    private long limit;
    private long nextAtLastAck;
    private long lastAckAt;
    private int framesSinceAck;
    private boolean ackDue;
    private boolean paused;
    private boolean ended;

    private record OutOfOrderFrame(FrameHeader header, ByteBuffer payload) {}

    /** @param windowFrames how many frames may be in flight without overflowing the socket's receive buffer */
    UdpStream(FrameHeader firstFrame, SelectTransfer transfer, Consumer<byte[]> reply, IntSupplier windowFrames) {
        this.firstFrame = firstFrame;
        this.transfer = transfer;
        this.reply = reply;
        this.windowFrames = windowFrames;
    }

    /** Handles a received frame. The payload is valid only during the call. */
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
        // While the stream is paused, frames past the limit are dropped. Otherwise a node that ignores the limit could
        // exhaust the heap.
        if (paused && frame.sequence() >= highestGrantedLimit && !ended) {
            return;
        }
        transfer.accept(frame, payload);
        ended = frame.kind() == FrameHeader.Kind.END;
        nextSequence++;
    }

    /** Repeats the last ACK, in reply to a frame that arrives after the transfer has succeeded. */
    void repeatAck(long now) {
        acknowledge(now);
    }

    void tick(long now) {
        if (ended || now - lastAckAt < ACK_INTERVAL_NANOS) {
            return;
        }
        // If the last frames below the limit were lost, only a later frame can reveal the gap, so allow one more.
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

    /** Cancels the stream unless it has ended. {@link UdpReceiver} answers any frames that arrive later. */
    @Override
    public void close() {
        outOfOrder.clear();
        if (!ended) {
            reply.accept(UdpReceiver.cancelFrame(firstFrame));
        }
    }
}
