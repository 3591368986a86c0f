package io.hdmcp.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.hdmcp.segment.PrivateFiles;
import io.hdmcp.testing.LogLines;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.SseClient;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Tests graceful shutdown, metrics and trace propagation. */
class ShutdownAndMonitoringTest {
    private static final String COUNT = "SELECT count(*) FROM events";
    private static final String TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

    @AutoClose
    private final ScriptedProxy proxy = new ScriptedProxy().withEvents(120);

    private final ManualTimers timers = new ManualTimers();

    ShutdownAndMonitoringTest() throws IOException {}

    private static int status(RunningService service, String path) throws Exception {
        return McpClient.get(service.mcpUrl().resolve(path)).statusCode();
    }

    @Test
    void aStopDropsReadinessAndFinishesEveryAcceptedQuery() throws Exception {
        CountDownLatch release = new CountDownLatch(1);
        proxy.onSelect = select -> {
            release.await();
            return select.deliverAll(1);
        };
        try (RunningService service = RunningService.withProxy(proxy, timers);
                SseClient sse = new SseClient(service.mcpUrl());
                SseClient stream = SseClient.answering(
                        service.client().at(service.streamUrl() + "v1/query"), "{\"sql_query\": \"" + COUNT + "\"}")) {
            CompletableFuture<ToolResult> call = service.session().callAsync("execute_hd_query", COUNT, "");
            sse.post(McpClient.toolCall(1, "execute_hd_query", COUNT, ""));
            String background = service.client()
                    .callAsync("submit_hd_query", COUNT, "")
                    .get()
                    .queryId();
            String asking = stream.expect("accepted").get("query_id").asText();
            stream.expect("full_scan");
            await().until(() -> proxy.requests.stream()
                            .filter(request -> request.path().endsWith("select"))
                            .count()
                    == 3);

            FutureTask<Void> drained = service.drain();

            await().until(() -> status(service, "/readyz") == 503);
            assertThat(status(service, "/healthz")).isEqualTo(200);
            service.client().callAsync("submit_hd_query", COUNT, "").get().failsWith("BUSY", "stopping");
            assertThat(service.client()
                            .at(service.streamUrl() + "v1/query")
                            .post("{\"sql_query\": \"" + COUNT + "\"}")
                            .body())
                    .contains("BUSY", "cannot wait for a person");
            service.client()
                    .at(service.streamUrl() + "v1/query/" + asking + "/answer")
                    .post("{\"proceed\": true}");
            release.countDown();
            call.get().hasRows("[[120]]");
            ToolResult.of(sse.next().toString()).hasRows("[[120]]");
            stream.expect("columns");
            assertThat(stream.expect("rows").toString()).contains("[[120]]");
            await().during(Duration.ofMillis(600)).until(() -> !drained.isDone());
            assertThat(service.client()
                            .call("hd_query_status", background + ", wait_seconds: 5")
                            .value()
                            .at("/result/rows/0/0")
                            .asInt())
                    .isEqualTo(120);

            drained.get();
            assertThatThrownBy(() -> new Socket(
                                    InetAddress.getLoopbackAddress(),
                                    service.mcpUrl().getPort())
                            .close())
                    .isInstanceOf(ConnectException.class);
            service.close();
            await().until(() -> sse.nextLine() == null);
        }
    }

    @Test
    void anOldUncollectedResultStillDelaysShutdown() throws Exception {
        try (RunningService service = RunningService.withProxy(proxy, timers);
                LogLines log = new LogLines()) {
            String id = service.client()
                    .callAsync("submit_hd_query", COUNT, "")
                    .get()
                    .queryId();
            await().until(() -> !log.audit().isEmpty());
            // The result is then older than the 10 s for which a shutdown waits for a result to be collected.
            timers.advance(Duration.ofMillis(10_500));
            FutureTask<Void> drained = service.drain();
            await().during(Duration.ofMillis(600)).until(() -> !drained.isDone());

            assertThat(service.client()
                            .call("hd_query_status", id)
                            .value()
                            .at("/result/rows/0/0")
                            .asInt())
                    .isEqualTo(120);
            drained.get();
        }
    }

    @Test
    void aQueryThatExceedsTheDrainTimeoutIsCancelled() throws Exception {
        try (RunningService service =
                RunningService.withProxy(proxy, "HD_MCP_DRAIN_TIMEOUT=100ms", "HD_MCP_METRICS_PORT=0")) {
            CompletableFuture<ToolResult> call = service.client()
                    .callAsync("execute_hd_query", "SELECT sum(hash(range)) FROM range(1000000000000)", "");
            await().until(() -> service.metrics().contains("hdmcp_queries_active 1.0"));

            service.drain().get();
            service.close();

            call.get().failsWith("CANCELLED", "stopping");
        }
    }

    @Test
    void metricsCountWhatHappenedAndNameNobody() throws Exception {
        try (RunningService service = RunningService.withProxy(
                proxy, "HD_MCP_METRICS_PORT=0", "HD_MCP_AUTH=front-door", "HD_MCP_TRUSTED_PROXIES=127.0.0.1")) {
            McpClient session = service.client().with("X-Forwarded-User", "zoe").initialize("2025-11-25");
            session.execute(COUNT).hasRows("[[120]]");
            session.followUp("SELECT nonesuch FROM events").failsWith("INVALID_SQL");

            assertThat(service.metrics())
                    .contains(
                            "hdmcp_queries_total{kind=\"fetch\",outcome=\"OK\"} 1.0",
                            "hdmcp_queries_total{kind=\"follow_up\",outcome=\"INVALID_SQL\"} 1.0",
                            "hdmcp_queries_total{kind=\"fetch\",outcome=\"BUSY\"} 0.0",
                            "hdmcp_query_phase_seconds_count{phase=\"fetching\"} 1",
                            "hdmcp_query_phase_seconds_bucket{phase=\"evaluating\",le=\"+Inf\"} 2",
                            "hdmcp_queue_depth{queue=\"engine\"} 0.0",
                            "hdmcp_held_fetches 1.0",
                            "hdmcp_held_bytes "
                                    + Files.size(PrivateFiles.list(service.spillFolder(), "*.parquet")
                                            .get(0)) + ".0",
                            "hdmcp_sessions{transport=\"streamable\"} 1.0",
                            "jvm_memory_used_bytes")
                    .doesNotContain("zoe", "nonesuch", "prod");
        }
    }

    @Test
    void eachRequestsOwnTraceReachesTheProxyAndTheLog() throws Exception {
        try (RunningService service = RunningService.withProxy(proxy);
                LogLines log = new LogLines()) {
            McpClient session = service.client()
                    .with("traceparent", TRACE.replace("0af7", "1111"))
                    .initialize("2025-11-25");
            McpClient untraced = new McpClient(session.url(), session.sessionId());
            Callable<List<String>> sent = () -> {
                List<String> parents = proxy.requests.stream()
                        .map(request -> request.header().apply("traceparent"))
                        .distinct()
                        .toList();
                proxy.requests.clear();
                return parents;
            };
            untraced.with("traceparent", "00-nonsense").execute(COUNT);
            assertThat(sent.call()).containsOnlyNulls();

            untraced.with("traceparent", TRACE).execute(COUNT);
            assertThat(sent.call()).containsExactly(TRACE);

            untraced.ask(
                    "tools/call",
                    "name: 'execute_hd_query', arguments: {sql_query: '" + COUNT + "'}, _meta: {traceparent: '" + TRACE
                            + "'}");
            assertThat(sent.call()).containsExactly(TRACE);
            assertThat(log.audit())
                    .map(line -> line.path("trace_id").asText())
                    .containsExactly("", TRACE.substring(3, 35), TRACE.substring(3, 35));
        }
    }
}
