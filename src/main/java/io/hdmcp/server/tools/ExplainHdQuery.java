package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.util.List;

/** The {@code explain_hd_query} tool, which shows what a query would fetch, and why. */
record ExplainHdQuery(QueryCalls queries) implements Tool {
    private static final String DESCRIPTION = """
            Show what execute_hd_query would do, without fetching: estimated records, what is pushed to the store and what \
            is not, and the plan. Use it before a long window, or after a slow or TOO_LARGE query. It returns no rows.""";

    private static final List<ToolParameter> PARAMETERS = ExecuteHdQuery.briefParametersAnd(
            ToolParameter.flag("analyze", "Really fetch and run it, for timings and counts."));

    @Override
    public Definition definition() {
        return new Definition(
                "explain_hd_query",
                "Explain a query",
                DESCRIPTION,
                ToolParameter.inputSchema(ToolParameter.except(PARAMETERS, "max_rows")));
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        Arguments arguments = ToolParameter.read(PARAMETERS, call);
        Requests.Execute query = QueryCalls.fetch(call, arguments, new RowBudget(arguments));
        return queries.run(call, new Requests.Explain(query, arguments.flag("analyze")));
    }
}
