package io.hdmcp.server.stream;

import static io.hdmcp.testing.TestJson.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.config.Settings;
import io.hdmcp.runtime.Timers;
import io.hdmcp.server.explore.ApiForwarder;
import io.hdmcp.server.explore.ExploreServer;
import io.hdmcp.testing.DeployedCoordinator;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.NativeVertx;
import io.hdmcp.testing.Routers;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.SseClient;
import io.vertx.core.Vertx;
import io.vertx.junit5.ProvidedBy;
import io.vertx.junit5.VertxExtension;
import java.net.URI;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The stream router in front of a coordinator, directly and through Data Explore's server. */
@ExtendWith(VertxExtension.class)
@ParameterizedClass
@ValueSource(booleans = {false, true})
class StreamTest {
    private static final String COUNT = "SELECT count(*) AS n FROM events";
    private static final String WINDOW = "start_time: " + RunningService.START;

    @AutoClose
    private final ScriptedProxy proxy = new ScriptedProxy().withEvents(120);

    private final boolean throughExplore;
    private DeployedCoordinator coordinator;
    private McpClient client;
    private String routerDeployment;
    private String queryId;

    StreamTest(boolean throughExplore) throws Exception {
        this.throughExplore = throughExplore;
    }

    @BeforeEach
    void deploy(@ProvidedBy(NativeVertx.class) Vertx vertx, @TempDir Path folder) throws Exception {
        Settings settings = RunningService.settings(
                folder, "HD_MCP_MAX_QUERIES=1", "HD_MCP_QUERY_TIMEOUT=1ms", "HD_MCP_SPILL=60MB");
        coordinator = new DeployedCoordinator(vertx, Timers.of(vertx), settings, URI.create(proxy.url()));
        StreamRouter router = Routers.stream(vertx, settings, coordinator.client);
        routerDeployment = vertx.deployVerticle(router).await();
        URI url = settings.http().url(router.port());
        client = new McpClient(url.resolve("/v1/query"), null);
        if (throughExplore) {
            ApiForwarder forwarder = new ApiForwarder(
                    vertx,
                    new Settings.Explore(0, url, url, false, null),
                    settings.access().auth(),
                    true);
            ExploreServer explore = new ExploreServer(Routers.endpoint(vertx, settings), forwarder);
            vertx.deployVerticle(explore).await();
            client = client.at(settings.http().url(explore.port()) + "/api/v1/query");
        }
    }

    @AfterEach
    void undeploy(Vertx vertx) throws Exception {
        vertx.undeploy(routerDeployment).await();
        coordinator.close();
    }

    private SseClient open(String sql, String arguments) throws Exception {
        SseClient stream = SseClient.answering(
                client,
                ((ObjectNode) json("{" + arguments + "}")).put("sql_query", sql).toString());
        queryId = stream.expect("accepted").get("query_id").asText();
        return stream;
    }

    private int answer(String body) throws Exception {
        return client.at("query/" + queryId + "/answer")
                .post(json(body).toString())
                .statusCode();
    }

    private String error(String sql, String arguments) throws Exception {
        try (SseClient stream = open(sql, arguments)) {
            JsonNode error = stream.expect("error");
            return error.get("code").asText() + ": " + error.get("message").asText();
        }
    }

    private boolean isIdle() throws Exception {
        return client.post("{\"sql_query\": \"SELECT 1\"}").body().contains("event: done");
    }

    @Test
    void aFetchAndItsFollowUp() throws Exception {
        JsonNode done;
        try (SseClient stream = open(COUNT, WINDOW)) {
            await().until(() -> stream.expect("progress")
                    .equals(json("{phase: 'fetching', records: 120, estimated_records: 120}")));
            assertThat(stream.expect("columns")).isEqualTo(json("{columns: [{name: 'n', type: 'BIGINT'}]}"));
            assertThat(stream.expect("rows")).isEqualTo(json("{rows: [[120]]}"));
            done = stream.expect("done");
        }
        assertThat(done.get("query_id").asText()).isEqualTo(queryId);
        assertThat(done.has("rows")
                        || done.has("columns")
                        || done.get("truncated").asBoolean())
                .isFalse();
        String fetchId = "fetch_id: " + done.get("fetch_id");
        try (SseClient stream = open("SELECT n FROM events ORDER BY n", fetchId + ", max_rows: 2")) {
            stream.expect("columns");
            assertThat(stream.expect("rows")).isEqualTo(json("{rows: [[1], [2]]}"));
            assertThat(stream.expect("done").toString())
                    .contains("\"row_count\":2,\"total_rows\":120,\"truncated\":true");
        }
        assertThat(proxy.selects()).hasSize(1);
        assertThat(error(COUNT, fetchId + ", last_seconds: 5"))
                .startsWith("INVALID_ARGUMENT")
                .contains("last_seconds");
    }

    @Test
    void nothingIsSelectedBeforeConsent() throws Exception {
        try (SseClient stream = open(COUNT, "")) {
            assertThat(stream.expect("full_scan"))
                    .isEqualTo(json("{query_id: '" + queryId + "', batches: 2, records: 120, bytes: 960}"));
            assertThat(answer("{}")).isEqualTo(400);
            assertThat(answer("{proceed: false}")).isEqualTo(200);
            assertThat(stream.expect("error").get("code").asText()).isEqualTo("CANCELLED");
            assertThat(answer("{proceed: true}")).isEqualTo(404);
        }
        try (SseClient stream = open(COUNT, "")) {
            stream.expect("full_scan");
            assertThat(isIdle()).as("a question holds no place").isTrue();
            assertThat(proxy.selects()).isEmpty();
            answer("{proceed: true}");
            stream.expect("columns");
            stream.expect("rows");
            assertThat(stream.expect("done").get("full_scan").asBoolean()).isTrue();
        }
    }

    @Test
    void aMillionRowsWaitForTheirReaderAndHoldNoWorker() throws Exception {
        try (SseClient stream = open("SELECT range, 'é' || range FROM range(1000000) ORDER BY 1", "")) {
            stream.expect("columns");
            assertThat(isIdle()).isTrue();
            long next = 0;
            while (next < 1_000_000) {
                for (JsonNode row : stream.expect("rows").get("rows")) {
                    if (row.get(0).asLong() != next || !row.get(1).asText().equals("é" + next++)) {
                        throw new AssertionError(row + " at " + next);
                    }
                }
            }
            assertThat(stream.expect("done").get("row_count").asLong()).isEqualTo(1_000_000);
        }
    }

    @Test
    void closingCancelsAndFreesTheSpool() throws Exception {
        try (SseClient stream = open("SELECT sum(hash(range)) FROM range(1000000000000)", "")) {
            await().until(() -> stream.expect("progress").get("phase").asText().equals("evaluating"));
            assertThat(isIdle()).isFalse();
        }
        await().until(this::isIdle);
        for (int i = 0; i < 2; i++) {
            await().ignoreExceptions().untilAsserted(() -> {
                try (SseClient stream = open("SELECT repeat('x', 1000) FROM range(45000)", "")) {
                    stream.expect("columns");
                }
            });
        }
    }

    @Test
    void anUnreadResultGivesWayToAnother() throws Exception {
        try (SseClient unread = open("SELECT repeat('x', 1000) FROM range(55000)", "")) {
            unread.expect("columns");
            try (SseClient other = open("SELECT repeat('y', 1000) FROM range(25000)", "")) {
                other.expect("columns");
                for (long rows = 0; rows < 25_000; ) {
                    rows += other.expect("rows").get("rows").size();
                }
                other.expect("done");
            }
            assertThatThrownBy(() -> {
                        while (true) {
                            unread.expect("rows");
                        }
                    })
                    .as("it is cut off, and never looks complete")
                    .satisfies(cut -> assertThat(cut.toString()).doesNotContain("done"));
        }
    }

    @Test
    void aFailureSendsNoRows() throws Exception {
        assertThat(error("SELECT (CASE WHEN range < 300000 THEN '1' ELSE 'x' END)::INT FROM range(400000)", ""))
                .startsWith("INVALID_SQL");
        assertThat(error("SELECT repeat('x', 1000) FROM range(100000)", ""))
                .startsWith("TOO_LARGE")
                .contains("HD_MCP_SPILL");
        assertThat(error("SELECT list(range) FROM range(400000)", ""))
                .startsWith("TOO_LARGE")
                .contains("1 MiB");
        assertThat(client.post("{").statusCode()).isEqualTo(400);
        assertThat(client.post("{}", "Content-Type", "text/plain").body()).contains("Content-Type: application/json");
        assertThat(client.post("{}", "Origin", "https://evil.test").statusCode())
                .isEqualTo(403);
    }
}
