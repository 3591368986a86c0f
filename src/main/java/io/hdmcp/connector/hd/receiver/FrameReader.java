package io.hdmcp.connector.hd.receiver;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hdmcp.connector.hd.wire.FrameHeader;
import io.hdmcp.connector.hd.wire.WireLimits;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reassembles frames from a TCP byte stream, wherever the reads split them, and verifies their CRCs. */
final class FrameReader {
    private final Listener listener;
    private final byte[] headerBytes = new byte[FrameHeader.BYTES];

    private byte[] payloadBytes = new byte[0];
    private @Nullable FrameHeader header;
    private int filled;

    /** Either method may throw, after which the reader must not be used. */
    interface Listener {
        /** Called before the payload is read, so that an unknown peer can be rejected before a payload is buffered. */
        void onHeader(FrameHeader header);

        /** The payload is valid only during the call. */
        void onFrame(FrameHeader header, ByteBuffer payload);
    }

    FrameReader(Listener listener) {
        this.listener = listener;
    }

    void read(ByteBuffer bytes) {
        while (bytes.hasRemaining()) {
            if (header == null && fill(headerBytes, FrameHeader.BYTES, bytes)) {
                beginPayload(FrameHeader.decode(headerBytes));
            }
            FrameHeader current = header;
            if (current != null && fill(payloadBytes, (int) current.payloadBytes(), bytes)) {
                endFrame(current);
            }
        }
    }

    /** Copies bytes from {@code source}, and returns whether {@code target} has reached {@code wanted} bytes. */
    private boolean fill(byte[] target, int wanted, ByteBuffer source) {
        int count = Math.min(wanted - filled, source.remaining());
        source.get(target, filled, count);
        filled += count;
        return filled == wanted;
    }

    private void beginPayload(FrameHeader decoded) {
        listener.onHeader(decoded);
        if (decoded.payloadBytes() > WireLimits.MAX_TCP_FRAME_BYTES - FrameHeader.BYTES) {
            throw FrameSequenceTracker.streamFailure(decoded.stream(), "sent a frame longer than max_frame_bytes");
        }
        if (payloadBytes.length < decoded.payloadBytes()) {
            payloadBytes = new byte[(int) decoded.payloadBytes()];
        }
        header = decoded;
        filled = 0;
    }

    private void endFrame(FrameHeader ended) {
        ByteBuffer payload = ByteBuffer.wrap(payloadBytes, 0, filled).order(LITTLE_ENDIAN);
        header = null;
        filled = 0;
        if (!FrameHeader.crcMatches(headerBytes, payload)) {
            throw FrameSequenceTracker.streamFailure(ended.stream(), "sent a frame with a bad CRC");
        }
        if (ended.kind() == FrameHeader.Kind.END) {
            // Free the buffer, because the connection stays open until the whole select has ended.
            payloadBytes = new byte[0];
        }
        listener.onFrame(ended, payload);
    }
}
