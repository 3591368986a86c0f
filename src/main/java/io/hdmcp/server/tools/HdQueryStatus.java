package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The {@code hd_query_status} tool, which returns a background query's state, and its result once it is done. */
final class HdQueryStatus implements Tool {
    /** Shorter than the 60 s after which clients give up on a call. */
    private static final int MAX_WAIT_SECONDS = 45;

    private static final String DESCRIPTION = """
            The state of a query from submit_hd_query: queued, fetching, evaluating, done (only then is there a result), \
            failed, cancelled, or refused (do not retry).""";
    private static final List<ToolParameter> PARAMETERS = List.of(
            ToolParameter.QUERY_ID,
            ToolParameter.integer(
                    "wait_seconds",
                    0,
                    MAX_WAIT_SECONDS,
                    "Wait up to this long for it to end; 0 by default. Pass 30 and do not poll."));

    private final CoordinatorClient coordinator;

    HdQueryStatus(CoordinatorClient coordinator) {
        this.coordinator = coordinator;
    }

    @Override
    public Definition definition() {
        return new Definition(
                "hd_query_status",
                "Get a background query's result",
                DESCRIPTION,
                ToolParameter.inputSchema(PARAMETERS));
    }

    @Override
    public Optional<String> routingIdIn(JsonNode arguments) {
        return Optional.ofNullable(arguments.path("query_id").textValue());
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        Arguments arguments = ToolParameter.read(PARAMETERS, call);
        long seconds = arguments
                .integer("wait_seconds", 0, Long.MAX_VALUE, "a whole number from 0 to " + MAX_WAIT_SECONDS)
                .orElse(0);
        return coordinator.status(
                new Requests.Status(
                        call.caller(),
                        arguments.requiredText("query_id"),
                        Duration.ofSeconds(Math.min(seconds, MAX_WAIT_SECONDS)),
                        false),
                call.cancellation());
    }
}
