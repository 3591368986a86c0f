package io.hdmcp.query;

import static io.hdmcp.cli.RunningService.START;
import static io.hdmcp.testing.TestJson.json;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.segment.PrivateFiles;
import io.hdmcp.testing.EngineProcesses;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.SseClient;
import io.hdmcp.testing.ToolResult;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/**
 * Tests cancellation and disk limits through an MCP client. The work must really stop, and the service must keep
 * running.
 */
class LimitsTest {
    private static final String COUNT = "SELECT count(*) FROM flows";
    private static final String ENDLESS =
            "SELECT sum(hash(a.range + b.range)) FROM flows, range(10000000) a, range(10000000) b";

    /** With this setting, a query is admitted only once the previous query has stopped. */
    private static final String ONE_AT_A_TIME = "HD_MCP_MAX_QUERIES=1";

    private static void awaitIdle(RunningService service) {
        await().until(() -> !service.client().execute("SELECT 1").isError());
    }

    private static void awaitEvaluating() {
        await().until(EngineProcesses::isEvaluating);
    }

    @Test
    void aCancelledCallStopsAndIsNotAnswered() throws Exception {
        try (RunningService service = RunningService.withFlows(ONE_AT_A_TIME)) {
            McpClient session = service.session();
            var call = session.postAsync(McpClient.toolCall(0, "execute_hd_query", ENDLESS, ""));
            awaitEvaluating();
            service.client().execute(COUNT).failsWith("BUSY", "HD_MCP_MAX_QUERIES");
            session.followUp(COUNT).failsWith("NO_FETCH", "still running");
            String cancel = json("{jsonrpc: '2.0', method: 'notifications/cancelled', params: {requestId: 0}}")
                    .toString();
            service.session().post(cancel);
            service.client().execute(COUNT).failsWith("BUSY");
            session.post(cancel);
            assertThat(call.get().body()).isEmpty();
            awaitIdle(service);
        }
    }

    @Test
    void aDisconnectStopsTheWork() throws Exception {
        try (RunningService service = RunningService.withFlows(ONE_AT_A_TIME)) {
            String call = McpClient.toolCall(1, "execute_hd_query", ENDLESS, "");
            try (Socket socket = new Socket(
                    InetAddress.getLoopbackAddress(), service.mcpUrl().getPort())) {
                socket.getOutputStream()
                        .write(
                                ("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "
                                                + call.length() + "\r\n\r\n" + call)
                                        .getBytes(UTF_8));
                awaitEvaluating();
            }
            awaitIdle(service);
            try (SseClient stream = new SseClient(service.mcpUrl())) {
                stream.post(call);
                awaitEvaluating();
            }
            awaitIdle(service);
        }
    }

    @Test
    void othersAreAnsweredBesideAnEndlessQuery() throws Exception {
        try (RunningService service = RunningService.withFlows()) {
            McpClient session = service.session();
            CompletableFuture<ToolResult> endless = session.callAsync("execute_hd_query", ENDLESS, "");
            awaitEvaluating();
            service.client().execute(COUNT).hasRows("[[108]]");
            McpClient.send(session.request().DELETE());
            endless.get().failsWith("CANCELLED");
        }
    }

    @Test
    void fetchesStayWithinTheirDisk() throws Exception {
        // The plan estimates 8 bytes a record, a stored record takes 4, and all fetches share 10 MB of disk.
        ByteBuffer million = ByteBuffer.allocate(8_000_000).order(LITTLE_ENDIAN);
        Random random = new Random(1);
        try (ScriptedProxy proxy = new ScriptedProxy();
                RunningService service = RunningService.withProxy(proxy, "HD_MCP_SPILL=10MB")) {
            for (long start = START; start < START + 240; start += 60) {
                for (million.clear(); million.hasRemaining(); ) {
                    million.putInt((int) start).putInt(random.nextInt());
                }
                proxy.batches.put(start, million.array().clone());
            }
            McpClient client = service.client();
            String count = "SELECT count(*) FROM events";
            client.execute(count, "start_time: %d, end_time: %d".formatted(START, START + 240))
                    .failsWith("TOO_LARGE", "HD_MCP_SPILL", "67 seconds or less");
            // The records are all in the first four minutes of the 4,400 seconds up to now.
            client.execute(count, "").failsWith("TOO_LARGE", "4227 seconds or less");
            assertThat(proxy.selects()).isEmpty();

            String minute = "start_time: %d, end_time: %d".formatted(START, START + 60);
            String first = client.execute(count, minute).fetchId();
            String second = client.execute(count, minute).fetchId();
            client.followUp(count, first).failsWith("NO_FETCH", "evicted");
            client.followUp(count, second).hasRows("[[1000000]]");

            // The listed record counts are only estimates, and here they are far too low.
            proxy.intercept = request -> request.path().endsWith("batches")
                    ? ScriptedProxy.Reply.ok(proxy.batches.keySet().stream()
                            .map(start -> "{id: '%s', start_time: %d, records: 1}"
                                    .formatted(ScriptedProxy.batchId(start), start))
                            .collect(joining(",", "{batches: [", "]}")))
                    : null;
            proxy.onSelect = select -> {
                select.later(() -> select.deliverAll(1));
                return select.streams(1);
            };
            client.execute(count).failsWith("TOO_LARGE");
            // The window turns out too large to fetch whole, so the service fetches it again with the query's filter,
            // which this Proxy ignores.
            client.execute(count + " WHERE n = 7").failsWith("TOO_LARGE", "records that pass the filter");
            assertThat(proxy.selects().get(proxy.selects().size() - 1).get("sub_queries"))
                    .hasSize(1);
            await().untilAsserted(() -> assertThat(PrivateFiles.list(service.spillFolder(), "*.parquet"))
                    .isEmpty());
        }
    }

    @Test
    void aProxyThatNeverAnswersIsDisconnectedAndHoldsNoPermit() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                RunningService service = RunningService.withConnectorList(
                        "proxies: {prod: {url: 'http://127.0.0.1:" + silent.getLocalPort() + "'}}");
                Socket startUpProbe = silent.accept()) {
            McpClient session = service.session();
            silent.setSoTimeout(10_000);
            for (int i = 0; i < 20; i++) {
                String id = session.callAsync("submit_hd_query", COUNT, "last_seconds: 1")
                        .get()
                        .queryId();
                try (Socket request = silent.accept()) {
                    request.setSoTimeout(10_000);
                    assertThat(request.getInputStream().read()).isEqualTo('G');
                    session.call("cancel_hd_query", id).has("state: 'cancelled'");
                    assertThat(new String(request.getInputStream().readAllBytes(), UTF_8))
                            .contains("/v1/hd/schema");
                }
            }
        }
    }

    @Test
    void backgroundQueriesDoNotShutTheirOwnCallerOut() throws Exception {
        try (RunningService service = RunningService.withFlows()) {
            McpClient session = service.session();
            for (int i = 0; i < 2 * Runtime.getRuntime().availableProcessors(); i++) {
                String id =
                        session.callAsync("submit_hd_query", ENDLESS, "").get().queryId();
                await().untilAsserted(() -> session.call("hd_query_status", id).has("state: 'evaluating'"));
            }
            session.execute(COUNT).hasRows("[[108]]");
        }
    }
}
