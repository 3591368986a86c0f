package io.hdmcp.localhd;

import io.hdmcp.connector.hd.wire.FrameHeader;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.function.LongSupplier;

/** Sends one stream over its own TCP connection. The client slows it by not reading, and cancels it by closing. */
final class TcpFrameSender implements FrameSender {
    private final SocketChannel socket;
    private final LongSupplier nanoTime;
    private long lastSentNanos;

    TcpFrameSender(InetSocketAddress client, LongSupplier nanoTime) throws IOException {
        this.nanoTime = nanoTime;
        lastSentNanos = nanoTime.getAsLong();
        socket = SocketChannel.open(client);
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
    }

    @Override
    public void send(FrameHeader header, ByteBuffer payload) throws IOException {
        ByteBuffer[] frame = {ByteBuffer.wrap(header.encode(payload)), payload};
        while (frame[0].hasRemaining() || payload.hasRemaining()) {
            socket.write(frame);
        }
        lastSentNanos = nanoTime.getAsLong();
    }

    /**
     * Checks whether the client has closed the connection. A scan that matches nothing has no write that would fail.
     */
    @Override
    public void poll() throws IOException {
        socket.configureBlocking(false);
        if (socket.read(ByteBuffer.allocate(1)) < 0) {
            throw new IOException("The client closed the connection");
        }
        socket.configureBlocking(true);
    }

    @Override
    public void finish() {
        // There is nothing to wait for, because the kernel delivers buffered data after the socket is closed.
    }

    @Override
    public long lastSentNanos() {
        return lastSentNanos;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
