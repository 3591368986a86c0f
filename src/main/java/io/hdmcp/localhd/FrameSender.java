package io.hdmcp.localhd;

import io.hdmcp.connector.hd.wire.FrameHeader;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Sends one stream's frames to the client. The methods may block, and throw once the client has cancelled. */
interface FrameSender extends Closeable {
    /** Sends a frame, and blocks while the client applies backpressure. */
    void send(FrameHeader header, ByteBuffer payload) throws IOException;

    /** Notices a cancellation and resends lost frames. Call this method when there is nothing to send. */
    void poll() throws IOException;

    /** Blocks until the sender can be closed without losing any frame that was sent. */
    void finish() throws IOException;

    long lastSentNanos();
}
