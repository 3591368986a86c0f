package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The {@code chart_hd_query} tool, which runs a query and has the MCP host draw the result in the chat. */
record ChartHdQuery(QueryCalls queries) implements Tool {
    static final String VIEW_URI = "ui://hd-mcp/chart.html";

    private static final String DESCRIPTION = """
            Draw a query's result for the person, from a window or a fetch_id. Select an optional time, the columns that name a \
            series, and last the number. The chart takes up to 20,000 rows, and you get max_rows rows.""";

    /** The kinds of chart. The MCP App reads the chosen kind directly from the call's arguments. */
    private enum Chart {
        LINES,
        AREA,
        BARS,
        SANKEY,
        TABLE;

        /** The name of the same view in Data Explore. */
        String exploreView() {
            return this == TABLE ? "records" : name().toLowerCase(Locale.ROOT);
        }
    }

    private static final List<ToolParameter> PARAMETERS = ExecuteHdQuery.briefParametersAnd(
            ToolParameter.FETCH_ID_FOR_WINDOW,
            ToolParameter.choice(
                    "chart", Chart.class, "Default: lines with a time, else bars. Over time, area and bars stack."),
            ToolParameter.text("title", "Its heading."));

    @Override
    public Definition definition() {
        return new Definition("chart_hd_query", "Draw a chart", DESCRIPTION, ToolParameter.inputSchema(PARAMETERS));
    }

    @Override
    public Optional<String> viewUri() {
        return Optional.of(VIEW_URI);
    }

    @Override
    public Optional<String> routingIdIn(JsonNode arguments) {
        return QueryCalls.fetchIdIn(arguments);
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        return queries.runFetchOrFollowUp(call, () -> request(call));
    }

    private Requests.Render request(Call call) {
        Arguments arguments = ToolParameter.read(PARAMETERS, call);
        String view =
                arguments.choice("chart", Chart.class).map(Chart::exploreView).orElse(null);
        // Only the MCP App uses the title. Reading it here rejects a title that is not a string.
        var unusedTitle = arguments.text("title");
        RowBudget budget = new RowBudget(arguments);
        if (call.extensions().hasApps()) {
            ChartRows rows = new ChartRows(budget);
            Requests.Query query = QueryCalls.fetchOrFollowUp(call, arguments, rows);
            return new Requests.Render(
                    query, result -> queries.links().addForSql(rows.render(result), query, view, result));
        }
        Requests.Query query = QueryCalls.fetchOrFollowUp(call, arguments, budget);
        return new Requests.Render(
                query,
                result -> withNoChartNote(queries.links().addForSql(budget.render(result), query, view, result)));
    }

    private static ObjectNode withNoChartNote(ObjectNode result) {
        result.withArrayProperty("notes")
                .add("This host did not offer MCP Apps, so do not assume that the person sees a chart."
                        + (result.has("explore_url") ? " Give them explore_url, which opens it in Data Explore." : ""));
        return result;
    }
}
