package io.hdmcp.localhd;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hdmcp.connector.hd.wire.FrameHeader;
import io.hdmcp.connector.hd.wire.WireLimits;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongSupplier;

/** Sends one stream over its own UDP socket. Each frame is kept until it is acknowledged, and is resent if lost. */
final class UdpFrameSender implements FrameSender {
    private static final long MIN_RESEND_INTERVAL_NANOS = Duration.ofMillis(50).toNanos();
    private static final long RETRANSMIT_TIMEOUT_NANOS = Duration.ofMillis(200).toNanos();
    private static final long CLIENT_TIMEOUT_NANOS = Duration.ofSeconds(10).toNanos();
    private static final long WAIT_MILLIS = 10;
    private static final int ERROR_COPIES = 3;

    /**
     * The protocol allows 32 frames before the first ACK, but 32 large frames would overflow a default socket buffer.
     */
    private static final int INITIAL_WINDOW_BYTES = 48 << 10;

    private static final int MAX_UNACKNOWLEDGED_BYTES = 4 << 20;

    private final DatagramChannel socket;
    private final Selector selector;
    private final FrameHeader heartbeat;
    private final int maxUnacknowledgedFrames;
    private final LongSupplier nanoTime;
    private final NavigableMap<Long, SentFrame> unacknowledged = new TreeMap<>();
    private final ByteBuffer receiveBuffer = ByteBuffer.allocate(2048);
    private long limit;
    private long lastSentNanos;
    private long lastAckNanos;
    private long lastProgressNanos;

    private final class SentFrame {
        final byte[] frame;
        long resentNanos = nanoTime.getAsLong() - MIN_RESEND_INTERVAL_NANOS;

        SentFrame(byte[] frame) {
            this.frame = frame;
        }
    }

    UdpFrameSender(InetSocketAddress client, FrameHeader heartbeat, int frameBytes, LongSupplier nanoTime)
            throws IOException {
        this.nanoTime = nanoTime;
        this.lastSentNanos = nanoTime.getAsLong();
        this.lastAckNanos = lastSentNanos;
        this.lastProgressNanos = lastSentNanos;
        this.heartbeat = heartbeat;
        this.limit = Math.max(1, Math.min(32, INITIAL_WINDOW_BYTES / frameBytes));
        this.maxUnacknowledgedFrames = MAX_UNACKNOWLEDGED_BYTES / frameBytes;
        this.socket = DatagramChannel.open()
                .bind(new InetSocketAddress(client.getAddress(), 0))
                .connect(client);
        this.selector = Selector.open();
        socket.configureBlocking(false).register(selector, SelectionKey.OP_READ);
    }

    @Override
    public void send(FrameHeader header, ByteBuffer payload) throws IOException {
        byte[] frame = header.frame(payload);
        switch (header.kind()) {
            case DATA, END -> {
                while (header.sequence() >= limit || unacknowledged.size() >= maxUnacknowledgedFrames) {
                    awaitAcks();
                }
                if (unacknowledged.isEmpty()) {
                    lastProgressNanos = nanoTime.getAsLong();
                }
                unacknowledged.put(header.sequence(), new SentFrame(frame));
                write(frame);
                if (header.sequence() % 16 == 15) {
                    poll();
                }
            }
            case ERROR -> {
                unacknowledged.clear();
                for (int i = 0; i < ERROR_COPIES; i++) {
                    write(frame);
                }
            }
            default -> write(frame);
        }
    }

    @Override
    public void finish() throws IOException {
        while (!unacknowledged.isEmpty()) {
            awaitAcks();
        }
    }

    private void awaitAcks() throws IOException {
        selector.select(ready -> {}, WAIT_MILLIS);
        poll();
        if (nanoTime.getAsLong() - lastSentNanos >= WireLimits.HEARTBEAT_INTERVAL.toNanos()) {
            write(heartbeat.frame(ByteBuffer.allocate(0)));
        }
    }

    @Override
    public void poll() throws IOException {
        while (socket.read(receiveBuffer.clear()) > 0) {
            read(receiveBuffer.flip());
        }
        long now = nanoTime.getAsLong();
        if (now - lastAckNanos > CLIENT_TIMEOUT_NANOS) {
            throw new IOException("The client has stopped answering");
        }
        if (!unacknowledged.isEmpty() && now - lastProgressNanos >= RETRANSMIT_TIMEOUT_NANOS) {
            lastProgressNanos = now;
            resend(unacknowledged.firstKey());
        }
    }

    private void read(ByteBuffer datagram) throws IOException {
        if (datagram.remaining() < FrameHeader.BYTES) {
            return;
        }
        byte[] headerBytes = new byte[FrameHeader.BYTES];
        ByteBuffer payload = datagram.get(headerBytes).slice().order(LITTLE_ENDIAN);
        FrameHeader header = FrameHeader.decode(headerBytes);
        if (!FrameHeader.crcMatches(headerBytes, payload)
                || !header.token().equals(heartbeat.token())
                || header.stream() != heartbeat.stream()) {
            return;
        }
        if (header.kind() == FrameHeader.Kind.ERROR) {
            throw new IOException("The client cancelled");
        }
        if (header.kind() == FrameHeader.Kind.ACK && payload.remaining() >= Integer.BYTES) {
            lastAckNanos = nanoTime.getAsLong();
            Map<Long, SentFrame> received = unacknowledged.headMap(header.sequence());
            lastProgressNanos = received.isEmpty() ? lastProgressNanos : lastAckNanos;
            received.clear();
            limit = Math.max(limit, Integer.toUnsignedLong(payload.getInt()));
            while (payload.remaining() >= Integer.BYTES) {
                resend(Integer.toUnsignedLong(payload.getInt()));
            }
        }
    }

    private void resend(long sequence) throws IOException {
        SentFrame sent = unacknowledged.get(sequence);
        if (sent != null && nanoTime.getAsLong() - sent.resentNanos >= MIN_RESEND_INTERVAL_NANOS) {
            sent.resentNanos = nanoTime.getAsLong();
            write(sent.frame);
        }
    }

    /** Sends a frame. If the socket's buffer is full, the frame is dropped, and is treated like any lost datagram. */
    private void write(byte[] frame) throws IOException {
        socket.write(ByteBuffer.wrap(frame));
        lastSentNanos = nanoTime.getAsLong();
    }

    @Override
    public long lastSentNanos() {
        return lastSentNanos;
    }

    @Override
    public void close() throws IOException {
        try (socket) {
            selector.close();
        }
    }
}
