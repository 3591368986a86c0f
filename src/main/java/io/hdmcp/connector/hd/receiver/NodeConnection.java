package io.hdmcp.connector.hd.receiver;

import static java.util.Objects.requireNonNull;

import io.hdmcp.connector.hd.wire.FrameHeader;
import io.vertx.core.net.NetSocket;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One TCP connection to the data-return port. The first frame determines which select and stream it carries. */
final class NodeConnection implements FrameReader.Listener, StreamFlowControl {
    private final NetSocket socket;
    private final Function<FrameHeader, Optional<SelectTransfer>> findTransfer;
    private final Runnable countDropped;
    private final FrameReader reader = new FrameReader(this);

    private @Nullable SelectTransfer transfer;
    private int stream;
    private boolean dropped;

    /**
     * Signals a frame that belongs to no running select. The connection is then closed, which fails a fetch only if the
     * connection's stream has not ended.
     */
    private static final class UnknownFrameException extends RuntimeException {
        UnknownFrameException() {
            super(null, null, false, false);
        }
    }

    NodeConnection(
            NetSocket socket, Function<FrameHeader, Optional<SelectTransfer>> findTransfer, Runnable countDropped) {
        this.socket = socket;
        this.findTransfer = findTransfer;
        this.countDropped = countDropped;
    }

    void start() {
        socket.handler(bytes -> read(ByteBuffer.wrap(bytes.getBytes())));
        // The end handler, unlike the close handler, runs only after the bytes buffered during a pause are delivered.
        socket.endHandler(ended -> reportClosed());
        socket.exceptionHandler(reset -> socket.close());
    }

    /** Closes the connection if it has sent no valid frame header. Otherwise it could stay open forever. */
    void closeIfUnidentified() {
        if (transfer == null) {
            socket.close();
        }
    }

    private void reportClosed() {
        if (transfer != null) {
            transfer.closed(stream);
        }
    }

    private void read(ByteBuffer bytes) {
        if (dropped) {
            return;
        }
        try {
            reader.read(bytes);
            if (transfer != null) {
                transfer.recordActivity(stream);
            }
        } catch (RuntimeException broken) {
            dropped = true;
            if (broken instanceof UnknownFrameException || transfer == null) {
                countDropped.run();
                reportClosed();
            } else {
                transfer.fail(broken);
            }
            socket.close();
        }
    }

    @Override
    public void pause() {
        socket.pause();
    }

    @Override
    public void resume() {
        socket.resume();
    }

    @Override
    public void close() {
        socket.close();
    }

    @Override
    public void onHeader(FrameHeader header) {
        if (transfer == null) {
            transfer = findTransfer.apply(header).orElseThrow(UnknownFrameException::new);
            stream = header.stream();
            transfer.open(stream, socket.remoteAddress().hostAddress(), this);
        } else if (!transfer.acceptsTcpFrame(header)) {
            throw new UnknownFrameException();
        } else if (header.stream() != stream) {
            throw FrameSequenceTracker.streamFailure(stream, "sent a frame with another stream's number");
        }
    }

    @Override
    public void onFrame(FrameHeader header, ByteBuffer payload) {
        requireNonNull(transfer).accept(header, payload);
    }
}
