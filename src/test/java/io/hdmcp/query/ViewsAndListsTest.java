package io.hdmcp.query;

import static io.hdmcp.testing.TestJson.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.connector.files.ServedFiles;
import io.hdmcp.localhd.LocalHdInstance;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import io.vertx.core.Vertx;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What proxies.yaml adds to SQL: views, lists and named networks. */
class ViewsAndListsTest {
    private static final String ENTRIES = """
            proxies:
              hd:
                url: '%1$s'
                views:
                  ssh: {sql: "FROM flows WHERE dst_port = 0x16", description: SSH traffic.}
                  ssh_sources: {sql: "SELECT src AS who, ts FROM ssh;"}
                  typo: {sql: "SELECT nothing FROM flows"}
                  escape: {sql: "FROM read_text('proxies.yaml')"}
                  ping: {sql: FROM pong}
                  pong: {sql: FROM ping}
              site:
                type: files
                allow_groups: [netops]
                datasets: {flows: {path: '%2$s'}, dated: {path: '%3$s'}}
                views:
                  flows: {sql: "FROM flows WHERE protocol = 17"}
            lists:
              dated: {path: '%3$s', description: Indicators.}
              secret: {path: '%3$s', allow_groups: [%4$s]}
            networks:
              office: [10.0.0.0/16, "2001:db8:10::/48"]
              %5$s: 10.0.1.0/24
            """;

    private static final String ON_HD = "proxy_name: 'hd', start_time: " + RunningService.START;
    private static final String ON_SITE = "proxy_name: 'site', start_time: " + RunningService.START;

    @TempDir
    private static Path folder;

    private static Vertx vertx;
    private static LocalHdInstance hd;

    @AutoClose
    private static RunningService service;

    @BeforeAll
    static void start() throws Exception {
        vertx = Vertx.vertx();
        hd = new LocalHdInstance(List.of(RunningService.load("flows", RunningService.flowsFile())), 0, null);
        vertx.deployVerticle(hd).await();
        ServedFiles.writeOldFile(
                folder.resolve("iocs.csv"), "first_seen_utc,dst_ip\n2025-06-01 00:00:00,192.0.2.44\n".getBytes(UTF_8));
        service = serve();
    }

    @AfterAll
    static void stop() {
        vertx.close().await();
    }

    private static String entries(String secretGroup, String subnet) throws Exception {
        return ENTRIES.formatted(hd.url(), RunningService.flowsFile(), folder.resolve("iocs.csv"), secretGroup, subnet);
    }

    private static RunningService serve() throws Exception {
        return RunningService.withConnectorList(
                entries("security", "lab"),
                "HD_MCP_AUTH=front-door",
                "HD_MCP_TRUSTED_PROXIES=127.0.0.1",
                "HD_MCP_WHOLE_WINDOW_RECORDS=5");
    }

    private static McpClient inGroup(RunningService running, String group) {
        return running.client().with("X-Forwarded-User", "someone", "X-Forwarded-Groups", group);
    }

    private static String rowsOf(String sql) throws Exception {
        return inGroup(service, "").execute(sql, ON_HD).value().get("rows").toString();
    }

    @Test
    void aViewKeepsPushdownAndServesFollowUps() throws Exception {
        McpClient client = inGroup(service, "");
        String expected = rowsOf("SELECT count(*) FROM flows WHERE dst_port = 22 AND src = '198.51.100.7'");
        assertThat(expected).isNotEqualTo("[[0]]");
        ToolResult result = client.execute(
                        "SELECT count(*) FROM ssh_sources WHERE ssh_sources.who = '198.51.100.7'", ON_HD)
                .hasRows(expected);
        assertThat(result.value().at("/fetched/0/filter").asText()).contains("dst_port = 22", "src = '198.51.100.7'");
        client.followUp("SELECT (SELECT count(*) FROM SSH s WHERE s.src = '198.51.100.7')", result.fetchId())
                .hasRows(expected);
        client.followUp("FROM ssh", result.fetchId()).failsWith("NOT_FETCHED");
        client.execute("FROM ssh_sources WHERE ts > '2025-01-01'", ON_HD).failsWith("NOT_FETCHED");
        assertThat(rowsOf("SELECT column_name FROM (DESCRIBE ssh_sources)")).isEqualTo("[[\"who\"],[\"ts\"]]");
    }

    @Test
    void aCteCannotChangeWhatAViewReads() throws Exception {
        McpClient client = inGroup(service, "");
        client.execute("WITH flows AS (SELECT 22 AS dst_port) FROM ssh", ON_HD)
                .failsWith("INVALID_SQL", "Rename the CTE");
        client.execute("WITH flows AS (FROM ssh) SELECT count(*) FROM flows", ON_HD)
                .hasRows(rowsOf("SELECT count(*) FROM ssh"));
        client.execute("WITH ssh AS (SELECT 1) FROM ssh", ON_HD).hasRows("[[1]]");
    }

    @Test
    void aViewPassesTheSameRulesAsTheCallersSql() throws Exception {
        McpClient client = inGroup(service, "");
        client.execute("FROM escape", ON_HD).failsWith("REFUSED", "In the view 'escape'", "read_text");
        client.execute("FROM ping", ON_HD).failsWith("INVALID_SQL", "no dataset 'ping'");
        client.execute("FROM flows", ON_SITE).failsWith("REFUSED", "allow_groups");
        inGroup(service, "netops").execute("FROM ssh", ON_SITE).failsWith("INVALID_SQL", "no dataset 'ssh'");
        inGroup(service, "netops")
                .execute("SELECT DISTINCT protocol FROM flows", ON_SITE)
                .hasRows("[[17]]");
    }

    @Test
    void describeGivesEachViewsColumnsOrItsFault() throws Exception {
        JsonNode proxy =
                inGroup(service, "").describe("proxy_name: 'hd'").value().at("/proxies/0");
        assertThat(proxy.at("/views/0/description").asText()).isEqualTo("SSH traffic.");
        assertThat(proxy.at("/views/1/columns"))
                .isEqualTo(json("[{name: 'who', type: 'ADDRESS'}, {name: 'ts', type: 'TIMESTAMP'}]"));
        assertThat(proxy.at("/views/2/error").asText()).contains("nothing");
        assertThat(proxy.get("networks")).isEqualTo(json("['lab', 'office']"));
        assertThat(proxy.get("datasets")
                        .valueStream()
                        .map(dataset -> dataset.get("name").asText()))
                .containsExactly("flows", "dated");
    }

    @Test
    void aDatedListJoinsToAnyProxyAndNarrowsItsFetch() throws Exception {
        String expected = rowsOf("SELECT count(*) FROM flows WHERE dst = '192.0.2.44'");
        assertThat(expected).isNotEqualTo("[[0]]");
        ToolResult result = inGroup(service, "")
                .execute(
                        "SELECT count(*) FROM flows JOIN dated ON dst = dst_ip WHERE dst_port > 0 AND first_seen_utc < '2025-12-01'",
                        ON_HD)
                .hasRows(expected);
        assertThat(result.value().at("/fetched/0/filter").asText()).contains("dst = '192.0.2.44'");
        assertThat(inGroup(service, "netops").describe("proxy_name: 'site'").text())
                .contains("The list 'dated' cannot be used here");
    }

    @Test
    void editsOfListsAndNetworksApplyWhileItRuns() throws Exception {
        try (RunningService edited = serve()) {
            McpClient analyst = inGroup(edited, "security");
            String labels =
                    "SELECT ip_label('10.0.1.7'), ip_label('10.0.2.0'), ip_label('2001:db8:10::1'), ip_label('10.1.0.0')";
            analyst.execute(labels, ON_HD).hasRows("[['lab', 'office', 'office', null]]");
            inGroup(edited, "netops").execute("FROM secret", ON_HD).failsWith("INVALID_SQL", "no dataset 'secret'");
            inGroup(edited, "netops").execute("FROM secret_rejects", ON_HD).failsWith("INVALID_SQL");
            ToolResult held = analyst.execute("FROM secret", ON_HD).has("total_rows: 1");

            Files.writeString(edited.connectorListFile(), entries("netops", "guests"));
            await().untilAsserted(
                            () -> analyst.execute(labels, ON_HD).hasRows("[['guests', 'office', 'office', null]]"));
            analyst.followUp("FROM secret", held.fetchId()).failsWith("NO_FETCH");
        }
    }

    @Test
    void aLabelOfAConstantDoesNotHideTheOtherConditions() throws Exception {
        ToolResult result = inGroup(service, "")
                .execute(
                        "SELECT count(*) FROM flows WHERE ip_label('10.0.1.1') = 'lab' AND dst_port = 22 AND ts < now()",
                        ON_HD);
        assertThat(result.hasRows(rowsOf("SELECT count(*) FROM ssh")).notes()).isEqualTo("[]");
        assertThat(result.value().at("/fetched/0/filter").asText()).isEqualTo("dst_port = 22");
    }
}
