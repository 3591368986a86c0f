package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The {@code cancel_hd_query} tool, which stops a running query. */
final class CancelHdQuery implements Tool {
    private static final String DESCRIPTION =
            "Stop a running query, and return its status. One that has already ended stays as it is.";
    private static final List<ToolParameter> PARAMETERS = List.of(ToolParameter.QUERY_ID);

    private final CoordinatorClient coordinator;

    CancelHdQuery(CoordinatorClient coordinator) {
        this.coordinator = coordinator;
    }

    @Override
    public Definition definition() {
        return new Definition("cancel_hd_query", "Cancel a query", DESCRIPTION, ToolParameter.inputSchema(PARAMETERS));
    }

    @Override
    public Optional<String> routingIdIn(JsonNode arguments) {
        return Optional.ofNullable(arguments.path("query_id").textValue());
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        String id = ToolParameter.read(PARAMETERS, call).requiredText("query_id");
        return coordinator.status(new Requests.Status(call.caller(), id, Duration.ZERO, true), call.cancellation());
    }
}
