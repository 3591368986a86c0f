package io.hdmcp.connector.hd;

import static io.hdmcp.cli.RunningService.START;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.FrameEncoder;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.ScriptedProxy.Reply;
import io.hdmcp.testing.ToolResult;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowingConsumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Tests that each protocol fault of a Proxy or a node ends in an error that names the fault, that no partial fetch is
 * kept, and that the next call works.
 */
class ProtocolFaultsTest {
    private static final String COUNT = "SELECT count(*) FROM events";
    private static final byte[] RECORD = new byte[8];

    private static final ManualTimers timers = new ManualTimers();

    @AutoClose
    private static ScriptedProxy proxy;

    @AutoClose
    private static RunningService service;

    @BeforeAll
    static void start() throws Exception {
        proxy = new ScriptedProxy().withEvents(180);
        service = RunningService.withProxy(proxy, timers, "HD_MCP_STALL_TIMEOUT=1s", RunningService.NOTHING_CACHED);
    }

    private static void assertFails(String code, String cause, Runnable fault) throws Exception {
        assertFails(code, cause, fault, client -> {});
    }

    /** {@code meanwhile} runs while the faulty fetch is in progress. */
    private static void assertFails(String code, String cause, Runnable fault, ThrowingConsumer<McpClient> meanwhile)
            throws Exception {
        // Fires the timers that earlier cases have left, so that this case cannot mistake them for its own.
        timers.advance(Duration.ofSeconds(2));
        McpClient client = service.session();
        client.execute(COUNT).hasRows("[[180]]");
        try {
            fault.run();
            CompletableFuture<ToolResult> call = client.executeAsync(COUNT);
            meanwhile.accept(client);
            call.get().failsWith(code, cause);
            client.followUp(COUNT).failsWith("NO_FETCH", "failed");
        } finally {
            proxy.intercept = request -> null;
            proxy.onSelect = select -> select.deliverAll(2);
        }
        client.execute(COUNT).hasRows("[[180]]");
    }

    private static DynamicTest selectFault(String code, String cause, ScriptedProxy.SelectScript script) {
        return DynamicTest.dynamicTest(cause, () -> assertFails(code, cause, () -> proxy.onSelect = script));
    }

    private static DynamicTest streamFault(String cause, Function<FrameEncoder, List<byte[]>> frames) {
        return selectFault("INCOMPLETE", cause, secondStream(frames));
    }

    /** Returns a script in which stream 0 is complete, and stream 1 sends {@code frames} and stays connected. */
    private static ScriptedProxy.SelectScript secondStream(Function<FrameEncoder, List<byte[]>> frames) {
        return select -> {
            select.send(select.goodFrames(0, 2));
            select.send(frames.apply(select.frames(1)));
            return select.streams(2);
        };
    }

    /** Waits until the fetch has {@code records} records and knows of both streams, then lets it time out. */
    private static void assertStalls(String cause, int records, ScriptedProxy.SelectScript script) throws Exception {
        assertFails("INCOMPLETE", cause, () -> proxy.onSelect = script, client -> {
            await().until(() -> {
                JsonNode log = client.queryLog(0);
                return log.get("state").asText().equals("fetching")
                        && log.get("records").asInt() == records
                        && log.get("streams").size() == 2;
            });
            // The select's reply restarts the timeout, and may not have arrived yet.
            await().until(() -> {
                timers.advance(Duration.ofMillis(1001));
                return client.queryLog(0).get("state").asText().equals("failed");
            });
        });
    }

    private static byte[] changed(byte[] frame, int position, int value) {
        frame[position] = (byte) value;
        return frame;
    }

    @TestFactory
    Stream<DynamicTest> badFrames() {
        return Stream.of(
                streamFault("bad CRC", node -> List.of(changed(node.data(0, START, RECORD), 50, 1))),
                streamFault(
                        "frame 2 where 1 was expected", node -> List.of(node.data(0, START, RECORD), node.end(2, 1))),
                streamFault(
                        "frame 0 where 1 was expected",
                        node -> List.of(node.data(0, START, RECORD), node.data(0, START, RECORD))),
                streamFault("not whole records", node -> List.of(node.data(0, START, new byte[12]))),
                streamFault("sent 0 bytes", node -> List.of(node.data(0, START, new byte[0]))),
                streamFault(
                        "longer than max_frame_bytes", node -> List.of(changed(node.data(0, START, RECORD), 43, 0xff))),
                streamFault(
                        "delivered 1 records but its END counts 2",
                        node -> List.of(node.data(0, START, RECORD), node.end(1, 2))),
                streamFault(
                        "END without a record count", node -> List.of(node.frame(FrameEncoder.END, 0, 0, new byte[4]))),
                streamFault("more after its END", node -> List.of(node.end(0, 0), node.data(1, START, RECORD))),
                streamFault(
                        "reported 'disk 3 failed'",
                        node -> List.of(node.frame(FrameEncoder.ERROR, 99, 0, "disk 3\nfailed".getBytes(UTF_8)))),
                streamFault("malformed frame", node -> List.of(node.frame(9, 0, 0, RECORD))),
                streamFault("malformed frame", node -> List.of(node.frame(FrameEncoder.ACK, 0, 0, new byte[4]))),
                streamFault("batch that was not selected", node -> List.of(node.data(0, START - 60, RECORD))),
                streamFault(
                        "with another stream's number",
                        node -> List.of(node.heartbeat(), new FrameEncoder(node.queryId(), node.token(), 0).end(0, 0))),
                DynamicTest.dynamicTest(
                        "was silent for 1s",
                        () -> assertStalls(
                                "was silent for 1s", 121, secondStream(node -> List.of(node.data(0, START, RECORD))))),
                DynamicTest.dynamicTest(
                        "can reach 127.0.0.1 port",
                        () -> assertStalls("can reach 127.0.0.1 port", 120, secondStream(node -> List.of()))));
    }

    @TestFactory
    Stream<DynamicTest> badSelects() {
        return Stream.of(
                selectFault("INCOMPLETE", "closed before its END", select -> {
                    select.send(List.of(
                                    select.frames(0).data(0, START, RECORD),
                                    Arrays.copyOf(select.frames(0).end(1, 1), 50)))
                            .close();
                    return select.streams(1);
                }),
                selectFault("INCOMPLETE", "second connection", select -> {
                    select.send(List.of(select.frames(0).heartbeat()));
                    select.send(List.of(select.frames(0).heartbeat()));
                    return select.streams(1);
                }),
                selectFault("INCOMPLETE", "is not one of the 2", select -> {
                    select.send(select.goodFrames(2, 3));
                    return select.streams(2);
                }),
                selectFault("INCOMPLETE", "1 of the batches", select -> {
                    select.deliverAll(1);
                    return Reply.ok("{streams: 1, missing_batches: ['" + ScriptedProxy.batchId(START) + "']}");
                }),
                selectFault("INCOMPLETE", "before a 500", select -> {
                    select.send(List.of(
                                    select.frames(0).frame(FrameEncoder.ERROR, 0, 0, "before a 500".getBytes(UTF_8))))
                            .getInputStream()
                            .read();
                    Thread.sleep(200);
                    return Reply.error(500, "a node hung up");
                }),
                selectFault("INCOMPLETE", "with no reply", select -> {
                    select.send(
                            List.of(select.frames(0).frame(FrameEncoder.ERROR, 0, 0, "with no reply".getBytes(UTF_8))));
                    timers.awaitTimerAndAdvance(Duration.ofSeconds(1));
                    return new CompletableFuture<Reply>().get();
                }),
                selectFault("INCOMPLETE", "All of the batches", select -> new Reply(204, "")),
                selectFault("UPSTREAM", "stream count is not 1 to", select -> select.streams(0)),
                selectFault("UPSTREAM", "stream count is not 1 to", select -> Reply.ok("{}")),
                selectFault("UPSTREAM", "400 'no such key'", select -> Reply.error(400, "no such key")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            schema  | 401 | {"message": "who are you"}        | REFUSED  | who are you
            select  | 403 | {"message": "not for netops"}     | REFUSED  | not for netops
            schema  | 302 | ``                                | UPSTREAM | Redirects are not followed
            schema  | 502 | <html>                            | UPSTREAM | answered 502
            schema  | 200 | <html>                            | UPSTREAM | not a JSON object
            schema  | 200 | {"datasets": 1}                   | UPSTREAM | without a list of datasets
            schema  | 200 | {"datasets": [{"name": "events"}]} | UPSTREAM | 'events' cannot be used: its record_len
            batches | 200 | {}                                | UPSTREAM | without a list of batches
            batches | 204 | ``                                | UPSTREAM | without a list of batches
            batches | 200 | {"batches": [{"id": "ab"}]}       | UPSTREAM | not 128 hex digits
            batches | 200 | {"batches": [], "next": "again"}  | UPSTREAM | the same cursor twice
            """)
    void badReplies(String path, int status, String body, String code, String cause) throws Exception {
        assertFails(
                code,
                cause,
                () -> proxy.intercept = request -> request.path().endsWith(path)
                        ? new Reply(status, body).withHeader("Location", "/v1/hd/schema?x=1")
                        : null);
    }

    @Test
    void aRefusalIsNeverRetried() throws Exception {
        AtomicInteger asked = new AtomicInteger();
        assertFails(
                "REFUSED", "no", () -> proxy.onSelect = select -> Reply.error(403, "no " + asked.incrementAndGet()));
        assertThat(asked).hasValue(1);
    }

    @Test
    void aFailedFetchClosesItsOtherStreams() throws Exception {
        CompletableFuture<Socket> healthy = new CompletableFuture<>();
        assertStalls("did not start", 120, select -> {
            healthy.complete(select.send(select.goodFrames(0, 2)));
            return select.streams(2);
        });
        assertThat(healthy.get().getInputStream().read()).isEqualTo(-1);
    }
}
