package io.hdmcp.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.hdmcp.auth.Caller;
import io.hdmcp.cli.RunningService;
import io.hdmcp.engine.result.RowBatch;
import io.hdmcp.engine.result.RowLimits;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.localhd.LocalHdInstance;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.ErrorCode;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.request.Requests;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.segment.PrivateFiles;
import io.hdmcp.testing.DeployedCoordinator;
import io.hdmcp.testing.EngineProcesses;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.NativeVertx;
import io.hdmcp.testing.ScriptedProxy;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.junit5.ProvidedBy;
import io.vertx.junit5.VertxExtension;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tests the coordinator's deadlines and limits, with no router in front. The work must really stop, and the next query
 * must run.
 */
@ExtendWith(VertxExtension.class)
class CoordinatorTest {
    private static final String COUNT = "SELECT count(*) FROM flows";
    private static final String ENDLESS =
            "SELECT sum(hash(a.range + b.range)) FROM flows, range(10000000) a, range(10000000) b";
    /** A query whose first rows arrive at once, so that it is stopped while its result is being read. */
    private static final String ENDLESS_STREAM =
            "FROM range(1000000000000000) WHERE range < 3000000 OR hash(range) = 1";

    private final ManualTimers timers = new ManualTimers();

    @TempDir
    private Path folder;

    private Vertx vertx;
    private URI flows;
    private DeployedCoordinator deployed;
    /** The most recent batch of rows that any query has returned. */
    private volatile String latestRows;

    @BeforeEach
    void serveFlows(@ProvidedBy(NativeVertx.class) Vertx vertx) throws Exception {
        this.vertx = vertx;
        LocalHdInstance instance =
                new LocalHdInstance(List.of(RunningService.load("flows", RunningService.flowsFile())), 0, null);
        vertx.deployVerticle(instance).await();
        flows = instance.url();
    }

    @AfterEach
    void undeploy() throws Exception {
        deployed.close();
    }

    private void deploy(URI proxy, String... settings) throws Exception {
        deployed = new DeployedCoordinator(vertx, timers, RunningService.settings(folder, settings), proxy);
    }

    private RowSink keepLatestRows() {
        latestRows = null;
        return new RowSink() {
            @Override
            public RowLimits output() {
                return new RowLimits(RowLimits.NONE, RowLimits.NONE, RowLimits.NONE);
            }

            @Override
            public void accept(RowBatch batch) {
                latestRows = new String(batch.json(), UTF_8);
            }

            @Override
            public void clear() {}
        };
    }

    private Future<QueryResult> execute(String sql) {
        Arguments window = new Arguments(Json.object().put("start_time", RunningService.START), List.of("start_time"));
        Requests.Execute request = Requests.Execute.from(
                Caller.ANONYMOUS,
                null,
                new CallerSql(sql, null, Map.of()),
                window,
                Requests.FullScanConsent.CANNOT_ASK,
                keepLatestRows());
        return deployed.client.execute(request, new Cancellation(), CoordinatorClient.NO_PROGRESS_LISTENER);
    }

    private Future<QueryResult> followUp(String sql, String fetchId) {
        Requests.FollowUp request = new Requests.FollowUp(
                Caller.ANONYMOUS, null, fetchId, false, new CallerSql(sql, null, Map.of()), keepLatestRows());
        return deployed.client.execute(request, new Cancellation(), CoordinatorClient.NO_PROGRESS_LISTENER);
    }

    private void assertCountsAllFlows(Future<QueryResult> answer) {
        assertThat(answer.await().summary().totalRows()).isEqualTo(1);
        assertThat(latestRows).isEqualTo("[108]");
    }

    private static void assertFails(Future<QueryResult> answer, ErrorCode code, String... fragments) {
        assertThatThrownBy(answer::await)
                .isInstanceOfSatisfying(
                        Failure.class, failure -> assertThat(failure.code()).isEqualTo(code))
                .hasMessageContainingAll(fragments);
    }

    @ParameterizedTest
    @ValueSource(strings = {ENDLESS, ENDLESS_STREAM})
    void theDeadlineStopsTheEngineAndTheFetchSurvives(String sql) throws Exception {
        deploy(flows, "HD_MCP_QUERY_TIMEOUT=3s", "HD_MCP_MAX_QUERIES=1");
        String fetchId = execute(COUNT).await().fetchId();
        Future<QueryResult> endless = followUp(sql, fetchId);
        await().until(() -> sql.equals(ENDLESS_STREAM) ? latestRows != null : EngineProcesses.isEvaluating());

        timers.advance(Duration.ofSeconds(3));

        assertFails(endless, ErrorCode.TIMEOUT, "3s (HD_MCP_QUERY_TIMEOUT)", "evaluating");
        // The coordinator admits one query at a time, so this succeeds only once the endless query has stopped.
        await().ignoreExceptionsInstanceOf(Failure.class)
                .untilAsserted(() -> execute("SELECT 1").await());
        assertCountsAllFlows(followUp(COUNT, fetchId));
    }

    @Test
    void theDeadlineStopsATransfer() throws Exception {
        CompletableFuture<Socket> node = new CompletableFuture<>();
        try (ScriptedProxy proxy = new ScriptedProxy().withEvents(60)) {
            proxy.onSelect = select -> {
                node.complete(select.send(List.of(select.frames(0).heartbeat())));
                return select.streams(1);
            };
            deploy(URI.create(proxy.url()), "HD_MCP_QUERY_TIMEOUT=3s");
            Future<QueryResult> fetch = execute("FROM events");
            Socket stream = node.get();

            timers.advance(Duration.ofSeconds(3));

            assertFails(fetch, ErrorCode.TIMEOUT, "fetching records");
            assertThat(stream.getInputStream().read()).isEqualTo(-1);
        }
    }

    @Test
    void aQueryLargerThanMemoryAndSpillIsAnError() throws Exception {
        deploy(flows, "HD_MCP_MEMORY=100MB", "HD_MCP_SPILL=20MB");
        assertFails(
                execute("SELECT hash(range), md5(range::TEXT) FROM range(100000000) ORDER BY 2"),
                ErrorCode.TOO_LARGE,
                "HD_MCP_SPILL");
        assertCountsAllFlows(execute(COUNT));
    }

    @Test
    void aSpillThatCannotBeWrittenNamesItsCause() throws Exception {
        deploy(flows, "HD_MCP_MEMORY=100MB");
        String fetchId = execute("SELECT 1").await().fetchId();
        // Permissions would not stop root, so a file takes the place of the folder.
        Path spill = PrivateFiles.list(folder.resolve("spill"), "*").get(0);
        PrivateFiles.delete(spill);
        Files.createFile(spill);

        assertFails(
                followUp("SELECT hash(range), md5(range::TEXT) FROM range(100000000) ORDER BY 2", fetchId),
                ErrorCode.TOO_LARGE,
                "could not spill to HD_MCP_SPILL_DIR (Not a directory)");
    }

    @Test
    void anUnusedFetchExpires() throws Exception {
        deploy(flows, "HD_MCP_FETCH_TTL=1ms");
        String fetchId = execute(COUNT).await().fetchId();
        await().untilAsserted(() -> {
            timers.advance(Duration.ofSeconds(1));
            assertFails(followUp(COUNT, fetchId), ErrorCode.NO_FETCH, "expired");
        });
    }
}
