package io.hdmcp.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.SseClient;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Tests that the service keeps answering when callers compete, clients misbehave or resources run out. */
class CallerIsolationTest {
    private static final String COUNT = "SELECT count(*) FROM flows";
    private static final String EVENTS = "SELECT count(*), sum(n) FROM events";
    private static final String ENDLESS =
            "SELECT sum(hash(a.range + b.range)) FROM range(10000000) a, range(10000000) b";

    @Test
    void oneCallerCannotKeepTheQueueOrTheWorkersFromAnother() throws Exception {
        try (RunningService service = RunningService.withFlows("HD_MCP_MAX_QUERIES=40")) {
            McpClient hog = service.session();
            List<CompletableFuture<ToolResult>> flood = IntStream.range(0, 41)
                    .mapToObj(i -> hog.callAsync("execute_hd_query", ENDLESS, "query_qos: 255"))
                    .toList();
            ((ToolResult) CompletableFuture.anyOf(flood.toArray(CompletableFuture<?>[]::new))
                            .get())
                    .failsWith("BUSY", "HD_MCP_MAX_QUERIES");
            service.session().execute(COUNT, "query_qos: 1").hasRows("[[108]]");
            McpClient.send(hog.request().DELETE());
            assertThat(flood.stream()
                            .map(call -> call.join().text().split(":", 2)[0])
                            .filter("BUSY"::equals))
                    .hasSize(2);
        }
    }

    @Test
    void fourSortsBeyondTheSpillFolderFailAndLeaveNothingInIt() throws Exception {
        try (RunningService service = RunningService.withFlows("HD_MCP_MEMORY=100MB", "HD_MCP_SPILL=20MB")) {
            IntStream.range(0, 4)
                    .mapToObj(i -> service.client()
                            .callAsync(
                                    "execute_hd_query",
                                    "SELECT hash(range), md5(range::TEXT) FROM range(100000000) ORDER BY 2",
                                    ""))
                    .toList()
                    .forEach(sort -> assertThat(sort.join().text()).startsWith("TOO_LARGE"));
            // A spill file whose first block exceeds the limit stays open and empty until the engine closes.
            await().ignoreExceptions().untilAsserted(() -> {
                try (Stream<Path> files = Files.walk(service.spillFolder())) {
                    assertThat(files)
                            .noneMatch(file -> Files.isRegularFile(file)
                                    && !file.toString().endsWith("_owner")
                                    && file.toFile().length() > 0);
                }
            });
            service.client().execute(COUNT).hasRows("[[108]]");
        }
    }

    @Test
    void aClientThatNeverReadsIsCutOffAndOthersAreServed() throws Exception {
        try (RunningService service = RunningService.withFlows();
                SseClient nonReader = new SseClient(service.mcpUrl())) {
            String list = "[" + "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"},".repeat(99)
                    + "{\"jsonrpc\":\"2.0\",\"method\":\"x\"}]";
            await().pollInterval(Duration.ofMillis(1))
                    .atMost(Duration.ofSeconds(30))
                    .until(() -> nonReader.post(list).statusCode() == 404);
            service.client().execute(COUNT).hasRows("[[108]]");
        }
    }

    /** Netty closes the connection once it has 128 unanswered requests. */
    @Test
    void aClientThatPipelinesAndNeverReadsIsCutOff() throws Exception {
        String body = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}";
        byte[] requests = ("POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "
                        + body.length() + "\r\n\r\n" + body)
                .repeat(1000)
                .getBytes(UTF_8);
        try (RunningService service = RunningService.withFlows();
                Socket nonReader = new Socket(
                        InetAddress.getLoopbackAddress(), service.mcpUrl().getPort())) {
            CompletableFuture<Void> writer = CompletableFuture.runAsync(() -> {
                try {
                    for (int i = 0; i < 200; i++) {
                        nonReader.getOutputStream().write(requests);
                    }
                } catch (IOException cutOff) {
                    throw new UncheckedIOException(cutOff);
                }
            });
            assertThatThrownBy(() -> writer.get(30, TimeUnit.SECONDS)).hasRootCauseInstanceOf(SocketException.class);
            service.client().execute(COUNT).hasRows("[[108]]");
        }
    }

    @Test
    void aSlowProxyTimesOutAndARestartedOneWorksWithItsNewSchema() throws Exception {
        ManualTimers timers = new ManualTimers();
        ScriptedProxy first = new ScriptedProxy().withEvents(120);
        try (first;
                RunningService service = RunningService.withProxy(first, timers, "HD_MCP_QUERY_TIMEOUT=5s")) {
            String held =
                    service.client().execute(EVENTS).hasRows("[[120, 7260]]").fetchId();
            first.onSelect = select -> {
                timers.advance(Duration.ofSeconds(5));
                return new CompletableFuture<ScriptedProxy.Reply>().get();
            };
            service.client().execute(EVENTS).failsWith("TIMEOUT", "fetching records");
            first.close();
            service.client().execute(EVENTS).failsWith("UPSTREAM");
            try (ScriptedProxy second =
                    new ScriptedProxy(URI.create(first.url()).getPort()).withEvents(300)) {
                second.datasets = ScriptedProxy.EVENTS.replace(
                        "'uint32', first_byte_position: 4, last_byte_position: 8",
                        "'uint8', first_byte_position: 4, last_byte_position: 5");
                service.client().execute(EVENTS).hasRows("[[300, " + (255 * 256 / 2 + 44 * 45 / 2) + "]]");
                service.client().followUp(EVENTS, held).hasRows("[[120, 7260]]");
            }
        }
    }
}
