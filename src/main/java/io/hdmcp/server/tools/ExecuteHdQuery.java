package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.util.List;
import java.util.stream.Stream;

/** The {@code execute_hd_query} tool, which fetches a time window and runs SQL over it. */
record ExecuteHdQuery(QueryCalls queries) implements Tool {
    private static final String DESCRIPTION = """
            Fetch one time window of live records and answer SQL over it. Always give last_seconds or start_time, or \
            everything stored is scanned. The tables hold exactly that window, so the SQL needs no time filter. For further \
            questions about it, call execute_raw_sql_query with the fetch_id. Call describe_hd first. Write \
            addresses as quoted text: src = '10.0.0.1', src <<= '10.0.0.0/8'. Example: {"last_seconds": 300, "sql_query": \
            "SELECT src, sum(bytes) AS total FROM flows GROUP BY src ORDER BY total DESC LIMIT 10"}""";

    // The times are declared as strings. A numeric type would make the model compute Unix seconds, which it gets wrong.
    static final List<ToolParameter> PARAMETERS = List.of(
            ToolParameter.PROXY_NAME,
            ToolParameter.SQL_QUERY,
            ToolParameter.integer(
                    "last_seconds", 1, null, "Window length in seconds, ending now. Not with start_time or end_time."),
            ToolParameter.text(
                    "start_time",
                    "The window's start, included: Unix seconds, or ISO 8601 such as 2026-01-01T00:00:00Z (UTC unless it has an offset)."),
            ToolParameter.text(
                    "end_time",
                    "The window's end, not included, written like start_time. Now by default, and never later."),
            ToolParameter.WINDOW_BY,
            ToolParameter.integer("query_qos", 1, 255, "Priority; 128 by default, and higher gets a larger share."),
            ToolParameter.MAX_ROWS);

    /** This tool's parameters with brief descriptions, followed by {@code more}. */
    static List<ToolParameter> briefParametersAnd(ToolParameter... more) {
        return Stream.concat(PARAMETERS.stream().map(ToolParameter::brief), Stream.of(more))
                .toList();
    }

    @Override
    public Definition definition() {
        return new Definition(
                "execute_hd_query", "Fetch a window and query it", DESCRIPTION, ToolParameter.inputSchema(PARAMETERS));
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        return queries.runAsLatestFetch(call, null, () -> {
            Arguments arguments = ToolParameter.read(PARAMETERS, call);
            RowBudget budget = new RowBudget(arguments);
            return queries.withLink(QueryCalls.fetch(call, arguments, budget), budget::render);
        });
    }
}
