package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.util.List;
import java.util.stream.Stream;

/** Says what a fetch would move, and why. */
final class ExplainHdQuery implements Tool {
    private static final String DESCRIPTION = """
            Show what execute_hd_query would do with the same arguments, without fetching: batches, estimated records, \
            the filter, grouping and columns pushed to the store, what is not pushed and why, and the engine's plan. Use it \
            before a long window, or to mend a query that was slow or TOO_LARGE. It does not return the query's rows.""";

    private static final List<ToolParameter> PARAMETERS = Stream.concat(
                    ExecuteHdQuery.BRIEF_PARAMETERS.stream(),
                    Stream.of(ToolParameter.flag(
                            "analyze", "Really fetch and run it, for timings and records examined against returned.")))
            .toList();

    private final CoordinatorClient coordinator;

    ExplainHdQuery(CoordinatorClient coordinator) {
        this.coordinator = coordinator;
    }

    @Override
    public Definition definition() {
        return new Definition(
                "explain_hd_query", "Explain a query", DESCRIPTION, ToolParameter.inputSchema(PARAMETERS));
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        Arguments arguments = ToolParameter.read(PARAMETERS, call);
        Requests.Execute query = FetchToolSupport.request(call, arguments, new RowBudget(arguments));
        return coordinator
                .explain(
                        new Requests.Explain(query, arguments.flag("analyze")),
                        call.cancellation(),
                        FetchToolSupport.progressListener(call))
                .recover(FetchToolSupport::toElicitation);
    }
}
