package io.hdmcp.config;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.Ports;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests how a running service uses and reloads its Proxy list. */
class ConnectorListTest {
    private static final String COUNT = "SELECT count(*) FROM events";

    @AutoClose
    private final ScriptedProxy proxy = new ScriptedProxy().withEvents(60);

    ConnectorListTest() throws IOException {}

    private String listOf(String... names) {
        return Arrays.stream(names)
                .map(name -> name + ": {url: '" + proxy.url() + "'}")
                .collect(joining(", ", "proxies: {", "}"));
    }

    private static List<String> names(RunningService service) throws Exception {
        return service.client()
                .describe("")
                .value()
                .get("proxies")
                .valueStream()
                .map(each -> each.get("name").asText())
                .toList();
    }

    /** Replaces proxies.yaml by swapping a symbolic link, as the kubelet does for a mounted ConfigMap. */
    private static void swap(Path mount, String content) throws IOException {
        Path version = Files.createTempDirectory(mount, "..");
        Files.writeString(version.resolve("proxies.yaml"), content);
        Files.move(
                Files.createSymbolicLink(mount.resolve("..next"), version),
                mount.resolve("..data"),
                StandardCopyOption.ATOMIC_MOVE);
    }

    @Test
    void aNewListAppliesAndABadOneDoesNot(@TempDir Path mount) throws Exception {
        swap(mount, listOf("a", "b"));
        Path file = Files.createSymbolicLink(mount.resolve("proxies.yaml"), Path.of("..data/proxies.yaml"));
        try (RunningService service = RunningService.withConnectorList(null, "PROXY_CONFIG_PATH=" + file)) {
            McpClient client = service.client();
            String fromA = client.execute(COUNT, "proxy_name: 'a'").fetchId();
            String fromB = client.execute(COUNT, "proxy_name: 'b'").fetchId();
            swap(mount, listOf("a", "c"));
            await().until(() -> names(service).equals(List.of("a", "c")));
            client.followUp(COUNT, fromA).hasRows("[[60]]");
            client.followUp(COUNT, fromB).failsWith("NO_FETCH", "removed");
            for (Map.Entry<String, String> bad : Map.of("proxies: [", "not valid YAML", "", "the file is empty")
                    .entrySet()) {
                swap(mount, bad.getKey());
                await().until(() -> client.describe("").notes().contains(bad.getValue()));
                assertThat(names(service)).containsExactly("a", "c");
            }
            swap(mount, listOf("d"));
            await().until(() -> names(service).equals(List.of("d")));
            client.describe("").has("notes: []");
        }
    }

    @Test
    void aRunningFetchOutlastsAnEditOfItsEntry() throws Exception {
        try (RunningService service = RunningService.withConnectorList(listOf("a"))) {
            CountDownLatch isListing = new CountDownLatch(1);
            CompletableFuture<Void> edited = new CompletableFuture<>();
            proxy.intercept = request -> {
                if (request.path().endsWith("batches") && !request.query().containsKey("summary")) {
                    isListing.countDown();
                    edited.join();
                }
                return null;
            };
            CompletableFuture<ToolResult> running = service.client().callAsync("execute_hd_query", COUNT, "");
            isListing.await();

            Files.writeString(
                    service.connectorListFile(), listOf("a", "b").replaceFirst("'}", "', full_scan: refuse}"));
            await().until(() -> names(service).size() == 2);
            edited.complete(null);

            running.get().hasRows("[[60]]");
        }
    }

    @Test
    void withSeveralProxiesEachHasItsOwnLatestFetch() throws Exception {
        try (RunningService service = RunningService.withConnectorList(listOf("a", "b"))) {
            McpClient session = service.session();
            session.execute(COUNT).failsWith("INVALID_ARGUMENT", "proxy_name is missing", "a, b");
            String fromA = session.execute(COUNT, "proxy_name: 'a', end_time: " + (RunningService.START + 10))
                    .fetchId();
            session.execute(COUNT, "proxy_name: 'b'");
            session.followUp(COUNT, "proxy_name: 'a'").hasRows("[[10]]");
            session.followUp(COUNT, "proxy_name: 'b'").hasRows("[[60]]");
            session.followUp(COUNT).failsWith("INVALID_ARGUMENT", "proxy_name is missing");
            session.followUp(COUNT, fromA).hasRows("[[10]]");
            session.followUp(COUNT, fromA + ", proxy_name: 'b'").failsWith("NO_FETCH", "from Proxy 'a'");
        }
    }

    @Test
    void aProxyThatIsDownAffectsNoOtherAndRecovers() throws Exception {
        ManualTimers timers = new ManualTimers();
        int port = Ports.unused();
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                RunningService service = RunningService.withConnectorList(
                        "proxies: {up: {url: '%s'}, down: {url: 'http://127.0.0.1:%d'}, hung: {url: 'http://127.0.0.1:%d'}}"
                                .formatted(proxy.url(), port, silent.getLocalPort()),
                        timers)) {
            McpClient client = service.client();
            List<CompletableFuture<ToolResult>> stuck = IntStream.range(0, 20)
                    .mapToObj(i -> client.callAsync("execute_hd_query", COUNT, "proxy_name: 'hung'"))
                    .toList();
            CompletableFuture<ToolResult> described = client.callAsync("describe_hd", null, "");
            await().until(() ->
                    proxy.requests.stream().anyMatch(request -> request.query().containsKey("summary")));
            // Only the hung Proxy's timeout is left once the other two have answered.
            await().until(() -> timers.timersDueIn(Duration.ofSeconds(5)) == 1);
            timers.advance(Duration.ofSeconds(5));
            assertThat(described.get().value().findValuesAsText("state")).containsExactly("up", "down", "down");
            client.execute(COUNT, "proxy_name: 'up'").hasRows("[[60]]");
            client.execute(COUNT, "proxy_name: 'down'").failsWith("UPSTREAM", "Proxy 'down' cannot be reached");
            try (ScriptedProxy recovered = new ScriptedProxy(port).withEvents(5)) {
                client.execute(COUNT, "proxy_name: 'down'").hasRows("[[5]]");
            }
            assertThat(stuck).noneMatch(CompletableFuture::isDone);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"ask", "refuse"})
    void aFullScanCanBeForbidden(String policy) throws Exception {
        try (RunningService service = RunningService.withConnectorList(
                "proxies: {a: {url: '" + proxy.url() + "', full_scan: " + policy + "}}")) {
            service.client()
                    .execute(COUNT, "end_time: " + RunningService.NOW)
                    .failsWith("REFUSED", "full_scan in proxies.yaml", "last_seconds");
            assertThat(proxy.selects()).isEmpty();
            service.client().execute(COUNT).hasRows("[[60]]");
        }
    }

    @Test
    void theStartNeedsAGoodList() {
        assertThatThrownBy(() -> RunningService.withConnectorList(null))
                .hasMessageContaining("does not exist")
                .hasMessageContaining("--demo");
        assertThatThrownBy(() -> RunningService.withConnectorList("proxies: ["))
                .isInstanceOf(SetupException.class)
                .hasMessageContaining("line 1");
    }
}
