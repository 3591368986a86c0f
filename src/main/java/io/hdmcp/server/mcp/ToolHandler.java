package io.hdmcp.server.mcp;

import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.auth.TraceContext;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.server.cluster.ReplicaClient;
import io.hdmcp.server.cluster.RoutableIds;
import io.vertx.core.Future;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Lists and calls the tools of the {@link McpCatalog}. */
record ToolHandler(
        McpCatalog catalog,
        RequestStateCodec requestStates,
        @Nullable ReplicaClient replicaClient) {
    ObjectNode list(Caller caller) {
        ObjectNode result = Json.object();
        ArrayNode entries = result.putArray("tools");
        catalog.tools(caller).forEach(tool -> entries.add(tool.listEntry()));
        return result;
    }

    Future<ObjectNode> call(JsonNode params, McpSession client, TransportContext transport, Cancellation cancellation) {
        String name = params.path("name").asText();
        for (ListedTool listed : catalog.tools(client.owner)) {
            if (listed.name().equals(name)) {
                TraceContext trace =
                        TraceContext.in(key -> params.path("_meta").path(key).textValue());
                Caller caller = client.owner.withTrace(trace != null ? trace : transport.trace());
                Optional<RoutableIds.Owner> owner = replicaClient == null
                        ? Optional.empty()
                        : listed.tool().routingIdIn(params.path("arguments")).flatMap(replicaClient.ids::remoteOwnerOf);
                return owner.isPresent()
                        ? forwardTo(
                                owner.get(), caller, params, ClientExtensions.ofRequest(params, client), cancellation)
                        : new ToolCall(
                                        listed.tool(),
                                        params,
                                        client,
                                        caller,
                                        transport.sender(),
                                        cancellation,
                                        requestStates)
                                .run();
            }
        }
        throw new JsonRpcError(
                JsonRpcError.INVALID_PARAMS, "There is no tool " + Failure.quote(name) + ". tools/list names them.");
    }

    /**
     * Forwards the call to the replica that owns its id. The session stays on this replica, which still handles the
     * session's stream and cancellations.
     */
    private Future<ObjectNode> forwardTo(
            RoutableIds.Owner owner,
            Caller caller,
            JsonNode params,
            ClientExtensions extensions,
            Cancellation cancellation) {
        ObjectNode call =
                Json.object().<ObjectNode>set("name", params.get("name")).set("arguments", params.get("arguments"));
        call.set("_meta", extensions.toMeta());
        return requireNonNull(replicaClient)
                .call(owner, caller, JsonRpc.notification("tools/call", call).put("id", 1), cancellation)
                .map(response -> {
                    if (response.path("result") instanceof ObjectNode result) {
                        return result;
                    }
                    throw new Failure(
                            REFUSED,
                            "The replica that holds this fetch or query refused the call: "
                                    + response.at("/error/message").asText());
                })
                .otherwise(cause -> ToolCall.error(
                        cause instanceof ReplicaClient.UnreachableException
                                ? ReplicaClient.UnreachableException.asFailure()
                                : cause));
    }
}
