package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;

/** The {@code hd_query_log} tool, which shows how earlier queries ended and where they spent their time. */
final class HdQueryLog implements Tool {
    private static final String DESCRIPTION = """
            List your recent queries, newest first. With query_id, show why one was slow: its phases, its streams, and its \
            stalls with their causes, longest first.""";
    private static final List<ToolParameter> PARAMETERS =
            List.of(ToolParameter.text("query_id", "The query_id in a result, in a TIMEOUT, or in this list."));

    private final CoordinatorClient coordinator;

    HdQueryLog(CoordinatorClient coordinator) {
        this.coordinator = coordinator;
    }

    @Override
    public Definition definition() {
        return new Definition(
                "hd_query_log", "Show recent queries", DESCRIPTION, ToolParameter.inputSchema(PARAMETERS));
    }

    @Override
    public Optional<String> routingIdIn(JsonNode arguments) {
        return Optional.ofNullable(arguments.path("query_id").textValue());
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        return coordinator.log(
                new Requests.Log(
                        call.caller(), ToolParameter.read(PARAMETERS, call).text("query_id")),
                call.cancellation());
    }
}
