package io.hdmcp.connector.hd.receiver;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.config.Settings;
import io.hdmcp.connector.hd.wire.Transport;
import io.hdmcp.model.RecordChunk;
import io.hdmcp.model.RecordSizes;
import io.hdmcp.runtime.Metrics;
import io.hdmcp.runtime.Topic;
import io.hdmcp.runtime.TypedEventBus;
import io.hdmcp.testing.FrameEncoder;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.NativeVertx;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.junit5.ProvidedBy;
import io.vertx.junit5.VertxExtension;
import io.vertx.junit5.VertxTestContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Tests the receiver on its own, with a loader that acknowledges no chunk until the test lets it. */
@ExtendWith(VertxExtension.class)
class BackPressureTest {
    private static final int FRAME_BYTES = 1_000_000;
    private static final int FRAMES = 200;
    private static final Topic<RecordChunk, Void> CHUNKS = new Topic<>("chunks");

    private final ManualTimers timers = new ManualTimers();
    private final InetAddress loopback = InetAddress.getLoopbackAddress();
    private final Promise<Void> loaderFree = Promise.promise();
    private final AtomicLong receivedRecords = new AtomicLong();
    private final AtomicInteger receivedChunks = new AtomicInteger();
    private TypedEventBus bus;

    @BeforeEach
    void start(@ProvidedBy(NativeVertx.class) Vertx vertx, VertxTestContext context) {
        bus = new TypedEventBus(vertx);
        bus.serve(CHUNKS, chunk -> {
            receivedRecords.addAndGet(chunk.count());
            receivedChunks.incrementAndGet();
            return loaderFree.future();
        });
        Settings settings = Settings.from(Map.of("FERMIHDI_DATA_RETURN_PORT", "0", "HD_MCP_STALL_TIMEOUT", "1s"));
        vertx.deployVerticle(new DataReturnReceiver(bus, timers, settings.dataReturn(), Metrics.disabled()))
                .onComplete(context.succeedingThenComplete());
    }

    private DataReturnReceiver.SelectHandle expect(Transport transport) {
        DataReturnReceiver.SelectHandle handle = bus.request(
                        DataReturnReceiver.REGISTER,
                        new DataReturnReceiver.ExpectedSelect(
                                loopback, transport, transport.maxFrameBytes, new RecordSizes(100), Set.of(0L), CHUNKS))
                .await();
        bus.request(DataReturnReceiver.SET_STREAM_COUNT, new DataReturnReceiver.StreamCount(handle, 1))
                .await();
        return handle;
    }

    @Test
    void overUdpTheLimitStopsRisingAndWhatIgnoresItIsDropped() throws Exception {
        DataReturnReceiver.SelectHandle handle = expect(Transport.UDP);
        FrameEncoder frames = new FrameEncoder(handle.queryId(), handle.token(), 0);
        int total = 1000;
        try (DatagramSocket node = new DatagramSocket(0, loopback)) {
            node.connect(loopback, handle.port());
            node.setSoTimeout(5000);
            long taken = sendAll(node, frames, 0, total);
            assertThat(taken).isBetween(100L, total / 2L);

            loaderFree.complete();
            for (int round = 0; round < 20 && taken <= total; round++) {
                taken = sendAll(node, frames, taken, total);
            }
            assertThat(taken).isEqualTo(total + 1);
        }
        bus.request(DataReturnReceiver.AWAIT_COMPLETION, handle).await();
        assertThat(receivedRecords).hasValue(total * 600L);
    }

    /**
     * Sends frames from {@code first} onwards, ignoring the receiver's limit. Returns the number of the first frame
     * that ten ACKs in a row do not acknowledge, or {@code total + 1} if every frame was accepted.
     */
    private static long sendAll(DatagramSocket node, FrameEncoder frames, long first, int total) throws IOException {
        DatagramPacket ack = new DatagramPacket(new byte[2048], 2048);
        for (int next = (int) first; next <= total; next++) {
            byte[] frame = next == total ? frames.end(total, total * 600L) : frames.data(next, 0, new byte[60_000]);
            // Each frame is sent twice, because the receiver acknowledges a duplicate at once.
            node.send(new DatagramPacket(frame, frame.length));
            node.send(new DatagramPacket(frame, frame.length));
            for (int acks = 0;
                    ByteBuffer.wrap(ack.getData()).order(LITTLE_ENDIAN).getInt(12) <= next;
                    acks++) {
                if (acks == 10) {
                    return next;
                }
                node.receive(ack);
            }
        }
        return total + 1L;
    }

    @Test
    void aSlowLoaderHoldsTheNodeBackAndThatIsNoStall() throws Exception {
        DataReturnReceiver.SelectHandle handle = expect(Transport.TCP);
        Future<Void> complete = bus.request(DataReturnReceiver.AWAIT_COMPLETION, handle);

        AtomicInteger sentFrames = new AtomicInteger();
        CompletableFuture<Void> node = CompletableFuture.runAsync(() -> {
            FrameEncoder frames = new FrameEncoder(handle.queryId(), handle.token(), 0);
            try (Socket socket = new Socket(loopback, handle.port())) {
                while (sentFrames.get() < FRAMES) {
                    socket.getOutputStream().write(frames.data(sentFrames.get(), 0, new byte[FRAME_BYTES]));
                    sentFrames.incrementAndGet();
                }
                socket.getOutputStream().write(frames.end(FRAMES, (long) FRAMES * FRAME_BYTES / 100));
            } catch (IOException cut) {
                throw new UncheckedIOException(cut);
            }
        });

        // The receiver stops reading once two chunks are unacknowledged.
        await().until(() -> receivedChunks.get() >= 2);
        timers.advance(Duration.ofSeconds(2));
        await().during(Duration.ofMillis(500)).until(() -> sentFrames.get() < FRAMES / 2 && !complete.isComplete());
        assertThat(receivedRecords.get() * 100).isLessThanOrEqualTo(16 << 20);
        loaderFree.complete();
        complete.await();
        node.get();
        assertThat(receivedRecords).hasValue((long) FRAMES * FRAME_BYTES / 100);
    }
}
