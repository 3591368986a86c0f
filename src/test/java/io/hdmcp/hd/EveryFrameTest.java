package io.hdmcp.hd;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.local.LocalInstance;
import io.hdmcp.testing.FrameRelay;
import io.hdmcp.testing.Frames;
import io.hdmcp.testing.ToolResult;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The real local instance, behind a relay that spoils frame N, for every N. TCP has no repair, so there a fault is an
 * error. UDP must repair all but silence.
 */
class EveryFrameTest {
    private static final String SQL = "SELECT count(*), sum(bytes) FROM flows";
    private static final String RIGHT = "[[108, 6028067692]]";

    @AutoClose
    private static Running running;

    private record Running(Vertx vertx, FrameRelay relay, RunningService service) implements AutoCloseable {
        @Override
        public void close() throws IOException {
            service.close();
            relay.close();
            vertx.close().await();
        }
    }

    @BeforeAll
    static void start() throws Exception {
        Vertx vertx = Vertx.vertx();
        LocalInstance instance =
                new LocalInstance(List.of(RunningService.load("flows", RunningService.flowsFile())), 0, null);
        vertx.deployVerticle(instance).await();
        FrameRelay relay = new FrameRelay(instance.url());
        running = new Running(
                vertx,
                relay,
                RunningService.withProxyList(
                        "proxies: {tcp: {url: '%1$s'}, udp: {url: '%1$s', return_transport: udp, max_frame_bytes: 512}}"
                                .formatted(relay.url()),
                        "HD_MCP_STALL_TIMEOUT=600ms",
                        "HD_MCP_MAX_QUERIES=1"));
    }

    /** With room for one query, each call also shows that the one before has gone. */
    private static ToolResult fetch(String proxy) throws Exception {
        return running.service()
                .client()
                .execute(SQL, "proxy_name: '" + proxy + "', start_time: " + RunningService.START);
    }

    private static int countFrames(String proxy) throws Exception {
        Set<String> frames = ConcurrentHashMap.newKeySet();
        running.relay().faults = () -> (number, frame) -> {
            frames.add(HexFormat.of().formatHex(frame));
            return List.of(frame);
        };
        fetch(proxy).hasRows(RIGHT);
        return frames.size();
    }

    private static FrameRelay.Fault fault(String kind, int at, AtomicBoolean happened) {
        Random random = new Random(at);
        AtomicReference<byte[]> hit = new AtomicReference<>();
        return (number, frame) -> {
            if (number == at) {
                happened.set(true);
                hit.set(frame);
                byte[] changed = frame.clone();
                changed[random.nextInt(frame.length)] ^= (byte) (1 << random.nextInt(8));
                ByteBuffer header = ByteBuffer.wrap(frame).order(LITTLE_ENDIAN);
                return switch (kind) {
                    case "repeat" -> List.of(frame, frame);
                    case "corrupt" -> List.of(changed);
                    case "foreign token" ->
                        List.of(
                                new Frames(header.getInt(8), "ee".repeat(16), header.getShort(6))
                                        .end(header.getInt(12), 0),
                                frame);
                    case "cut" -> null;
                    default -> List.of();
                };
            }
            boolean follows = hit.get() != null && hit.get()[6] == frame[6];
            if (follows && kind.equals("reorder")) {
                return List.of(frame, hit.getAndSet(null));
            }
            return follows && kind.equals("stall") ? List.of() : List.of(frame);
        };
    }

    @ParameterizedTest
    @CsvSource({
        "tcp, drop, INCOMPLETE",
        "tcp, repeat, either",
        "tcp, reorder, INCOMPLETE",
        "tcp, corrupt, INCOMPLETE",
        "tcp, cut, INCOMPLETE",
        "tcp, stall, INCOMPLETE",
        "tcp, foreign token, INCOMPLETE",
        "udp, drop, right",
        "udp, repeat, right",
        "udp, reorder, right",
        "udp, corrupt, right",
        "udp, stall, INCOMPLETE",
        "udp, foreign token, right"
    })
    void aFaultAtAnyFrameGivesTheRightAnswerOrAnError(String proxy, String kind, String outcome) throws Exception {
        int frames = countFrames(proxy);
        assertThat(frames).isGreaterThan(10);
        for (int at = 0; at < frames; at++) {
            int frame = at;
            AtomicBoolean happened = new AtomicBoolean();
            running.relay().faults = () -> fault(kind, frame, happened);
            ToolResult result = fetch(proxy);
            assertThat(happened).isTrue();
            if (outcome.equals("right") || (outcome.equals("either") && !result.isError())) {
                result.hasRows(RIGHT);
            } else {
                result.failsWith("INCOMPLETE");
            }
        }
        assertNothingIsLeft();
    }

    @Test
    void heavyLossBothWaysIsRepaired() throws Exception {
        Random random = new Random(7);
        AtomicInteger lost = new AtomicInteger();
        running.relay().faults = () -> (number, frame) ->
                number > 2 && random.nextInt(5) == 0 && lost.incrementAndGet() % 3 != 0 ? List.of() : List.of(frame);
        running.relay().passesAnswer = () -> random.nextInt(4) != 0;
        int repaired = 0;
        try {
            for (int i = 0; i < 5; i++) {
                ToolResult result = fetch("udp");
                if (result.isError()) {
                    result.failsWith("INCOMPLETE", "silent");
                } else {
                    result.hasRows(RIGHT);
                    repaired++;
                }
            }
        } finally {
            running.relay().passesAnswer = () -> true;
        }
        assertThat(repaired).isPositive();
        assertThat(lost).hasPositiveValue();
    }

    /** A node that was not told to stop would go on for ten seconds. */
    private static void assertNothingIsLeft() {
        await().atMost(Duration.ofSeconds(8))
                .until(() -> running.relay().openConnections.get() == 0
                        && Thread.getAllStackTraces().values().stream()
                                .flatMap(Arrays::stream)
                                .noneMatch(call -> call.getClassName().endsWith("NodeStream")));
    }
}
