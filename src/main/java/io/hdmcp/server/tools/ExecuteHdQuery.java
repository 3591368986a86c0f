package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.UnaryOperator;

/** Fetches a window and answers from it. */
final class ExecuteHdQuery implements Tool {
    private static final String DESCRIPTION = """
            Fetch one time window of live records and answer SQL over it. Always give a window: last_seconds, or \
            start_time with an optional end_time. Without one, everything stored is scanned. The window decides which \
            records the tables hold, so the SQL needs no time filter and cannot reach outside it. The records are kept: \
            for any further question about the same window, call execute_raw_sql_query with the fetch_id returned here. \
            Call describe_hd first for dataset and column names. Write addresses as quoted text: src = '10.0.0.1', \
            src <<= '10.0.0.0/8'. Example: {"last_seconds": 300, "sql_query": "SELECT src, sum(bytes) AS total FROM \
            flows GROUP BY src ORDER BY total DESC LIMIT 10"}""";

    // The times are typed as strings so that no host makes a model work out Unix seconds, which it gets wrong.
    static final List<ToolParameter> PARAMETERS = List.of(
            ToolParameter.PROXY_NAME,
            ToolParameter.SQL_QUERY,
            ToolParameter.integer(
                    "last_seconds",
                    1,
                    null,
                    "The window as so many seconds up to now; 300 is the last five minutes. Not with start_time or end_time."),
            ToolParameter.text(
                    "start_time",
                    "The window's start, included: Unix seconds, or ISO 8601 such as 2026-01-01T00:00:00Z (UTC unless it has an offset)."),
            ToolParameter.text(
                    "end_time",
                    "The window's end, not included, written like start_time. Now by default, and never later."),
            ToolParameter.WINDOW_BY,
            ToolParameter.integer("query_qos", 1, 255, "Priority; 128 by default, and higher gets a larger share."),
            ToolParameter.MAX_ROWS);

    /** The same for the tools that refer to this one, so that tools/list does not describe each argument many times. */
    static final List<ToolParameter> BRIEF_PARAMETERS = PARAMETERS.stream()
            .map(parameter -> parameter.describedAs("See execute_hd_query."))
            .toList();

    private final CoordinatorClient coordinator;

    ExecuteHdQuery(CoordinatorClient coordinator) {
        this.coordinator = coordinator;
    }

    @Override
    public Definition definition() {
        return new Definition(
                "execute_hd_query", "Fetch a window and query it", DESCRIPTION, ToolParameter.inputSchema(PARAMETERS));
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        return FetchToolSupport.fetchAndAnswer(
                coordinator, call, PARAMETERS, null, CallerSql::from, UnaryOperator.identity());
    }
}
