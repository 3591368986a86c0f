package io.hdmcp.query;

import static io.hdmcp.model.error.ErrorCode.TIMEOUT;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.EngineProcesses;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.ToolResult;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Causes each kind of stall on purpose, and checks that the query log lists that cause first. */
class QueryLogTest {
    private static final String COUNT = "SELECT count(*) FROM events";
    private static final String ENDLESS =
            "SELECT sum(hash(a.range + b.range)) FROM events, range(10000000) a, range(10000000) b";
    private static final Duration DELAY = Duration.ofSeconds(2);
    private static final Duration TIMEOUT = Duration.ofSeconds(6);

    private final ManualTimers timers = new ManualTimers();

    @AutoClose
    private final ScriptedProxy proxy = new ScriptedProxy().withEvents(120);

    @AutoClose
    private final RunningService service = RunningService.withProxy(proxy, timers, "HD_MCP_QUERY_TIMEOUT=6s");

    private final McpClient client = service.session();

    QueryLogTest() throws Exception {
        client.execute(COUNT);
    }

    /** Waits until the newest query's log lists one stream for each argument, with that value of "complete". */
    private void awaitStreams(String... complete) {
        await().untilAsserted(() -> assertThat(client.queryLog(0).get("streams").findValuesAsText("complete"))
                .containsExactly(complete));
    }

    private JsonNode assertLongestStall(String cause, String detail) throws Exception {
        JsonNode log = client.queryLog(0);
        assertThat(log.at("/stalls/0/cause").asText() + ": "
                        + log.at("/stalls/0/detail").asText())
                .as("%s", log)
                .startsWith(cause)
                .contains(detail);
        assertThat(log.at("/stalls/0/duration_ms").asLong())
                .isBetween(DELAY.toMillis() / 2, log.get("elapsed_ms").asLong() + 100);
        assertThat(log.get("stalls")
                        .valueStream()
                        .map(stall -> -stall.get("duration_ms").asLong())
                        .toList())
                .isSorted();
        return log;
    }

    @Test
    void aSlowStreamIsNamedThoughItSendsHeartbeatsAndTheReplyWaitsForIt() throws Exception {
        proxy.onSelect = select -> {
            select.send(select.goodFrames(0, 2));
            OutputStream slow = select.connect().getOutputStream();
            slow.write(select.frames(1).heartbeat());
            awaitStreams("true", "false");
            for (int beat = 0; beat < 200; beat++) {
                slow.write(select.frames(1).heartbeat());
                timers.advance(DELAY.dividedBy(200));
            }
            for (byte[] frame : select.goodFrames(1, 2)) {
                slow.write(frame);
            }
            return select.streams(2);
        };
        client.execute(COUNT).hasRows("[[120]]");
        JsonNode log = assertLongestStall("stream", "stream 1 of 'events', from 127.0.0.1");
        assertThat(log.get("streams").findValuesAsText("records")).containsExactly("60", "60");
        assertThat(log.get("phases").findValuesAsText("name"))
                .containsExactly("parsing", "queued", "planning", "fetching", "evaluating");
    }

    @Test
    void aSlowListing() throws Exception {
        proxy.intercept = request -> {
            if (request.path().endsWith("batches")) {
                timers.advance(DELAY);
            }
            return null;
        };
        client.execute(COUNT).hasRows("[[120]]");
        assertLongestStall("proxy", "list of batches");
    }

    @Test
    void aReplyThatComesLongAfterTheFrames() throws Exception {
        proxy.onSelect = select -> {
            ScriptedProxy.Reply reply = select.deliverAll(2);
            awaitStreams("true", "true");
            timers.advance(DELAY);
            return reply;
        };
        client.execute(COUNT).hasRows("[[120]]");
        assertLongestStall("proxy", "the select");
    }

    @Test
    void nothingComingBackNamesTheReturnAddress() throws Exception {
        proxy.onSelect = select -> select.streams(1);
        CompletableFuture<ToolResult> call = client.executeAsync(COUNT);
        awaitStreams("false");
        timers.advance(TIMEOUT);
        call.get().failsWith("TIMEOUT", "127.0.0.1 port", "FERMIHDI_DATA_RETURN_HOST");
        assertLongestStall("stream", "stream 0 of 'events' did not start");
        proxy.onSelect = select -> ScriptedProxy.Reply.error(502, "no route");
        client.execute(COUNT).failsWith("UPSTREAM", "no route", "127.0.0.1 port");
    }

    @Test
    void theEngineAndTheQueueBehindIt() throws Exception {
        CompletableFuture<ToolResult> endless = client.callAsync("execute_raw_sql_query", ENDLESS, "");
        await().until(() -> EngineProcesses.isEvaluating()
                && client.queryLog(0).get("kind").asText().equals("follow_up"));
        timers.advance(DELAY);
        assertThat(client.queryLog(0).at("/stalls/0/duration_ms").asLong()).isGreaterThan(500);
        CompletableFuture<ToolResult> queued = client.callAsync("execute_raw_sql_query", COUNT, "");
        await().until(() -> client.queryLog(0).get("sql_query").asText().equals(COUNT));
        timers.advance(TIMEOUT.minus(DELAY));
        queued.get().hasRows("[[120]]");
        endless.get().failsWith("TIMEOUT", client.queryLog(1).get("query_id").asText());
        assertLongestStall("queue", "same fetch");
        assertThat(client.queryLog(1).at("/stalls/0/detail").asText()).isEqualTo("evaluating the SQL");
    }

    @Test
    void loadingIsItsOwnCause() throws Exception {
        ByteBuffer records = ByteBuffer.allocate(24_000_000).order(LITTLE_ENDIAN);
        while (records.hasRemaining()) {
            records.putInt((int) RunningService.START).putInt(1);
        }
        proxy.batches.put(RunningService.START, records.array());
        proxy.onSelect = select -> {
            select.later(() -> select.deliverAll(1));
            return select.streams(1);
        };
        // Loading records does not advance ManualTimers, so this test needs a service on the real clock.
        try (RunningService realTime = RunningService.withProxy(proxy)) {
            McpClient session = realTime.session();
            String id = session.callAsync("submit_hd_query", COUNT, "start_time: " + RunningService.START)
                    .get()
                    .queryId();
            session.call("hd_query_status", id + ", wait_seconds: 45").has("state: 'done', records: 3000060");
            assertThat(session.queryLog(0).findValuesAsText("cause")).contains("load");
        }
    }

    @Test
    void anAnonymousCallerIsShownOnlyItsSessionsIds() throws Exception {
        String id = service.client().execute(COUNT).queryId();
        assertThat(client.call("hd_query_log", "").value().get("queries")).hasSize(1);
        service.session().call("hd_query_log", "").has("queries: []");
        assertThat(service.client().call("hd_query_log", "").has("queries: []").notes())
                .contains("query_id");
        service.client().call("hd_query_log", id).has("state: 'done'");
    }
}
