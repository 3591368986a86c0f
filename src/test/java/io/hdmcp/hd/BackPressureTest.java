package io.hdmcp.hd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.bus.Bus;
import io.hdmcp.bus.Topic;
import io.hdmcp.config.Settings;
import io.hdmcp.schema.RecordChunk;
import io.hdmcp.testing.Frames;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The receiver alone, with a loader that takes its time. */
class BackPressureTest {
    private static final int FRAME_BYTES = 1_000_000;
    private static final int FRAMES = 200;

    private final Vertx vertx = Vertx.vertx(new VertxOptions().setPreferNativeTransport(true));

    @AfterEach
    void stop() {
        vertx.close().await();
    }

    @Test
    void aSlowLoaderHoldsTheNodeBackAndThatIsNoStall() throws Exception {
        Bus bus = new Bus(vertx);
        vertx.deployVerticle(new Receiver(
                        bus,
                        Settings.from(Map.of("FERMIHDI_DATA_RETURN_PORT", "0", "HD_MCP_STALL_TIMEOUT", "1s"))
                                .dataReturn()))
                .await();
        Promise<Void> loaderFree = Promise.promise();
        AtomicLong receivedRecords = new AtomicLong();
        Topic<RecordChunk, Void> chunks = new Topic<>("chunks");
        bus.serve(chunks, chunk -> {
            receivedRecords.addAndGet(chunk.count());
            return loaderFree.future();
        });
        InetAddress loopback = InetAddress.getLoopbackAddress();
        Receiver.Ticket ticket = bus.request(
                        Receiver.EXPECT, new Receiver.Expectation(loopback, 100, Set.of(0L), chunks))
                .await();
        bus.request(Receiver.ANNOUNCE, new Receiver.Announcement(ticket, 1)).await();
        Future<Void> complete = bus.request(Receiver.OUTCOME, ticket);

        AtomicInteger sentFrames = new AtomicInteger();
        CompletableFuture<Void> node = CompletableFuture.runAsync(() -> {
            Frames frames = new Frames(ticket.queryId(), ticket.token(), 0);
            try (Socket socket = new Socket(loopback, ticket.port())) {
                while (sentFrames.get() < FRAMES) {
                    socket.getOutputStream().write(frames.data(sentFrames.get(), 0, new byte[FRAME_BYTES]));
                    sentFrames.incrementAndGet();
                }
                socket.getOutputStream().write(frames.end(FRAMES, (long) FRAMES * FRAME_BYTES / 100));
            } catch (IOException cut) {
                throw new UncheckedIOException(cut);
            }
        });

        await().until(() -> receivedRecords.get() > 0);
        await().during(Duration.ofSeconds(2)).until(() -> sentFrames.get() < FRAMES / 2 && !complete.isComplete());
        assertThat(receivedRecords.get() * 100).isLessThanOrEqualTo(16 << 20);
        loaderFree.complete();
        complete.await();
        node.get();
        assertThat(receivedRecords).hasValue((long) FRAMES * FRAME_BYTES / 100);
    }
}
