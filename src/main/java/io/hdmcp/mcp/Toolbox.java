package io.hdmcp.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.access.Caller;
import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import io.vertx.core.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Lists and calls the tools on offer. */
record Toolbox(Offer offer, RequestStates states) {
    ObjectNode list(Caller caller) {
        ObjectNode result = Json.object();
        ArrayNode entries = result.putArray("tools");
        offer.tools(caller).forEach(tool -> entries.add(tool.entry()));
        return result;
    }

    Future<ObjectNode> call(
            JsonNode params, Session client, @Nullable Consumer<JsonNode> outlet, Cancellation cancellation) {
        String name = params.path("name").asText();
        for (ListedTool listed : offer.tools(client.owner)) {
            if (listed.name().equals(name)) {
                return new ToolCall(listed.tool(), params, client, outlet, cancellation, states).run();
            }
        }
        throw new RpcError(
                RpcError.INVALID_PARAMS, "There is no tool " + Failure.quote(name) + ". tools/list names them.");
    }
}
