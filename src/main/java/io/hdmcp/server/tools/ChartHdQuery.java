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

/** Answers as the other tools do, and has the host draw the result in the chat. */
record ChartHdQuery(QueryCalls queries) implements Tool {
    static final String VIEW_URI = "ui://hd-mcp/chart.html";

    private static final String DESCRIPTION = """
            Draw a query's result for the person, from a window or a fetch_id. Select an optional time, the columns that name a \
            series, and last the number. The chart takes up to 20,000 rows, and you get the usual few.""";

    /** The view reads the choice from the call's arguments. */
    private enum Chart {
        LINES,
        AREA,
        BARS,
        SANKEY,
        TABLE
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
        // Data Explore calls a table its records.
        String view = arguments
                .choice("chart", Chart.class)
                .map(chart -> chart == Chart.TABLE ? "records" : chart.name().toLowerCase(Locale.ROOT))
                .orElse(null);
        var unusedTitle = arguments.text("title");
        RowBudget budget = new RowBudget(arguments);
        ChartRows rows = call.extensions().hasApps() ? new ChartRows(budget) : null;
        Requests.Query query = QueryCalls.fetchOrFollowUp(call, arguments, rows != null ? rows : budget);
        return new Requests.Render(
                query,
                result -> rows != null
                        ? queries.links().addForSql(rows.render(result), query, view, result)
                        : withNoChartNote(queries.links().addForSql(budget.render(result), query, view, result)));
    }

    private static ObjectNode withNoChartNote(ObjectNode result) {
        result.withArrayProperty("notes")
                .add("This host did not offer MCP Apps, so do not assume that the person sees a chart."
                        + (result.has("explore_url") ? " Give them explore_url, which opens it in Data Explore." : ""));
        return result;
    }
}
