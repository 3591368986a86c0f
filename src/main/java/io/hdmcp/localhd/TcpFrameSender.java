package io.hdmcp.localhd;

import io.hdmcp.connector.hd.wire.FrameHeader;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.function.LongSupplier;

/** A stream's own connection. The client slows it by not reading, and cancels by closing. */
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

    /** A search that finds nothing writes nothing, and would not notice the close. */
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
        // The kernel delivers what is left after the close.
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
