package io.hdmcp.auth;

import static io.hdmcp.testing.TestJson.json;
import static io.hdmcp.testing.TestJson.strictJson;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.LogLines;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.SseClient;
import io.hdmcp.testing.TokenIssuer;
import io.hdmcp.testing.ToolResult;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Tries each kind of caller at each endpoint in each mode, against a Proxy with a policy of its own. */
@ParameterizedClass
@EnumSource
class AccessMatrixTest {
    private static final String COUNT = "SELECT count(*) FROM events";
    private static final String STREAMED =
            json("{start_time: 0, sql_query: '" + COUNT + "'}").toString();
    private static final String META =
            "{'io.modelcontextprotocol/protocolVersion': '2026-07-28', 'io.modelcontextprotocol/clientCapabilities': {}}";

    enum Mode {
        NONE,
        FRONT_DOOR,
        JWT,
        FORWARD
    }

    enum Endpoint {
        SESSIONLESS,
        SESSION,
        STATELESS,
        SSE,
        CATALOG,
        STREAM,
        EXPLORE_PAGE,
        EXPLORE_MCP,
        EXPLORE_STREAM,
        TASK,
        DOWNLOAD,
        STREAM_DOWNLOAD,
        EXPLORE_DOWNLOAD
    }

    private final Mode mode;

    @AutoClose
    private final LogLines log = new LogLines();

    @AutoClose
    private final TokenIssuer issuer = new TokenIssuer();

    @AutoClose
    private final ScriptedProxy proxy = new ScriptedProxy().withEvents(60);

    @AutoClose
    private final RunningService service;

    private final URI explore;

    AccessMatrixTest(Mode mode) throws Exception {
        this.mode = mode;
        proxy.intercept = request -> {
            String key = request.header().apply("Authorization");
            if (key != null && !key.matches("Bearer secret-(alice|bob)")) {
                return ScriptedProxy.Reply.error(401, key + " is unknown");
            }
            return "mallory".equals(request.header().apply("X-Forwarded-User"))
                    ? ScriptedProxy.Reply.error(403, "mallory is on leave")
                    : null;
        };
        service = RunningService.withProxy(
                proxy,
                switch (mode) {
                    case NONE -> new String[0];
                    case FRONT_DOOR ->
                        new String[] {
                            "HD_MCP_AUTH=front-door", "HD_MCP_TRUSTED_PROXIES=127.0.0.1", "HD_MCP_SQL_ROLES=developer"
                        };
                    case JWT -> issuer.settings();
                    case FORWARD -> new String[] {"HD_MCP_AUTH=forward", "HD_MCP_PROXY=prod"};
                });
        explore = service.openExplore();
        await().until(() -> log.lines.toString().contains("has datasets"));
        proxy.requests.clear();
    }

    @AfterEach
    void noSecretWasLogged() {
        assertThat(log.lines.toString()).doesNotContain("secret-", "eyJ", "Exception");
    }

    private McpClient as(String user, String role) throws Exception {
        return switch (mode) {
            case NONE -> service.client();
            case FRONT_DOOR -> service.client().with("X-Forwarded-User", user, "X-Forwarded-Groups", role);
            case JWT -> bearer(issuer.token("sub: '" + user + "', roles: ['" + role + "']"));
            case FORWARD -> bearer("secret-" + user);
        };
    }

    private McpClient bearer(String token) {
        return service.client().with("Authorization", "Bearer " + token);
    }

    /** Returns clients that must be rejected, each keyed by a text that its refusal must contain. */
    private Map<String, McpClient> impostors() throws Exception {
        McpClient nobody = service.client();
        McpClient forger = nobody.with("X-Forwarded-User", "alice", "X-Forwarded-Groups", "developer");
        return switch (mode) {
            case NONE -> Map.of("front-door", forger);
            case FRONT_DOOR ->
                Map.of(
                        "one user",
                        nobody,
                        "name exactly one",
                        nobody.with("X-Forwarded-User", "alice", "X-Forwarded-User", "bob"),
                        "Sign in",
                        bearer("secret-alice"));
            case FORWARD ->
                Map.of(
                        "no credential",
                        nobody,
                        "Send the header",
                        forger,
                        "revoked",
                        bearer("secret-eve"),
                        "Basic",
                        nobody.with("Authorization", "Basic secret-alice"));
            case JWT ->
                Map.ofEntries(
                        Map.entry("no credential", nobody),
                        Map.entry("Send the header", forger),
                        Map.entry("API keys", bearer("secret-alice")),
                        Map.entry("well-formed", bearer("a.b.c")),
                        Map.entry("signature", bearer(issuer.token("unlisted", "kid: 'one'", ""))),
                        Map.entry("such as none", bearer(issuer.token("one", "alg: 'none'", ""))),
                        Map.entry("HS256", bearer(issuer.token("one", "alg: 'HS256'", ""))),
                        Map.entry(
                                "expired",
                                bearer(issuer.token("exp: " + (Instant.now().getEpochSecond() - 1)))),
                        Map.entry("no expiry", bearer(issuer.token("exp: null"))),
                        Map.entry("not valid yet", bearer(issuer.token("nbf: 99999999999"))),
                        Map.entry("an audience other than", bearer(issuer.token("aud: ['other']"))),
                        Map.entry("HD_MCP_JWT_AUDIENCE", bearer(issuer.token("aud: null"))),
                        Map.entry("an issuer other than", bearer(issuer.token("iss: 'https://other.test'"))),
                        Map.entry("no subject", bearer(issuer.token("sub: null"))),
                        Map.entry("refresh", bearer(issuer.token("typ: 'Refresh'"))),
                        Map.entry(
                                "control characters",
                                bearer(issuer.token("sub: 'alice\\r\\nX-Forwarded-Groups: admin'"))));
        };
    }

    /** Sends the first request that a client of the endpoint would make. */
    private HttpResponse<String> firstRequest(Endpoint endpoint, McpClient caller) throws Exception {
        return switch (endpoint) {
            case SESSIONLESS -> caller.post(McpClient.toolCall(1, "execute_hd_query", COUNT, ""));
            case SESSION ->
                caller.post(
                        json("{jsonrpc: '2.0', id: 0, method: 'initialize', params: {protocolVersion: '2025-11-25'}}")
                                .toString());
            case STATELESS -> stateless(caller, "execute_hd_query", COUNT, "");
            case SSE -> McpClient.send(caller.at("/sse").request());
            case CATALOG ->
                McpClient.send(caller.at(service.streamUrl() + "v1/catalog").request());
            case STREAM -> caller.at(service.streamUrl() + "v1/query").post(STREAMED);
            case EXPLORE_PAGE -> McpClient.send(caller.at(explore.toString()).request());
            case EXPLORE_MCP -> firstRequest(Endpoint.SESSIONLESS, caller.at(explore + "api/mcp"));
            case EXPLORE_STREAM -> caller.at(explore + "api/v1/query").post(STREAMED);
            case TASK ->
                caller.post(json("{jsonrpc: '2.0', id: 1, method: 'tasks/get', params: {taskId: 'a'}}")
                        .toString());
            case DOWNLOAD, STREAM_DOWNLOAD, EXPLORE_DOWNLOAD -> download(endpoint, caller, "a.csv");
        };
    }

    private HttpResponse<String> download(Endpoint endpoint, McpClient caller, String fileName) throws Exception {
        String base = switch (endpoint) {
            case STREAM_DOWNLOAD -> service.streamUrl() + "v1";
            case EXPLORE_DOWNLOAD -> explore + "api/v1";
            default -> service.mcpUrl().toString();
        };
        return caller.download(base + "/exports/" + fileName);
    }

    private static HttpResponse<String> stateless(McpClient caller, String tool, String sql, String arguments)
            throws Exception {
        JsonNode call = strictJson(McpClient.toolCall(1, tool, sql, arguments));
        call.withObjectProperty("params").set("_meta", json(META));
        return caller.post(
                call.toString(), "MCP-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", tool);
    }

    /** Calls a tool through the endpoint, and returns the whole response body. */
    private String call(Endpoint endpoint, McpClient caller, String tool, String sql, String arguments)
            throws Exception {
        String call = McpClient.toolCall(1, tool, sql, arguments);
        if (endpoint == Endpoint.SSE) {
            try (SseClient stream = new SseClient(caller)) {
                return stream.ask(call);
            }
        }
        return (endpoint == Endpoint.STATELESS
                        ? stateless(caller, tool, sql, arguments)
                        : (endpoint == Endpoint.SESSION ? caller.initialize("2025-11-25") : caller).post(call))
                .body();
    }

    private static Set<Endpoint> mcpEndpoints() {
        return EnumSet.range(Endpoint.SESSIONLESS, Endpoint.SSE);
    }

    @Test
    void anImpostorIsRejectedAtEveryEndpointBeforeAnyWork() throws Exception {
        for (Map.Entry<String, McpClient> impostor : impostors().entrySet()) {
            for (Endpoint endpoint : Endpoint.values()) {
                HttpResponse<String> response = firstRequest(endpoint, impostor.getValue());
                assertThat(response.statusCode() + " " + response.body())
                        .startsWith((mode == Mode.NONE ? 403 : 401) + " REFUSED: ")
                        .contains(impostor.getKey())
                        .doesNotContain("secret-", "eyJ");
                assertThat(response.headers().firstValue("WWW-Authenticate").isPresent())
                        .isEqualTo(mode == Mode.JWT || mode == Mode.FORWARD);
            }
        }
        assertThat(log.audit()).isEmpty();
        assertThat(proxy.requests)
                .as("only the Proxy can judge a key")
                .allMatch(request -> "Bearer secret-eve".equals(request.header().apply("Authorization"))
                        && request.path().endsWith("schema"));
        assertThat(McpClient.get(service.mcpUrl().resolve("/readyz")).statusCode())
                .isEqualTo(200);
    }

    @Test
    void onlyAnAllowedOriginMayReadFromABrowser() throws Exception {
        for (URI url : List.of(service.mcpUrl(), service.streamUrl().resolve("v1/query"), explore.resolve("api/mcp"))) {
            for (String origin : List.of("http://localhost:6274", "https://other.test", "null")) {
                HttpResponse<String> preflight = McpClient.send(HttpRequest.newBuilder(url)
                        .method("OPTIONS", HttpRequest.BodyPublishers.noBody())
                        .headers("Origin", origin, "Access-Control-Request-Method", "POST"));
                boolean isAllowed = origin.contains("localhost");
                assertThat(preflight.statusCode()).isEqualTo(isAllowed ? 204 : 403);
                assertThat(preflight.headers().allValues("Access-Control-Allow-Origin"))
                        .isEqualTo(isAllowed ? List.of(origin) : List.of());
                assertThat(preflight.headers().map().toString()).doesNotContainIgnoringCase("forwarded", "credentials");
            }
        }
        // A page has to read the challenge in order to sign in.
        assertThat(service.client()
                        .post("{}", "Origin", "http://localhost:6274")
                        .headers()
                        .allValues("Access-Control-Expose-Headers"))
                .singleElement()
                .asString()
                .contains("WWW-Authenticate", "Mcp-Session-Id");
    }

    @Test
    void aValidCallerIsServedAndTheProxyIsToldTheirIdentity() throws Exception {
        for (Endpoint endpoint : mcpEndpoints()) {
            ToolResult.of(call(endpoint, as("alice", "developer"), "execute_hd_query", COUNT, ""))
                    .hasRows("[[60]]");
        }
        assertThat(firstRequest(Endpoint.CATALOG, as("alice", "developer")).body())
                .contains("events");
        assertThat(firstRequest(Endpoint.EXPLORE_PAGE, as("alice", "developer")).body())
                .contains("<title>Data Explore");
        for (Endpoint endpoint : List.of(Endpoint.STREAM, Endpoint.EXPLORE_MCP, Endpoint.EXPLORE_STREAM)) {
            assertThat(firstRequest(endpoint, as("alice", "developer")).body()).contains("[[60]]");
        }
        String forwardedIdentity = switch (mode) {
            case NONE -> "null null null";
            case FORWARD -> "null null Bearer secret-alice";
            default -> "alice developer null";
        };
        assertThat(proxy.requests.stream()
                        .map(request -> Stream.of("X-Forwarded-User", "X-Forwarded-Groups", "Authorization")
                                .map(request.header())
                                .collect(joining(" "))))
                .containsOnly(forwardedIdentity);
        assertThat(log.audit())
                .hasSize(7)
                .allSatisfy(line -> assertThat(Stream.of("user", "proxy", "end_time", "sql", "outcome")
                                .map(key -> line.get(key).asText()))
                        .containsExactly(
                                forwardedIdentity.split(" ", 2)[0], "prod", "" + RunningService.NOW, COUNT, "OK"));
    }

    @Test
    void aCallerCannotReachAnotherCallersFetchesQueriesOrSessions() throws Exception {
        McpClient alice = as("alice", "developer").initialize("2025-11-25");
        ToolResult fetched = alice.execute(COUNT);
        McpClient bob = as("bob", "developer");
        for (Endpoint endpoint : mcpEndpoints()) {
            ToolResult.of(call(endpoint, as("alice", "developer"), "execute_raw_sql_query", COUNT, fetched.fetchId()))
                    .hasRows("[[60]]");
            assertThat(call(endpoint, bob, "hd_query_log", null, ""))
                    .doesNotContain(fetched.value().get("query_id").asText());
        }
        if (mode == Mode.NONE) {
            // Without authentication, all callers share one identity.
            return;
        }
        for (Endpoint endpoint : mcpEndpoints()) {
            ToolResult.of(call(endpoint, bob, "execute_raw_sql_query", COUNT, fetched.fetchId()))
                    .failsWith("NO_FETCH");
            for (String tool : List.of("hd_query_status", "cancel_hd_query", "hd_query_log")) {
                ToolResult.of(call(endpoint, bob, tool, null, fetched.queryId()))
                        .failsWith("NO_FETCH");
            }
        }
        for (String url : List.of(service.streamUrl() + "v1/query", explore + "api/v1/query")) {
            assertThat(bob.at(url)
                            .post(json("{sql_query: 'SELECT 1', " + fetched.fetchId() + "}")
                                    .toString())
                            .body())
                    .contains("NO_FETCH");
            try (SseClient hers =
                    SseClient.answering(as("alice", "developer").at(url), "{\"sql_query\": \"FROM events\"}")) {
                hers.expect("accepted");
                String answerUrl =
                        url + "/" + hers.expect("full_scan").get("query_id").asText() + "/answer";
                assertThat(bob.at(answerUrl).post("{\"proceed\": true}").statusCode())
                        .isEqualTo(404);
                assertThat(as("alice", "developer")
                                .at(answerUrl)
                                .post("{\"proceed\": true}")
                                .statusCode())
                        .isEqualTo(200);
            }
        }
        McpClient inHerSession = new McpClient(alice.url(), alice.sessionId(), bob.headers());
        assertThat(firstRequest(Endpoint.SESSIONLESS, inHerSession).statusCode())
                .isEqualTo(404);
        assertThat(McpClient.send(inHerSession.request().DELETE()).statusCode()).isEqualTo(404);
        try (SseClient hers = new SseClient(as("alice", "developer"))) {
            assertThat(firstRequest(
                                    Endpoint.SESSIONLESS,
                                    new McpClient(hers.endpoint().url(), null, bob.headers()))
                            .statusCode())
                    .isEqualTo(404);
        }
    }

    @Test
    void anExportAndATaskAreForTheirOwnerAlone() throws Exception {
        McpClient alice = as("alice", "developer");
        McpClient bob = as("bob", "developer");
        boolean areOneIdentity = mode == Mode.NONE;
        String url = alice.callAsync("export_hd_query", COUNT, "start_time: 0")
                .get()
                .value()
                .get("url")
                .asText();
        String fileName = url.substring(url.lastIndexOf('/') + 1);
        assertThat(alice.download(url).body()).isEqualTo("count_star()\n60\n");
        for (Endpoint endpoint : EnumSet.range(Endpoint.DOWNLOAD, Endpoint.EXPLORE_DOWNLOAD)) {
            assertThat(download(endpoint, alice, fileName).body()).endsWith("\n60\n");
            assertThat(download(endpoint, bob, fileName).statusCode()).isEqualTo(areOneIdentity ? 200 : 404);
        }

        String task = "taskId: "
                + alice.callAsync("submit_hd_query", COUNT, "start_time: 0")
                        .get()
                        .value()
                        .get("query_id");
        assertThat(alice.askWithTasks("tasks/get", task).get().has("result")).isTrue();
        for (String method : List.of("tasks/get", "tasks/update", "tasks/cancel")) {
            assertThat(bob.askWithTasks(method, task).get().at("/error/code").asInt())
                    .isEqualTo(areOneIdentity ? 0 : -32602);
        }
    }

    @Test
    void aLowerRoleHasNoSqlAndTheProxysRefusalComesWithItsReason() throws Exception {
        boolean hasRoles = mode == Mode.FRONT_DOOR || mode == Mode.JWT;
        String fetchId = as("alice", "developer").execute(COUNT).fetchId();
        assertThat(as("alice", "viewer").toolNames().contains("execute_hd_query"))
                .isEqualTo(!hasRoles);
        for (Endpoint endpoint : List.of(Endpoint.STREAM, Endpoint.EXPLORE_STREAM)) {
            assertThat(firstRequest(endpoint, as("alice", "viewer")).body())
                    .contains(hasRoles ? "HD_MCP_SQL_ROLES" : "[[60]]");
        }
        assertThat(as("alice", "viewer")
                        .at(service.streamUrl() + "v1/query")
                        .post(STREAMED.replace("{", "{\"format\":\"csv\","))
                        .body())
                .contains(hasRoles ? "HD_MCP_SQL_ROLES" : "/v1/exports/");
        for (Endpoint endpoint : hasRoles ? mcpEndpoints() : Set.<Endpoint>of()) {
            for (String tool : List.of(
                    "execute_hd_query",
                    "execute_raw_sql_query",
                    "chart_hd_query",
                    "export_hd_query",
                    "explain_hd_query",
                    "submit_hd_query",
                    "define_query")) {
                assertThat(strictJson(call(endpoint, as("alice", "viewer"), tool, COUNT, ""))
                                .at("/error/code")
                                .asInt())
                        .isEqualTo(-32602);
            }
            ToolResult.of(call(endpoint, as("mallory", "developer"), "execute_hd_query", COUNT, ""))
                    .failsWith("REFUSED", "mallory is on leave");
            ToolResult.of(call(endpoint, as("mallory", "developer"), "execute_raw_sql_query", COUNT, fetchId))
                    .failsWith("NO_FETCH");
        }
    }
}
