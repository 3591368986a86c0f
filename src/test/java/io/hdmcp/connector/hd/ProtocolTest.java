package io.hdmcp.connector.hd;

import static io.hdmcp.cli.RunningService.NOW;
import static io.hdmcp.cli.RunningService.START;
import static io.hdmcp.testing.TestJson.json;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.model.address.Address;
import io.hdmcp.testing.ExternalFiles;
import io.hdmcp.testing.FrameEncoder;
import io.hdmcp.testing.JsonSchemas;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.ScriptedProxy.Reply;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.net.NetworkInterface;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Tests the service against {@link ScriptedProxy}, an independent Proxy that here follows the protocol. */
class ProtocolTest {
    private static final String TOTALS = "SELECT count(*), min(n), max(n) FROM events";

    @AutoClose
    private RunningService service;

    @AutoClose
    private final ScriptedProxy proxy = new ScriptedProxy().withEvents(600);

    private final ManualTimers timers = new ManualTimers();
    private McpClient client;

    ProtocolTest() throws IOException {}

    private void start(String... settings) throws Exception {
        service = RunningService.withProxy(proxy, timers, settings);
        client = service.session();
    }

    @Test
    void exactlyTheWindowsBatchesAreSelectedAndTrimmedToTheRecord() throws Exception {
        start();
        client.execute(TOTALS, "start_time: %d, end_time: %d, query_qos: 7".formatted(START + 61, START + 300))
                .hasRows("[[239, 62, 300]]")
                .has("fetched: [{dataset: 'events', records: 239, filter: null}], full_scan: false, notes: []");
        JsonNode select = proxy.selects().get(0);
        assertThat(select.get("batch_ids").valueStream().map(JsonNode::asText))
                .containsExactlyElementsOf(LongStream.of(60, 120, 180, 240)
                        .mapToObj(offset -> ScriptedProxy.batchId(START + offset))
                        .toList());
        ((ObjectNode) select).remove(List.of("batch_ids", "query_id", "return_token", "return_port"));
        assertThat(select)
                .isEqualTo(
                        json(
                                "{sub_queries: [], target_dps: [2130706433], dataset_id: 'ev/1 &', query_qos: 7, full_scan_acknowledged: false, return_transport: 'tcp', max_frame_bytes: 1048576}"));
    }

    @Test
    void selectsFollowThePublishedSchema() throws Exception {
        Path schema = ExternalFiles.file("hd-schemas/select_query_schema.json");
        start();
        client.execute(TOTALS).hasRows("[[600, 1, 600]]");
        ObjectNode select = (ObjectNode) proxy.selects().get(0);
        assertThat(JsonSchemas.accepts(schema, select)).isTrue();
        assertThat(JsonSchemas.accepts(schema, select.without("target_dps"))).isFalse();
    }

    @Test
    void theEndIsClampedToNow() throws Exception {
        proxy.withEvents((int) (NOW - START) + 300);
        start();
        ToolResult result = client.execute(TOTALS, "start_time: %d, end_time: %d".formatted(NOW - 10, NOW + 200));
        result.hasRows("[[10, 4391, 4400]]").has("end_time: " + NOW + ", now: " + NOW);
        assertThat(result.notes()).contains("ends now");
        client.execute(TOTALS, "last_seconds: 5").hasRows("[[5, 4396, 4400]]");
    }

    @Test
    void aFullScanIsAcknowledgedAndSaysWhatItLeftOut() throws Exception {
        proxy.batches.put(START + 86_400, new byte[8]);
        start();
        ToolResult result =
                client.execute(TOTALS, "").hasRows("[[600, 1, 600]]").has("full_scan: true, start_time: null");
        assertThat(result.notes()).contains("full scan", "dated in the future");
        assertThat(proxy.selects().get(0).get("full_scan_acknowledged").asBoolean())
                .isTrue();
    }

    @Test
    void aLargeFetchIsSeveralSelects() throws Exception {
        proxy.batches.clear();
        LongStream.range(0, 10_001)
                .map(i -> START - i * 60)
                .forEach(start -> proxy.batches.put(
                        start,
                        ByteBuffer.allocate(8)
                                .order(LITTLE_ENDIAN)
                                .putInt((int) start)
                                .putInt(1)
                                .array()));
        proxy.pageSize = 3000;
        start();
        client.execute(TOTALS, "start_time: 0").hasRows("[[10001, 1, 1]]");
        assertThat(proxy.selects())
                .extracting(select -> select.get("batch_ids").size())
                .containsExactly(10_000, 1);
        assertThat(proxy.selects()).extracting(select -> select.get("query_id")).doesNotHaveDuplicates();
        assertThat(proxy.selects())
                .extracting(select -> select.get("return_token"))
                .doesNotHaveDuplicates();
    }

    @Test
    void aBatchListedTwiceOrOutsideTheWindowIsNotSelected() throws Exception {
        String batch = "{id: '%s', start_time: %d, records: 60}";
        String first = batch.formatted(ScriptedProxy.batchId(START), START);
        String second = batch.formatted(ScriptedProxy.batchId(START + 60), START + 60);
        proxy.intercept = request -> request.path().endsWith("batches")
                ? Reply.ok("{batches: [%1$s, %1$s, %2$s], next: null}".formatted(first, second))
                : null;
        start();
        client.execute(TOTALS, "start_time: %d, end_time: %d".formatted(START, START + 60))
                .hasRows("[[60, 1, 60]]");
        assertThat(proxy.selects().get(0).get("batch_ids")).hasSize(1);
    }

    @Test
    void withNoTimeInTheRecordTheWindowWidensForEveryDataset() throws Exception {
        proxy.datasets = ScriptedProxy.EVENTS + ","
                + ScriptedProxy.EVENTS
                        .replace("time_index_field: 1,", "")
                        .replace("'events'", "'untimed'")
                        .replace("ev/1", "ev/2");
        start();
        ToolResult result = client.execute(
                "SELECT (SELECT count(*) FROM events), count(*) FROM untimed",
                "start_time: %d, end_time: %d".formatted(START + 61, START + 121));
        result.hasRows("[[120, 120]]").has("start_time: %d, end_time: %d".formatted(START + 60, START + 180));
        assertThat(result.notes()).contains("widened");
    }

    @Test
    void aChangedLayoutIsNeverReadWithTheOldOne() throws Exception {
        start();
        client.execute("SELECT max(n) FROM events").hasRows("[[600]]");
        proxy.datasets = ScriptedProxy.EVENTS
                .replace("'uint32', first_byte_position: 4", "'uint8', first_byte_position: 4")
                .replace("last_byte_position: 8", "last_byte_position: 5");
        client.execute("SELECT max(n) FROM events").hasRows("[[255]]");
    }

    @Test
    void aRetriedSelectDropsWhatCameUnderTheOldOne() throws Exception {
        // The batch is large enough that chunks of the first attempt are loaded before the select's reply arrives.
        proxy.batches.put(START, filled(1_000_000));
        proxy.onSelect = select -> {
            Reply delivered = select.deliverAll(1);
            return proxy.selects().size() == 1
                    ? Reply.error(503, "restarting").withHeader("Retry-After", "1")
                    : delivered;
        };
        start();
        CompletableFuture<ToolResult> call = client.executeAsync("SELECT count(*) FROM events");
        timers.awaitTimerAndAdvance(Duration.ofSeconds(1));
        call.get().hasRows("[[1000540]]").has("fetched: [{dataset: 'events', records: 1000540, filter: null}]");
        assertThat(proxy.selects())
                .hasSize(2)
                .extracting(select -> select.get("return_token"))
                .doesNotHaveDuplicates();
    }

    private static byte[] filled(int records) {
        ByteBuffer batch = ByteBuffer.allocate(8 * records).order(LITTLE_ENDIAN);
        IntStream.range(0, records).forEach(n -> batch.putInt((int) START).putInt(n));
        return batch.array();
    }

    @Test
    void millionsOfRecordsArriveWhole() throws Exception {
        proxy.batches.clear();
        proxy.batches.put(START, filled(3_000_000));
        start();
        client.execute("SELECT count(*), count(DISTINCT n), sum(n) FROM events")
                .hasRows("[[3000000, 3000000, 4499998500000]]");
    }

    @Test
    void anOverloadedProxyIsRetriedOnlyWithinTheDeadline() throws Exception {
        start();
        AtomicInteger refusals = new AtomicInteger(2);
        proxy.intercept = request -> request.path().endsWith("batches") && refusals.getAndDecrement() > 0
                ? Reply.error(429, "slow down")
                : null;
        CompletableFuture<ToolResult> call = client.executeAsync(TOTALS);
        timers.awaitTimerAndAdvance(Duration.ofMillis(100));
        timers.awaitTimerAndAdvance(Duration.ofMillis(200));
        call.get().hasRows("[[600, 1, 600]]");
        proxy.intercept = request -> Reply.error(429, "slow down").withHeader("Retry-After", "3600");
        client.execute(TOTALS).failsWith("BUSY", "slow down");
    }

    @Test
    void heartbeatsKeepAQuietStreamAlive() throws Exception {
        proxy.onSelect = select -> {
            select.later(() -> {
                // The query log lists the stream once the select's reply has announced it, which is when the stall
                // timeout starts.
                await().until(() -> client.queryLog(0).get("streams").size() == 1);
                Socket node = select.connect();
                node.setTcpNoDelay(true);
                for (int beat = 0; beat < 25; beat++) {
                    node.getOutputStream().write(select.frames(0).heartbeat());
                    // The receiver has one event loop, so by the time it drops this later, unknown connection, it has
                    // read the heartbeat.
                    select.send(List.of(new byte[48])).getInputStream().read();
                    timers.advance(Duration.ofMillis(100));
                }
                for (byte[] frame : select.goodFrames(0, 1)) {
                    node.getOutputStream().write(frame);
                }
                return node;
            });
            return select.streams(1);
        };
        start("HD_MCP_STALL_TIMEOUT=1500ms");
        client.execute(TOTALS).hasRows("[[600, 1, 600]]");
    }

    @Test
    void unknownConnectionsAreDroppedAndDisturbNoFetch() throws Exception {
        proxy.onSelect = select -> {
            FrameEncoder real = select.frames(0);
            for (byte[] stray : List.of(
                    new FrameEncoder(real.queryId(), "00".repeat(16), 0).data(0, START, new byte[8]),
                    new FrameEncoder(real.queryId() + 1, real.token(), 0).end(0, 0),
                    "GET / HTTP/1.1\r\n".repeat(4).getBytes(UTF_8))) {
                if (select.send(List.of(stray)).getInputStream().read() != -1) {
                    return Reply.error(500, "the stranger was answered");
                }
            }
            return select.deliverAll(2);
        };
        start();
        client.execute(TOTALS).hasRows("[[600, 1, 600]]");
    }

    @Test
    void anUnknownFrameAfterAnEndDisturbsNothing() throws Exception {
        proxy.onSelect = select -> {
            List<byte[]> frames = select.goodFrames(0, 1);
            frames.add(new FrameEncoder(1, "00".repeat(16), 0).heartbeat());
            select.send(frames);
            return select.streams(1);
        };
        start();
        client.execute(TOTALS).hasRows("[[600, 1, 600]]");
    }

    @Test
    void fewerRecordsThanListedGiveANote() throws Exception {
        proxy.onSelect = select -> {
            select.send(select.goodFrames(0, 2));
            return select.streams(1);
        };
        start();
        assertThat(client.execute(TOTALS).notes()).contains("estimated 600", "reported 300");
    }

    @Test
    void aSummaryThatNeverComesCostsNoFetch() throws Exception {
        CompletableFuture<Reply> late = new CompletableFuture<>();
        proxy.intercept = request -> request.query().containsKey("summary") ? late.join() : null;
        start();
        CompletableFuture<ToolResult> call = client.callAsync("execute_hd_query", TOTALS, "");
        timers.awaitTimerAndAdvance(Duration.ofSeconds(2));
        call.get().hasRows("[[600, 1, 600]]");
        late.complete(null);
    }

    private static void assumeIpv6Loopback() throws IOException {
        assumeTrue(NetworkInterface.networkInterfaces()
                .flatMap(NetworkInterface::inetAddresses)
                .anyMatch(address -> Address.of(address).toString().equals("::1")));
    }

    @Test
    void anIpv6ReturnAddressGoesAsText() throws Exception {
        assumeIpv6Loopback();
        start("FERMIHDI_DATA_RETURN_HOST=::1");
        client.execute(TOTALS).hasRows("[[600, 1, 600]]");
        assertThat(proxy.selects().get(0).get("target_dps")).isEmpty();
        assertThat(proxy.selects().get(0).get("return_host").asText()).isEqualTo("::1");
    }

    @Test
    void anAddressInTheDataPlaneSubnetComesBeforeTheRoutesOwn() throws Exception {
        assumeIpv6Loopback();
        start("FERMIHDI_DATA_PLANE_SUBNET=::/127");
        client.execute(TOTALS).hasRows("[[600, 1, 600]]");
        assertThat(proxy.selects().get(0).get("return_host").asText()).isEqualTo("::1");
    }

    @Test
    void whatCanBeRefusedIsRefusedBeforeAnyRecordMoves() throws Exception {
        start();
        client.execute("SELECT nope FROM events").failsWith("INVALID_SQL");
        client.execute("DELETE FROM events").failsWith("REFUSED");
        client.execute(TOTALS, "startTime: 1").failsWith("INVALID_ARGUMENT");
        client.execute("SELECT 1", "").hasRows("[[1]]").has("fetched: [], full_scan: false");
        assertThat(proxy.requests).extracting(ScriptedProxy.Request::path).containsOnly("/v1/hd/schema");
    }

    @Test
    void aFollowUpSendsNothingToTheProxy() throws Exception {
        start();
        client.execute("SELECT count(*) FROM events");
        proxy.requests.clear();
        client.followUp("SELECT max(n), min(t) FROM events").hasRows("[[600, " + START + "]]");
        assertThat(proxy.requests).isEmpty();
    }
}
