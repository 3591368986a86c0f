package io.hdmcp.local;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.hd.wire.FrameHeader;
import io.hdmcp.hd.wire.Transport;
import io.hdmcp.hd.wire.WireLimits;
import io.hdmcp.local.store.Store;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One Storage Node's part of a select: its batches, read, filtered and sent. It runs on a thread of its own. */
final class NodeStream implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(NodeStream.class);

    /** Outside the heap, so that records go from the cache to the socket without a copy. */
    private static final ThreadLocal<ByteBuffer> READ_BUFFER =
            ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(WireLimits.RECORD_BYTES));

    /** Few enough to stay in the processor's cache between the read, the CRC and the write. */
    private static final int READ_BYTES = 256 << 10;

    private final Select select;
    private final int stream;
    private final List<Store.Batch> batches;
    private final int recordBytes;
    private long sequence;
    private long sentRecords;

    NodeStream(Select select, int stream, List<Store.Batch> batches) {
        this.select = select;
        this.stream = stream;
        this.batches = batches;
        this.recordBytes = select.store().dataset().recordBytes();
    }

    /** Ends when everything is sent or the client has cancelled. */
    @Override
    public void run() {
        try (Link link = connect()) {
            try {
                for (Store.Batch batch : batches) {
                    send(batch, link);
                }
                link.send(
                        header(FrameHeader.Kind.END, 0, Long.BYTES),
                        ByteBuffer.allocate(Long.BYTES).order(LITTLE_ENDIAN).putLong(0, sentRecords));
                link.finish();
            } catch (RuntimeException unreadable) {
                LOG.error(
                        "Could not read records of '{}'",
                        select.store().dataset().name(),
                        unreadable);
                ByteBuffer message = UTF_8.encode("read failed");
                link.send(header(FrameHeader.Kind.ERROR, 0, message.remaining()), message);
            }
        } catch (IOException cancelled) {
            LOG.debug("A stream ended early: {}", cancelled.toString());
        }
    }

    private Link connect() throws IOException {
        InetSocketAddress client = new InetSocketAddress(
                InetAddress.getAllByName(select.returnAddress().toString())[0], select.returnPort());
        return select.transport() == Transport.TCP
                ? new TcpLink(client)
                : new UdpLink(
                        client,
                        header(FrameHeader.Kind.HEARTBEAT, 0, 0),
                        FrameHeader.BYTES + select.recordsPerFrame() * recordBytes);
    }

    private void send(Store.Batch batch, Link link) throws IOException {
        int frameBytes = select.recordsPerFrame() * recordBytes;
        int perRead = Math.max(
                1, (frameBytes < READ_BYTES ? READ_BYTES / frameBytes * frameBytes : READ_BYTES) / recordBytes);
        for (long first = 0; first < batch.records(); first += perRead) {
            ByteBuffer kept = select.filter()
                    .apply(read(batch, first, (int) Math.min(perRead, batch.records() - first)), recordBytes);
            for (int from = 0; from < kept.limit(); from += frameBytes) {
                ByteBuffer payload = kept.slice(from, Math.min(frameBytes, kept.limit() - from));
                link.send(header(FrameHeader.Kind.DATA, batch.start(), payload.remaining()), payload);
                sequence++;
            }
            sentRecords += kept.limit() / recordBytes;
            if (kept.limit() == 0) {
                link.attend();
            }
            if (System.nanoTime() - link.lastSentNanos() >= WireLimits.HEARTBEAT.toNanos()) {
                link.send(header(FrameHeader.Kind.HEARTBEAT, 0, 0), ByteBuffer.allocate(0));
            }
        }
    }

    private ByteBuffer read(Store.Batch batch, long first, int count) {
        ByteBuffer records = READ_BUFFER.get().slice(0, count * recordBytes);
        try {
            select.store().read(batch, first, records);
        } catch (IOException failed) {
            throw new UncheckedIOException(failed);
        }
        return records.rewind();
    }

    private FrameHeader header(FrameHeader.Kind kind, long batchStart, int payloadBytes) {
        return new FrameHeader(kind, stream, select.queryId(), sequence, select.token(), batchStart, payloadBytes);
    }
}
