package io.hdmcp.server.tools;

import static io.hdmcp.testing.TestJson.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.net.URI;
import java.net.URLDecoder;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ChartAndLinksTest {
    private static final String WINDOW = "start_time: " + RunningService.START;
    private static final String IN_WINDOW = "&in=local," + RunningService.START + "," + RunningService.NOW + ",start";
    private static final String POINTS = "SELECT to_timestamp(n) AS t, n FROM range(%d) r(n) ORDER BY n";

    @AutoClose
    private static RunningService service;

    private static McpClient appsHost;

    @BeforeAll
    static void start() throws Exception {
        service = RunningService.withFlows(
                "HD_EXPLORE_URL=https://hd.test/explore", "HD_MCP_QUERIES_PATH=conf/queries.yaml");
        appsHost = service.client().initialize("2025-11-25", "extensions: {'io.modelcontextprotocol/ui': {}}");
    }

    private static ToolResult chart(McpClient host, String sql) throws Exception {
        return host.callAsync("chart_hd_query", sql, WINDOW).get();
    }

    private static JsonNode viewRows(ToolResult chart) {
        return chart.result().path("_meta").path("io.hdmcp/rows");
    }

    private static String link(ToolResult result) {
        return result.value().path("explore_url").asText();
    }

    @Test
    void theViewGetsEveryPointAndTheModelTheUsualFew() throws Exception {
        ToolResult chart =
                chart(appsHost, POINTS.formatted(9000)).has("row_count: 50, total_rows: 9000, truncated: true");
        assertThat(chart.value().get("rows"))
                .isEqualTo(appsHost.execute(POINTS.formatted(9000)).value().get("rows"));
        assertThat(chart.text())
                .hasSizeLessThan(3000)
                .contains("chart has all 9000 rows, and plots the last column, 'n'");
        assertThat(viewRows(chart)).hasSize(9000).endsWith(json("['1970-01-01T02:29:59Z', 8999]"));

        assertThat(chart(appsHost, POINTS.formatted(20_001)).notes()).contains("No chart was drawn");
        assertThat(chart(appsHost, "SELECT repeat('x', 40000), 1").text())
                .hasSizeLessThan(33_500)
                .contains("were cut");
        appsHost.callAsync("chart_hd_query", "SELECT 1", WINDOW + ", chart: 'pie'")
                .get()
                .failsWith("INVALID_ARGUMENT", "lines, area, bars, sankey, table");
    }

    @Test
    void aFollowUpUsesAChartsFetchAndNeverAnOlderOne() throws Exception {
        McpClient session = service.session();
        String fetchId = chart(session, "FROM flows").fetchId();
        session.followUp("SELECT count(*) FROM flows").hasRows("[[108]]");
        session.execute("FROM flows", fetchId).failsWith("INVALID_ARGUMENT");
        session.followUp("FROM flows").failsWith("NO_FETCH", "failed");
    }

    @Test
    void theViewsRowsSurviveTheStatelessRevision() throws Exception {
        JsonNode result = service.client()
                .askWithTasks(
                        "tools/call", "name: 'chart_hd_query', arguments: {sql_query: 'FROM flows', " + WINDOW + "}")
                .get()
                .get("result");
        assertThat(viewRows(new ToolResult(result))).hasSize(108);
        assertThat(result.get("_meta").has("io.modelcontextprotocol/serverInfo"))
                .isTrue();
    }

    @Test
    void aHostWithNoAppsGetsTheUsualResultAndTheLink() throws Exception {
        ToolResult chart = chart(service.session(), POINTS.formatted(9000)).has("row_count: 50");
        assertThat(chart.result().has("_meta")).isFalse();
        assertThat(chart.notes()).contains("did not offer MCP Apps", "explore_url");
        assertThat(link(chart)).endsWith("ORDER+BY+n" + IN_WINDOW);
        assertThat(link(service.client()
                        .callAsync("chart_hd_query", "SELECT 1", WINDOW + ", chart: 'sankey'")
                        .get()))
                .endsWith("&view=sankey" + IN_WINDOW);
    }

    @Test
    void aLinkHasTheSqlAndTheWindowAndNoId() throws Exception {
        ToolResult fetched = appsHost.execute("SELECT src, count(*) FROM flows WHERE 'é&#' <> '' GROUP BY 1");
        assertThat(link(fetched))
                .isEqualTo(
                        "https://hd.test/explore/#q=SELECT+src,+count%28%2A%29+FROM+flows+WHERE+%27%C3%A9%26%23%27+%3C%3E+%27%27+GROUP+BY+1"
                                + IN_WINDOW);
        assertThat(link(appsHost.followUp("FROM flows", fetched.fetchId()))).endsWith("#q=FROM+flows" + IN_WINDOW);
        assertThat(link(appsHost.execute("FROM flows", "window_by: 'active'")))
                .endsWith("&in=local,," + RunningService.NOW + ",active");
        assertThat(URLDecoder.decode(link(appsHost.call("top_talkers", WINDOW + ", top: 3")), UTF_8))
                .endsWith("#named={\"name\":\"top_talkers\",\"values\":{\"top\":\"3\"}}" + IN_WINDOW);
        assertThat(link(appsHost.call("top_talkers", ""))).contains("&in=local,0,");
        assertThat(link(appsHost.execute("SELECT now()"))).isEmpty();
        assertThat(link(appsHost.followUp("SELECT current_date"))).isEmpty();
        assertThat(link(appsHost.execute("SELECT 1 -- " + "x".repeat(4000)))).isEmpty();
    }

    @Test
    void withNoSettingALinkLeadsToTheDataExploreThatIsServed() throws Exception {
        try (RunningService plain = RunningService.withFlows()) {
            assertThat(link(plain.client().execute("SELECT 1"))).isEmpty();
            URI page = plain.openExplore();
            assertThat(link(plain.client().execute("SELECT 1"))).startsWith(page + "#q=");
        }
        ExploreLinks links = new ExploreLinks(null);
        links.setServedUrl(URI.create("http://127.0.0.1:4321"), true);
        assertThat(links.pageUrlFor(Caller.ANONYMOUS.withEndpointUrl("http://hd.test:8082/mcp")))
                .isEqualTo("http://hd.test:4321");
    }
}
