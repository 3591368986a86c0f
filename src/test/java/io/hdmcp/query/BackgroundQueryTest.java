package io.hdmcp.query;

import static io.hdmcp.testing.TestJson.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.ToolResult;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class BackgroundQueryTest {
    private static final String COUNT = "SELECT count(*) FROM events";
    private static final String ENDLESS =
            "SELECT sum(hash(a.range + b.range)) FROM events, range(10000000) a, range(10000000) b";
    private static final String WINDOW = "start_time: " + RunningService.START;

    private final ManualTimers timers = new ManualTimers();

    @AutoClose
    private final ScriptedProxy proxy = new ScriptedProxy().withEvents(120);

    @AutoClose
    private final RunningService service = RunningService.withConnectorList(
            "proxies: {prod: {url: '" + proxy.url() + "', full_scan: refuse}}",
            timers,
            "HD_MCP_QUERY_TIMEOUT=3s",
            "HD_MCP_MAX_QUERIES=1");

    private final McpClient client = service.session();

    BackgroundQueryTest() throws Exception {}

    private String submit(String sql, String arguments) throws Exception {
        ToolResult receipt = client.callAsync("submit_hd_query", sql, arguments).get();
        assertThat(receipt.value().get("note").asText()).contains("not the answer");
        assertThat(receipt.text()).doesNotContain("rows", "result");
        return receipt.queryId();
    }

    private ToolResult status(String id, int waitSeconds) throws Exception {
        return service.client().call("hd_query_status", id + ", wait_seconds: " + waitSeconds);
    }

    @Test
    void itOutlastsTheDeadlineAndItsSessionAndNeverShowsAnEarlierResult() throws Exception {
        client.execute(COUNT, WINDOW + ", end_time: " + (RunningService.START + 10))
                .hasRows("[[10]]");
        CountDownLatch release = new CountDownLatch(1);
        proxy.onSelect = select -> release.await(1, TimeUnit.MINUTES) ? select.deliverAll(2) : null;
        String id = submit(COUNT, WINDOW);
        client.followUp(COUNT).failsWith("NO_FETCH", "submit_hd_query");
        McpClient.send(client.request().DELETE());

        await().untilAsserted(() -> status(id, 0).has("estimated_records: 120"));
        CompletableFuture<ToolResult> waiting =
                service.client().callAsync("hd_query_status", null, id + ", wait_seconds: 4");
        timers.awaitTimerAndAdvance(Duration.ofSeconds(4));
        assertThat(waiting.get()
                        .has("state: 'fetching', estimated_records: 120")
                        .value()
                        .has("result"))
                .isFalse();
        release.countDown();
        JsonNode result = status(id, 30)
                .has(id + ", state: 'done', sql_query: '" + COUNT + "'")
                .value()
                .get("result");
        assertThat(result.get("rows")).isEqualTo(json("[[120]]"));
        service.client()
                .followUp("SELECT max(n) FROM events", "fetch_id: " + result.get("fetch_id"))
                .hasRows("[[120]]");
        assertThat(service.client()
                        .call("cancel_hd_query", id)
                        .has("state: 'done'")
                        .value()
                        .get("result"))
                .isEqualTo(result);
    }

    @Test
    void cancellingStopsTheEngineAndWakesThoseWhoWait() throws Exception {
        String id = submit(ENDLESS, WINDOW);
        await().untilAsserted(() -> status(id, 0).has("state: 'evaluating'"));
        client.callAsync("submit_hd_query", COUNT, WINDOW).get().failsWith("BUSY");
        CompletableFuture<ToolResult> waiting = client.callAsync("hd_query_status", null, id + ", wait_seconds: 900");
        client.call("cancel_hd_query", id).has("state: 'cancelled'");
        waiting.get().has("state: 'cancelled'");
        await().until(() -> !client.execute(COUNT).isError());
    }

    @Test
    void refusedIsNotFailed() throws Exception {
        assertThat(status(submit(COUNT, ""), 30)
                        .has("state: 'refused'")
                        .value()
                        .get("error")
                        .asText())
                .startsWith("REFUSED: ")
                .contains("full_scan");
        assertThat(status(submit("SELECT nope FROM events", WINDOW), 30)
                        .has("state: 'failed'")
                        .value()
                        .get("error")
                        .asText())
                .startsWith("INVALID_SQL: ");
        client.callAsync("submit_hd_query", COUNT, "startTime: 1").get().failsWith("INVALID_ARGUMENT");
        status("query_id: 'nothing'", 0).failsWith("NO_FETCH", "no such query");
    }
}
