package io.hdmcp.server.mcp;

import static io.hdmcp.testing.TestJson.json;
import static io.hdmcp.testing.TestJson.strictJson;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.SseClient;
import io.hdmcp.testing.ToolResult;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Tests the messages sent between a call and its result, in the MCP revisions that have a handshake: elicitation
 * requests, progress notifications and keep-alives.
 */
class ElicitationAndProgressTest {
    private static final String COUNT = "SELECT count(*) FROM events";

    private final ManualTimers timers = new ManualTimers();

    @AutoClose
    private final ScriptedProxy proxy = new ScriptedProxy().withEvents(120);

    @AutoClose
    private final RunningService service =
            RunningService.withConnectorList("proxies: {prod: {url: '" + proxy.url() + "', full_scan: ask}}", timers);

    private final McpClient session = service.client().initialize("2025-06-18", "elicitation: {}");

    ElicitationAndProgressTest() throws Exception {}

    private ToolResult reply(SseClient stream, String outcome) throws Exception {
        JsonNode question = stream.next();
        assertThat(question.get("method").asText()).isEqualTo("elicitation/create");
        assertThat(proxy.selects()).isEmpty();
        assertThat(stream.post(json("{jsonrpc: '2.0', id: " + question.get("id") + ", " + outcome + "}")
                                .toString())
                        .statusCode())
                .isEqualTo(202);
        return ToolResult.of(stream.next().toString());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            result: {action: 'decline', content: {proceed: true}} | REFUSED
            result: {action: 'accept', content: {proceed: false}} | REFUSED
            result: {action: 'accept'}                            | REFUSED
            result: {action: 'cancel'}                            | CANCELLED
            result: {}                                            | REFUSED
            error: {code: -32601, message: 'no'}                  | REFUSED
            """)
    void anythingButConsentSelectsNothing(String outcome, String code) throws Exception {
        try (SseClient stream = SseClient.answering(session, McpClient.toolCall(1, "execute_hd_query", COUNT, ""))) {
            reply(stream, outcome).failsWith(code);
        }
        assertThat(proxy.selects()).isEmpty();
    }

    @Test
    void consentStartsABackgroundScan() throws Exception {
        try (SseClient stream = SseClient.answering(session, McpClient.toolCall(1, "submit_hd_query", COUNT, ""))) {
            String id = reply(stream, "result: {action: 'accept', content: {proceed: true}}")
                    .queryId();
            assertThat(session.call("hd_query_status", id + ", wait_seconds: 30")
                            .value()
                            .at("/result/rows"))
                    .isEqualTo(json("[[120]]"));
        }
        assertThat(proxy.selects().get(0).get("full_scan_acknowledged").asBoolean())
                .isTrue();
        assertThat(session.call("hd_query_log", "").value().findValuesAsText("state"))
                .containsExactly("done");
        String endless =
                McpClient.toolCall(2, "submit_hd_query", "SELECT sum(hash(range)) FROM range(1000000000000)", "");
        assertThat(session.post(endless, "Accept", "application/json, text/event-stream")
                        .body())
                .contains("not the answer");
    }

    @Test
    void aCancelledCallWithdrawsItsQuestion() throws Exception {
        try (SseClient stream = SseClient.answering(session, McpClient.toolCall(1, "execute_hd_query", COUNT, ""))) {
            JsonNode question = stream.next();
            stream.post(json("{jsonrpc: '2.0', method: 'notifications/cancelled', params: {requestId: 1}}")
                    .toString());
            assertThat(stream.next().at("/params/requestId")).isEqualTo(question.get("id"));
            assertThat(stream.nextLine()).isEmpty();
            assertThat(stream.nextLine()).isNull();
        }
    }

    @Test
    void nobodyIsAskedWhereTheRevisionOrTheRequestCannotCarryIt() throws Exception {
        session.execute(COUNT, "").failsWith("REFUSED", "nobody can be asked");
        String call = McpClient.toolCall(1, "execute_hd_query", COUNT, "");
        ToolResult.of(service.client()
                        .initialize("2025-03-26", "elicitation: {}")
                        .post(call, "Accept", "application/json, text/event-stream")
                        .body())
                .failsWith("REFUSED", "nobody can be asked");
    }

    @Test
    void progressComesWhileAStreamIsStillOpenAndOnlyRises() throws Exception {
        CountDownLatch seen = new CountDownLatch(1);
        proxy.onSelect = select -> {
            select.send(select.goodFrames(0, 2));
            select.later(() -> seen.await(1, TimeUnit.MINUTES) ? select.send(select.goodFrames(1, 2)) : null);
            return select.streams(2);
        };
        ObjectNode call = (ObjectNode)
                strictJson(McpClient.toolCall(1, "execute_hd_query", COUNT, "start_time: " + RunningService.START));
        call.withObject("/params/_meta").put("progressToken", 0);
        try (SseClient stream = SseClient.answering(session, call.toString())) {
            for (int records : List.of(0, 60, 120)) {
                assertThat(stream.next().get("params"))
                        .isEqualTo(json("{progressToken: 0, progress: %d, total: 120, message: 'Fetched %1$d records'}"
                                .formatted(records)));
                if (records == 60) {
                    seen.countDown();
                }
            }
            ToolResult.of(stream.next().toString()).hasRows("[[120]]");
        }
    }

    @Test
    void aSlowAnswerBecomesAStreamThatIsKeptAlive() throws Exception {
        CountDownLatch seen = new CountDownLatch(1);
        proxy.onSelect = select -> {
            // The first keep-alive check notes the waiting call, and the second turns its answer into a stream.
            timers.advance(Duration.ofMillis(2500));
            timers.advance(Duration.ofMillis(2500));
            return seen.await(1, TimeUnit.MINUTES) ? select.deliverAll(1) : null;
        };
        try (SseClient idle = new SseClient(service.mcpUrl());
                SseClient stream = SseClient.answering(
                        session,
                        McpClient.toolCall(1, "execute_hd_query", COUNT, "start_time: " + RunningService.START))) {
            assertThat(stream.nextLine()).isEqualTo(":");
            assertThat(idle.nextLine() + idle.nextLine()).isEqualTo(":");
            seen.countDown();
            ToolResult.of(stream.next().toString()).hasRows("[[120]]");
        }
    }
}
