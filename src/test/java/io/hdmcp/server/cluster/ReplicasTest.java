package io.hdmcp.server.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.auth.ReplicaAuthHeader;
import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.Ports;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.SseClient;
import io.hdmcp.testing.TokenIssuer;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests three replicas in front of one Proxy. Each request goes to a replica that does not hold the fetch or query that
 * the request names.
 */
class ReplicasTest {
    private static final String COUNT = "SELECT count(*) FROM events";
    private static final String ENDLESS = "SELECT sum(hash(range)) FROM range(1000000000000)";
    private static final String[] FRONT_DOOR = {"HD_MCP_AUTH=front-door", "HD_MCP_TRUSTED_PROXIES=127.0.0.1"};
    private static final String TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

    @TempDir
    private Path folder;

    @AutoClose
    private final ScriptedProxy proxy = new ScriptedProxy().withEvents(120);

    /** A server whose address is advertised as a replica's, and which records the requests that it receives. */
    @AutoClose
    private final ScriptedProxy listener = new ScriptedProxy();

    private final List<RunningService> replicas = new ArrayList<>();

    ReplicasTest() throws IOException {}

    @AfterEach
    void stopAll() throws IOException {
        for (RunningService replica : replicas) {
            replica.close();
        }
    }

    private RunningService start(String key, int port, String url, String... settings) throws Exception {
        Path keyFile = Files.writeString(Files.createTempFile(folder, "key", ""), key.repeat(32) + "\n");
        replicas.add(RunningService.withProxy(
                proxy,
                Stream.concat(
                                Stream.of(
                                        "MCP_LISTEN_PORT=" + port,
                                        "HD_MCP_CLUSTER_KEY_FILE=" + keyFile,
                                        "HD_MCP_REPLICA_URL=" + url,
                                        "HD_MCP_METRICS_PORT=0"),
                                Stream.of(settings))
                        .toArray(String[]::new)));
        return replicas.get(replicas.size() - 1);
    }

    private RunningService start(String... settings) throws Exception {
        int port = Ports.unused();
        return start("k", port, "http://127.0.0.1:" + port, settings);
    }

    private static McpClient on(RunningService replica, McpClient client) {
        return client.at(replica.mcpUrl().toString());
    }

    private static McpClient as(String user, RunningService replica) {
        return replica.client().with("X-Forwarded-User", user, "X-Forwarded-Groups", "netops");
    }

    private static McpClient streams(RunningService replica) {
        return replica.client().at(replica.streamUrl() + "v1/query");
    }

    @Test
    void aSessionAndAFetchAreFoundFromAnywhereAndOnlyByTheirOwner() throws Exception {
        RunningService a = start(FRONT_DOOR);
        RunningService b = start(FRONT_DOOR);
        RunningService c = start(FRONT_DOOR);
        McpClient session = as("zoe", a).initialize("2025-11-25");

        on(b, session)
                .with("X-Forwarded-User", "zoe", "X-Forwarded-Groups", "netops", "traceparent", TRACE)
                .execute(COUNT)
                .hasRows("[[120]]");
        assertThat(proxy.requests.get(proxy.requests.size() - 1).header())
                .satisfies(header -> assertThat(Stream.of(
                                        "X-Forwarded-User",
                                        "X-Forwarded-Groups",
                                        "traceparent",
                                        ReplicaAuthHeader.HEADER)
                                .map(header))
                        .containsExactly("zoe", "netops", TRACE, null));
        on(c, session).followUp("SELECT max(n) FROM events").hasRows("[[120]]");

        String onB = as("zoe", b).execute(COUNT).fetchId();
        on(c, session)
                .followUp("SELECT 9007199254740993, 0.1::DOUBLE, min(n) FROM events", onB)
                .hasRows("[['9007199254740993', 0.1, 1]]");
        as("mallory", c).followUp(COUNT, onB).failsWith("NO_FETCH");
        assertThat(as("mallory", c)
                        .post(
                                "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}",
                                "Mcp-Session-Id",
                                session.sessionId())
                        .statusCode())
                .isEqualTo(404);

        assertThat(McpClient.send(on(b, session).request().DELETE()).statusCode())
                .isEqualTo(200);
        assertThat(session.post("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}")
                        .statusCode())
                .isEqualTo(404);
    }

    @Test
    void chartsExportsAndTasksWorkThroughAnyReplica() throws Exception {
        RunningService a = start(FRONT_DOOR);
        RunningService b = start(FRONT_DOOR);
        String onA = as("zoe", a).execute(COUNT).fetchId();
        McpClient viaB = as("zoe", b);

        JsonNode chart = viaB.askWithTasks(
                        "tools/call", "name: 'chart_hd_query', arguments: {sql_query: 'FROM events', " + onA + "}")
                .get();
        assertThat(chart.at("/result/_meta/io.hdmcp~1rows")).hasSize(120);

        String url = viaB.callAsync("export_hd_query", "FROM events", onA)
                .get()
                .value()
                .get("url")
                .asText();
        assertThat(url).startsWith(b.mcpUrl() + "/exports/");
        assertThat(viaB.download(url).body()).hasLineCount(121);
        assertThat(viaB.download(url.replace(b.mcpUrl().toString(), b.streamUrl() + "v1"))
                        .body())
                .hasLineCount(121);
        assertThat(as("mallory", b).download(url).statusCode()).isEqualTo(404);
        assertThat(McpClient.send(viaB.at(url).request().header("Origin", "http://localhost"))
                        .headers()
                        .allValues("Access-Control-Allow-Origin"))
                .containsExactly("http://localhost");

        String task = "taskId: "
                + as("zoe", a)
                        .callAsync("submit_hd_query", COUNT, "start_time: 0")
                        .get()
                        .value()
                        .get("query_id");
        await().untilAsserted(() -> assertThat(viaB.askWithTasks("tasks/get", task)
                        .get()
                        .at("/result/result/structuredContent/rows")
                        .toString())
                .isEqualTo("[[120]]"));
        assertThat(as("mallory", b)
                        .askWithTasks("tasks/get", task)
                        .get()
                        .at("/error/code")
                        .asInt())
                .isEqualTo(-32602);

        a.close();
        assertThat(viaB.download(url).body()).startsWith("NO_FETCH");
        assertThat(viaB.askWithTasks("tasks/get", task).get().at("/error/code").asInt())
                .isEqualTo(-32602);
    }

    @Test
    void anSseMessageIsAnsweredDownItsStreamWhereverItIsPosted() throws Exception {
        RunningService a = start();
        RunningService b = start();
        String onB = b.client().execute(COUNT).fetchId();
        try (SseClient stream = new SseClient(a.mcpUrl())) {
            McpClient elsewhere = b.client().at("?" + stream.endpoint().url().getQuery());

            assertThat(elsewhere
                            .post(McpClient.toolCall(7, "execute_raw_sql_query", COUNT, onB))
                            .statusCode())
                    .isEqualTo(202);

            ToolResult.of(stream.next().toString()).hasRows("[[120]]");
        }
    }

    @Test
    void aQueryIsWatchedAndCancelledFromAnywhere() throws Exception {
        RunningService a = start();
        RunningService b = start();
        String id = a.client().callAsync("submit_hd_query", ENDLESS, "").get().queryId();
        await().untilAsserted(() -> b.client().call("hd_query_status", id).has("state: 'evaluating'"));
        b.client().call("cancel_hd_query", id).has("state: 'cancelled'");
        assertThat(b.client().call("hd_query_log", id).value().has("phases")).isTrue();

        McpClient session = b.session();
        CompletableFuture<HttpResponse<String>> call = session.postAsync(McpClient.toolCall(
                7, "execute_raw_sql_query", ENDLESS, a.client().execute(COUNT).fetchId()));
        await().until(() -> a.metrics().contains("hdmcp_queries_active 1.0"));
        on(a, session)
                .post("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":7}}");
        assertThat(call.get().body()).doesNotContain("result");
        await().until(() -> a.metrics().contains("hdmcp_queries_total{kind=\"follow_up\",outcome=\"CANCELLED\"} 1.0"));
    }

    @Test
    void aStreamsAnswerAndFollowUpGoToItsOwnerAndClosingStillCancels() throws Exception {
        RunningService a = start();
        RunningService b = start();
        String fetchId;
        try (SseClient stream = SseClient.answering(streams(a), "{\"sql_query\": \"" + COUNT + "\"}")) {
            stream.expect("accepted");
            String id = stream.expect("full_scan").get("query_id").asText();
            assertThat(b.client()
                            .at(b.openExplore() + "api/v1/query/" + id + "/answer")
                            .post("{\"proceed\": true}")
                            .statusCode())
                    .isEqualTo(200);
            stream.expect("columns");
            stream.expect("rows");
            fetchId = stream.expect("done").get("fetch_id").asText();
        }
        String followUp = "{\"fetch_id\": \"" + fetchId + "\", \"sql_query\": \"%s\"}";
        assertThat(streams(b).post(followUp.formatted(COUNT)).body()).contains("{\"rows\":[[120]]}", "event: done");
        try (SseClient stream = SseClient.answering(streams(b), followUp.formatted(ENDLESS))) {
            await().until(() -> a.metrics().contains("hdmcp_queries_active 1.0"));
        }
        await().until(() -> a.metrics().contains("hdmcp_queries_active 0.0"));

        a.close();
        assertThat(streams(b).post(followUp.formatted(COUNT)).body()).contains("event: error", "NO_FETCH");
    }

    @Test
    void whatADeadOwnerHadIsGoneAlsoWhenAnotherHasItsAddress() throws Exception {
        RunningService a = start();
        RunningService b = start();
        McpClient session = a.session();
        String fetchId = session.execute(COUNT).fetchId();
        a.close();
        for (int round = 0; round < 2; round++) {
            b.client().followUp(COUNT, fetchId).failsWith("NO_FETCH", "replica");
            assertThat(on(b, session)
                            .post("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}")
                            .statusCode())
                    .isEqualTo(404);
            if (round == 0) {
                start("k", a.mcpUrl().getPort(), "http://" + a.mcpUrl().getAuthority())
                        .client()
                        .followUp(COUNT, fetchId)
                        .failsWith("NO_FETCH");
            }
        }
    }

    @Test
    void anIdThatFailsItsSignatureIsNeverFollowed() throws Exception {
        String foreign = start("x", 0, listener.url())
                .client()
                .execute(COUNT)
                .value()
                .get("fetch_id")
                .asText();
        String genuine = start("k", 0, listener.url())
                .client()
                .execute(COUNT)
                .value()
                .get("fetch_id")
                .asText();
        McpClient client = start().client();
        List<String> ids = new ArrayList<>(List.of(foreign, genuine.substring(1), genuine + "AAAA"));
        // The last character is skipped, because changing its unused bits may leave the decoded id the same.
        for (int at = 0; at < genuine.length() - 1; at++) {
            ids.add(new StringBuilder(genuine)
                    .replace(at, at + 1, genuine.charAt(at) == 'A' ? "B" : "A")
                    .toString());
        }
        for (String id : ids) {
            client.followUp(COUNT, "fetch_id: '" + id + "'").failsWith("NO_FETCH");
        }
        assertThat(listener.requests).isEmpty();

        client.followUp(COUNT, "fetch_id: '" + genuine + "'");
        assertThat(listener.requests).hasSize(1);
    }

    @Test
    void aReplicaHeaderIsValidOnceForItsOwnRequestAndCarriesNoToken() throws Exception {
        try (TokenIssuer issuer = new TokenIssuer()) {
            RunningService owner = start("k", 0, listener.url(), issuer.settings());
            RunningService other = start(issuer.settings());
            String bearer = "Bearer " + issuer.token("sub: 'zoe', roles: ['developer']");
            McpClient session = owner.client()
                    .with("Authorization", bearer, "Cookie", "a=b")
                    .initialize("2025-11-25");
            for (int i = 0; i < 2; i++) {
                on(other, session).post(McpClient.toolCall(1, "execute_hd_query", COUNT, ""));
            }
            ScriptedProxy.Request forwarded = listener.requests.get(0);
            String header = forwarded.header().apply(ReplicaAuthHeader.HEADER);
            assertThat(Stream.of("Authorization", "Cookie").map(forwarded.header()))
                    .containsOnlyNulls();
            McpClient thief = new McpClient(owner.mcpUrl(), session.sessionId());
            String[] parts = header.split("\\.", 2);
            String forged = Base64.getUrlEncoder()
                    .withoutPadding()
                    .encodeToString(new String(Base64.getUrlDecoder().decode(parts[0]), UTF_8)
                            .replace("zoe", "eve")
                            .getBytes(UTF_8));

            assertThat(thief.post(forwarded.body(), ReplicaAuthHeader.HEADER, forged + "." + parts[1])
                            .statusCode())
                    .isEqualTo(403);
            assertThat(on(other, thief)
                            .post(forwarded.body(), ReplicaAuthHeader.HEADER, header)
                            .statusCode())
                    .isEqualTo(403);
            assertThat(owner.client()
                            .post(forwarded.body(), ReplicaAuthHeader.HEADER, header)
                            .statusCode())
                    .isEqualTo(403);
            assertThat(thief.at("/mcp/prod")
                            .post(forwarded.body(), ReplicaAuthHeader.HEADER, header)
                            .statusCode())
                    .isEqualTo(403);
            assertThat(thief.post(
                                    forwarded.body().replace("count", "max"),
                                    ReplicaAuthHeader.HEADER,
                                    listener.requests.get(1).header().apply(ReplicaAuthHeader.HEADER))
                            .body())
                    .contains("a different request body");
            assertThat(proxy.selects()).isEmpty();

            ToolResult.of(thief.post(forwarded.body(), ReplicaAuthHeader.HEADER, header)
                            .body())
                    .hasRows("[[120]]");
            assertThat(thief.post(forwarded.body(), ReplicaAuthHeader.HEADER, header)
                            .body())
                    .contains("has been used before");
        }
    }

    @Test
    void aForwardedKeyIsPassedOnSoThatTheProxyCanCheckIt() throws Exception {
        RunningService a = start("HD_MCP_AUTH=forward");
        RunningService b = start("HD_MCP_AUTH=forward");
        String fetchId = a.client()
                .at("/mcp/prod")
                .with("Authorization", "Bearer one")
                .execute(COUNT)
                .fetchId();
        proxy.requests.clear();

        b.client()
                .at("/mcp/prod")
                .with("Authorization", "Bearer one")
                .followUp(COUNT, fetchId)
                .hasRows("[[120]]");

        assertThat(proxy.requests)
                .hasSizeGreaterThan(1)
                .allSatisfy(request ->
                        assertThat(request.header().apply("Authorization")).isEqualTo("Bearer one"));
        b.client()
                .at("/mcp/prod")
                .with("Authorization", "Bearer two")
                .followUp(COUNT, fetchId)
                .failsWith("NO_FETCH");
    }
}
