package io.hdmcp.localhd;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.connector.hd.wire.FrameHeader;
import io.hdmcp.connector.hd.wire.Transport;
import io.hdmcp.connector.hd.wire.WireLimits;
import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.model.RecordSizes;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads, filters and sends one Storage Node's batches of a select. Each stream runs on its own thread. */
final class NodeStream implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(NodeStream.class);

    private final SelectRequest select;
    private final int stream;
    private final List<DatasetSnapshot.Batch> batches;
    private final RecordSizes sizes;
    private final LongSupplier nanoTime;
    private long sequence;
    private long sentRecords;

    NodeStream(SelectRequest select, int stream, List<DatasetSnapshot.Batch> batches, LongSupplier nanoTime) {
        this.select = select;
        this.stream = stream;
        this.batches = batches;
        this.nanoTime = nanoTime;
        this.sizes = RecordSizes.of(select.version().dataset());
    }

    /** Returns when everything is sent or the client has cancelled. */
    @Override
    public void run() {
        try (FrameSender sender = connect()) {
            try {
                for (DatasetSnapshot.Batch batch : batches) {
                    // Renews the lease, so that the version stays readable.
                    select.versionedDataset().reopen(select.version().number());
                    select.version().snapshot().read(batch, records -> send(batch, records, sender));
                }
                sender.send(
                        header(FrameHeader.Kind.END, 0, Long.BYTES),
                        ByteBuffer.allocate(Long.BYTES).order(LITTLE_ENDIAN).putLong(0, sentRecords));
                sender.finish();
            } catch (RuntimeException unreadable) {
                LOG.error(
                        "Could not read records of '{}'",
                        select.versionedDataset().name(),
                        unreadable);
                ByteBuffer message = UTF_8.encode("read failed");
                sender.send(header(FrameHeader.Kind.ERROR, 0, message.remaining()), message);
            }
        } catch (IOException cancelled) {
            LOG.debug("A stream ended early: {}", cancelled.toString());
        }
    }

    private FrameSender connect() throws IOException {
        InetSocketAddress client = new InetSocketAddress(
                InetAddress.getAllByName(select.returnAddress().toString())[0], select.returnPort());
        return select.transport() == Transport.TCP
                ? new TcpFrameSender(client, nanoTime)
                : new UdpFrameSender(
                        client,
                        header(FrameHeader.Kind.HEARTBEAT, 0, 0),
                        FrameHeader.BYTES + select.payloadBytes(),
                        nanoTime);
    }

    private void send(DatasetSnapshot.Batch batch, ByteBuffer records, FrameSender sender) throws IOException {
        ByteBuffer kept = select.filter().apply(records, sizes);
        sentRecords += sizes.count(kept);
        for (int from = 0, bytes; from < kept.limit(); from += bytes) {
            bytes = sizes.wholeRecordBytes(kept, from, select.payloadBytes());
            if (bytes == 0) {
                throw new IllegalStateException("A record is larger than a frame");
            }
            sender.send(header(FrameHeader.Kind.DATA, batch.start(), bytes), kept.slice(from, bytes));
            sequence++;
        }
        if (kept.limit() == 0) {
            sender.poll();
        }
        if (nanoTime.getAsLong() - sender.lastSentNanos() >= WireLimits.HEARTBEAT_INTERVAL.toNanos()) {
            sender.send(header(FrameHeader.Kind.HEARTBEAT, 0, 0), ByteBuffer.allocate(0));
        }
    }

    private FrameHeader header(FrameHeader.Kind kind, long batchStart, int payloadBytes) {
        return new FrameHeader(kind, stream, select.queryId(), sequence, select.token(), batchStart, payloadBytes);
    }
}
