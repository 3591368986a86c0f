package io.hdmcp.localhd;

import static io.hdmcp.testing.TestJson.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.connector.hd.wire.Transport;
import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.RecordLayoutBuilder;
import io.hdmcp.model.address.Address;
import io.hdmcp.testing.FrameEncoder;
import io.hdmcp.testing.ManualTimers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NodeStreamTest {
    private static final String TOKEN = "0f".repeat(16);
    private static final int RECORDS_PER_READ = 1 << 20;

    private final ManualTimers timers = new ManualTimers();

    /** One batch of one-byte records, on a disk that is slow for its first read and then fails. */
    private final class DyingDisk implements DatasetSnapshot {
        private final Batch batch = new Batch(0, 2L * RECORDS_PER_READ);

        @Override
        public Dataset dataset() {
            RecordLayoutBuilder layout = new RecordLayoutBuilder(0);
            layout.add("n", FieldType.UINT8, "");
            return layout.dataset("d", "", null, 0);
        }

        @Override
        public Stream<Batch> batches(long from, long to) {
            return Stream.of(batch);
        }

        @Override
        public Optional<Batch> batchAt(long start) {
            return Optional.of(batch);
        }

        @Override
        public void read(Batch batch, Sink sink) throws IOException {
            timers.advance(Duration.ofMillis(2100));
            sink.accept(ByteBuffer.allocate(RECORDS_PER_READ));
            throw new UncheckedIOException(new IOException("bad sector"));
        }
    }

    @Test
    void aSearchWithNoMatchesSendsAHeartbeatAndAFailedReadSendsAnError() throws Exception {
        RecordFilter keepsNone = RecordFilter.parse(json("""
                        [{equality_mask: 'ff', equality_match: '01', greater_mask: '00', greater_match: '00', less_mask: '00',
                          less_match: '00', groups: [{type: 'equality', signed: 0, starting_index: 0, ending_index: 1}]}]"""), 1);

        try (ServerSocket dataReturn = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            startNode(keepsNone, Transport.TCP, dataReturn.getLocalPort(), RECORDS_PER_READ);
            FrameEncoder expected = new FrameEncoder(7, TOKEN, 0);
            try (Socket node = dataReturn.accept()) {
                assertThat(node.getInputStream().readNBytes(48)).isEqualTo(expected.heartbeat());
                assertThat(node.getInputStream().readAllBytes())
                        .isEqualTo(expected.frame(FrameEncoder.ERROR, 0, 0, "read failed".getBytes(UTF_8)));
            }
        }
    }

    @Test
    void aNodeGivesUpOnAClientThatNeverAnswers() throws Exception {
        try (DatagramSocket silent = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            Thread node = startNode(RecordFilter.parse(json("[]"), 1), Transport.UDP, silent.getLocalPort(), 1000);
            DatagramPacket first = new DatagramPacket(new byte[2000], 2000);
            silent.setSoTimeout(60_000);
            do {
                silent.receive(first);
            } while (first.getLength() == 48);

            assertThat(first.getLength()).isEqualTo(48 + 1000);
            assertThat(node.isAlive()).isTrue();
            timers.advance(Duration.ofSeconds(10));
            await().until(() -> !node.isAlive());
        }
    }

    private Thread startNode(RecordFilter filter, Transport transport, int port, int payloadBytes) {
        VersionedDataset dataset = VersionedDataset.of(new DyingDisk());
        SelectRequest select = new SelectRequest(
                dataset,
                dataset.latest(),
                dataset.latest().snapshot().batches(0, 0).toList(),
                List.of(),
                filter,
                Address.of(InetAddress.getLoopbackAddress()),
                port,
                transport,
                7,
                TOKEN,
                payloadBytes);
        Thread node = new Thread(new NodeStream(select, 0, select.batches(), timers::nanoTime));
        node.start();
        return node;
    }
}
