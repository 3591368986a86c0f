package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;

/** The {@code submit_hd_query} tool, which starts a background query that may outlast the call. */
record SubmitHdQuery(QueryCalls queries) implements Tool {
    private static final String DESCRIPTION = """
            Start execute_hd_query in the background, for a query that timed out or may take up to 15 minutes. It returns a \
            query_id at once. That is NOT the answer: call hd_query_status with it until state is done.""";

    @Override
    public Definition definition() {
        return new Definition(
                "submit_hd_query",
                "Start a background query",
                DESCRIPTION,
                ToolParameter.inputSchema(ExecuteHdQuery.briefParametersAnd()));
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        // Without this entry, a follow-up meant for this query would be answered from the session's previous fetch.
        LatestFetches.of(call.session())
                .begin(call.arguments().path("proxy_name").textValue())
                .submitted();
        Arguments arguments = ToolParameter.read(ExecuteHdQuery.PARAMETERS, call);
        RowBudget budget = new RowBudget(arguments);
        return queries.submit(call, queries.withLink(QueryCalls.fetch(call, arguments, budget), budget::render));
    }
}
