package io.hdmcp.localhd;

import io.hdmcp.connector.hd.wire.FrameHeader;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/** How one stream's frames reach the client. Every method blocks, and throws once the client has cancelled. */
interface FrameSender extends Closeable {
    /** Waits while the client holds the stream back. */
    void send(FrameHeader header, ByteBuffer payload) throws IOException;

    /** Does what is due although there is nothing to send. */
    void poll() throws IOException;

    /** Returns when the client has everything that was sent. */
    void finish() throws IOException;

    long lastSentNanos();
}
