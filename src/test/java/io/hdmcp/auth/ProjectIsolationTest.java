package io.hdmcp.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.LogLines;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.SseClient;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests that projects served by one process stay apart: per-Proxy endpoints, forwarded keys and allow_groups. */
class ProjectIsolationTest {
    private static final String COUNT = "SELECT count(*) FROM events";

    @AutoClose
    private final ScriptedProxy apollo = new ScriptedProxy().withEvents(60);

    @AutoClose
    private final ScriptedProxy zephyr = new ScriptedProxy().withEvents(120);

    private final Set<String> keys = new CopyOnWriteArraySet<>(Set.of("Bearer a-key", "Bearer own-token"));

    @TempDir
    private Path folder;

    ProjectIsolationTest() throws IOException {}

    private RunningService start(String zephyrKeys, String... settings) throws Exception {
        return RunningService.withConnectorList(
                "proxies: {apollo: {url: '%s', token_file: '%s'}, zephyr: {url: '%s'%s}}"
                        .formatted(
                                apollo.url(),
                                Files.writeString(folder.resolve("token"), "own-token"),
                                zephyr.url(),
                                zephyrKeys),
                settings);
    }

    @Test
    void aKeyGoesToItsProxyAloneAndStopsWhenItIsRevoked() throws Exception {
        apollo.intercept = request ->
                keys.contains(request.header().apply("Authorization")) ? null : ScriptedProxy.Reply.error(401, "no");
        zephyr.intercept = request -> ScriptedProxy.Reply.error(401, "no");
        try (RunningService service = start("", "HD_MCP_AUTH=forward")) {
            McpClient holder = service.client().with("Authorization", "Bearer a-key");
            assertThat(holder.post("{}").body()).contains("/mcp/<proxy_name>");
            assertThat(holder.at("/mcp/zephyr").post("{}").body())
                    .isEqualTo(holder.at("/mcp/nothing").post("{}").body());

            McpClient session = holder.at("/mcp/apollo").initialize("2025-11-25");
            session.execute(COUNT).hasRows("[[60]]");
            session.followUp(COUNT).hasRows("[[60]]");
            assertThat(apollo.selects()).hasSize(1);

            apollo.datasets = "";
            session.followUp(COUNT).failsWith("NO_FETCH", "no longer shows");
            apollo.datasets = ScriptedProxy.EVENTS;
            keys.remove("Bearer a-key");
            assertThat(session.post(McpClient.toolCall(1, "execute_raw_sql_query", COUNT, ""))
                            .statusCode())
                    .isEqualTo(401);
            apollo.close();
            assertThat(session.post(McpClient.toolCall(1, "execute_raw_sql_query", COUNT, ""))
                            .statusCode())
                    .isEqualTo(503);
        }
    }

    @Test
    void oneProjectsEndpointRevealsNoOther() throws Exception {
        Path queries = Files.writeString(
                folder.resolve("q.yaml"), "queries: {zephyr_load: {proxy: zephyr, description: d, sql: SELECT 1}}");
        try (RunningService service = start("", "HD_MCP_QUERIES_PATH=" + queries)) {
            String elsewhere =
                    service.client().at("/mcp/zephyr").call("zephyr_load", "").fetchId();
            Files.writeString(service.connectorListFile(), "proxies: {zephyr: {}}");
            await().until(() -> service.client().describe("").notes().contains("'zephyr' has no url"));

            McpClient client = service.client().at("/mcp/apollo");
            client.execute(COUNT).hasRows("[[60]]");
            client.followUp("SELECT 1", elsewhere).failsWith("NO_FETCH");
            assertThat(client.execute(COUNT, "proxy_name: 'zephyr'").text())
                    .isEqualTo(
                            client.execute(COUNT, "proxy_name: 'other'").text().replace("other", "zephyr"));
            assertThat(List.of(
                                    client.describe("").text(),
                                    client.call("hd_doctor", "").text(),
                                    client.ask("resources/list", ""),
                                    client.toolNames())
                            .toString())
                    .contains("apollo")
                    .doesNotContain("zephyr");
            HttpResponse<String> unknown = client.at("/mcp/nothing").post("{}");
            assertThat(unknown.statusCode() + unknown.body()).startsWith("404").doesNotContain("apollo", "zephyr");
            try (SseClient stream = new SseClient(client)) {
                ToolResult.of(stream.ask(McpClient.toolCall(1, "execute_hd_query", COUNT, "")))
                        .hasRows("[[60]]");
            }
        }
    }

    @Test
    void aProcessPinnedToOneProxyIgnoresTheProxyInTheUrl() throws Exception {
        try (RunningService service = start("", "HD_MCP_PROXY=zephyr")) {
            service.client().at("/mcp/apollo").execute(COUNT).hasRows("[[120]]");
            assertThat(McpClient.get(service.streamUrl().resolve("v1/catalog")).body())
                    .doesNotContain("apollo");
        }
    }

    @Test
    void allowGroupsIsEnforcedBeforeTheProxyIsAsked() throws Exception {
        Path queries = Files.writeString(
                folder.resolve("q.yaml"), "queries: {secret: {proxy: zephyr, description: d, sql: SELECT 1}}");
        try (LogLines log = new LogLines();
                RunningService service = start(
                        ", allow_groups: [netops]",
                        "HD_MCP_QUERIES_PATH=" + queries,
                        "HD_MCP_AUTH=front-door",
                        "HD_MCP_TRUSTED_PROXIES=10.0.0.0/8, 127.0.0.0/8",
                        "HD_MCP_USER_HEADER=Remote-User",
                        "HD_MCP_GROUPS_HEADER=Remote-Groups")) {
            McpClient outsider = service.client()
                    .with("Remote-User", "bob", "Remote-Groups", "sales", "X-Forwarded-Groups", "netops");
            outsider.execute(COUNT, "proxy_name: 'zephyr'").failsWith("REFUSED", "allow_groups");
            assertThat(log.audit().get(0).get("proxy").asText() + " "
                            + log.audit().get(0).get("outcome").asText())
                    .isEqualTo("zephyr REFUSED");
            assertThat(outsider.toolNames()).doesNotContain("secret");
            assertThat(outsider.with("Remote-User", "bob", "Remote-Groups", "netops")
                            .toolNames())
                    .contains("secret");
            outsider.describe("proxy_name: 'zephyr'").failsWith("REFUSED");
            outsider.call("hd_doctor", "proxy_name: 'zephyr'").failsWith("REFUSED");
            assertThat(outsider.describe("").text()).doesNotContain("zephyr");
            assertThat(outsider.at("/mcp/zephyr").post("{}").statusCode()).isEqualTo(403);
            outsider.execute(COUNT).hasRows("[[60]]");
            assertThat(zephyr.requests).noneMatch(request -> request.header().apply("X-Forwarded-User") != null);
            service.client()
                    .with("Remote-User", "alice", "Remote-Groups", "sales, netops")
                    .execute(COUNT, "proxy_name: 'zephyr'")
                    .hasRows("[[120]]");
        }
    }

    @Test
    void identityHeadersFromAnUntrustedPeerAreRejected() throws Exception {
        try (RunningService service = start("", "HD_MCP_AUTH=front-door", "HD_MCP_TRUSTED_PROXIES=127.0.0.2")) {
            for (String url : List.of(service.mcpUrl().toString(), service.streamUrl() + "v1/catalog")) {
                HttpResponse<String> response = McpClient.send(service.client()
                        .at(url)
                        .with("X-Forwarded-User", "alice", "X-Forwarded-For", "127.0.0.2", "Forwarded", "for=127.0.0.2")
                        .request());
                assertThat(response.statusCode() + response.body())
                        .startsWith("401")
                        .contains("HD_MCP_TRUSTED_PROXIES");
            }
        }
    }

    @Test
    void aTokenThatTheProxyRepeatsIsHidden() throws Exception {
        apollo.intercept = request ->
                ScriptedProxy.Reply.error(401, "bad " + request.header().apply("Authorization"));
        try (LogLines log = new LogLines();
                RunningService service = start("")) {
            service.client().execute(COUNT, "proxy_name: 'apollo'").failsWith("REFUSED", "bad Bearer [token]");
            await().untilAsserted(() ->
                    assertThat(log.lines.toString()).contains("[token]").doesNotContain("own-token"));
        }
    }
}
