package io.hdmcp.connector.hd;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.localhd.LocalHdInstance;
import io.hdmcp.testing.FrameEncoder;
import io.hdmcp.testing.FrameRelay;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.ToolResult;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Fetches from the real local instance through a relay that applies a fault to frame N, for every N. Over TCP the
 * protocol has no retransmission, so a fault must end in an error. Over UDP it must recover from every fault except a
 * node that goes silent.
 */
@ExtendWith(VertxExtension.class)
class FrameFaultSweepTest {
    private static final String SQL = "SELECT count(*), sum(bytes) FROM flows";
    private static final String RIGHT = "[[108, 6028067692]]";

    private static final ManualTimers timers = new ManualTimers();

    @AutoClose
    private static FrameRelay relay;

    @AutoClose
    private static RunningService service;

    @BeforeAll
    static void start(Vertx vertx) throws Exception {
        LocalHdInstance instance =
                new LocalHdInstance(List.of(RunningService.load("flows", RunningService.flowsFile())), 0, null);
        vertx.deployVerticle(instance).await();
        relay = new FrameRelay(instance.url());
        service = RunningService.withConnectorList(
                "proxies: {tcp: {url: '%1$s'}, udp: {url: '%1$s', return_transport: udp, max_frame_bytes: 512}}"
                        .formatted(relay.url()),
                timers,
                RunningService.NOTHING_CACHED,
                "HD_MCP_STALL_TIMEOUT=600ms",
                "HD_MCP_MAX_QUERIES=1");
    }

    /** Starts a fetch. The service admits one query at a time, so each call also shows that the last has ended. */
    private static CompletableFuture<ToolResult> fetch(String proxy) {
        return service.client()
                .callAsync("execute_hd_query", SQL, "proxy_name: '" + proxy + "', start_time: " + RunningService.START);
    }

    private static int countFrames(String proxy) throws Exception {
        Set<String> frames = ConcurrentHashMap.newKeySet();
        relay.faults = () -> (number, frame) -> {
            frames.add(HexFormat.of().formatHex(frame));
            return List.of(frame);
        };
        fetch(proxy).get().hasRows(RIGHT);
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
                                new FrameEncoder(header.getInt(8), "ee".repeat(16), header.getShort(6))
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
            AtomicBoolean happened = new AtomicBoolean();
            ToolResult result = fetchThrough(
                    fault(kind, at, happened), proxy, () -> happened.get() && outcome.equals("INCOMPLETE"));
            assertThat(happened).isTrue();
            if (outcome.equals("right") || (outcome.equals("either") && !result.isError())) {
                result.hasRows(RIGHT);
            } else {
                result.failsWith("INCOMPLETE");
            }
        }
        assertNothingIsLeft();
    }

    /**
     * Fetches through a relay that applies {@code fault}. Some faults show only as silence, so while {@code mayStall}
     * is true, the clock is advanced past the stall timeout whenever the relay is quiet.
     */
    private static ToolResult fetchThrough(FrameRelay.Fault fault, String proxy, BooleanSupplier mayStall)
            throws Exception {
        AtomicBoolean relayed = new AtomicBoolean();
        AtomicBoolean ended = new AtomicBoolean();
        Set<Byte> heardStreams = new HashSet<>();
        relay.faults = () -> (number, frame) -> {
            relayed.set(true);
            // The service can cancel only a node that it has heard from, so once the call has ended, the relay passes
            // on the frames of the other nodes.
            if (ended.get() && !heardStreams.contains(frame[6])) {
                return List.of(frame);
            }
            List<byte[]> passed = fault.apply(number, frame);
            if (passed == null || !passed.isEmpty()) {
                heardStreams.add(frame[6]);
            }
            return passed;
        };
        CompletableFuture<ToolResult> call = fetch(proxy);
        while (!completesSoon(call)) {
            if (mayStall.getAsBoolean() && !relayed.getAndSet(false)) {
                timers.advance(Duration.ofMillis(601));
            }
        }
        ended.set(true);
        return call.get();
    }

    private static boolean completesSoon(CompletableFuture<?> call) throws Exception {
        try {
            call.get(25, TimeUnit.MILLISECONDS);
            return true;
        } catch (TimeoutException stillRunning) {
            return false;
        }
    }

    @Test
    void heavyLossBothWaysIsRepaired() throws Exception {
        Random random = new Random(7);
        AtomicInteger lost = new AtomicInteger();
        relay.faults = () -> (number, frame) ->
                number > 2 && random.nextInt(5) == 0 && lost.incrementAndGet() % 3 != 0 ? List.of() : List.of(frame);
        relay.deliversClientDatagram = () -> random.nextInt(4) != 0;
        try {
            for (int i = 0; i < 5; i++) {
                fetch("udp").get().hasRows(RIGHT);
            }
        } finally {
            relay.deliversClientDatagram = () -> true;
        }
        assertThat(lost).hasPositiveValue();
    }

    /** Asserts that every node stops within eight seconds. A node that was not cancelled would go on for ten. */
    private static void assertNothingIsLeft() {
        await().atMost(Duration.ofSeconds(8)).until(() -> {
            // The receiver drops a connection that has sent no frame only after a timeout.
            timers.advance(Duration.ofSeconds(1));
            return relay.openConnections.get() == 0
                    && Thread.getAllStackTraces().values().stream()
                            .flatMap(Arrays::stream)
                            .noneMatch(call -> call.getClassName().endsWith("NodeStream"));
        });
    }
}
