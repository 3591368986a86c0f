package io.hdmcp.server.mcp;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.model.Json;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.server.cluster.ReplicaClient;
import io.hdmcp.server.cluster.RoutableIds;
import io.vertx.core.Future;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Answers the requests of the MCP tasks extension, forwarding each to the replica that owns the task. */
record TaskHandler(McpCatalog catalog, @Nullable ReplicaClient replicaClient) {
    Future<ObjectNode> answer(String method, JsonNode params, McpSession client, Cancellation cancellation) {
        ClientExtensions extensions = ClientExtensions.ofRequest(params, client);
        if (!extensions.hasTasks()) {
            ObjectNode data = Json.object();
            data.putObject("requiredCapabilities").set("extensions", new ClientExtensions(true, false).toJson());
            throw new JsonRpcError(
                            JsonRpcError.MISSING_CAPABILITY,
                            method + " needs " + ClientExtensions.TASKS + " among the request's client capabilities.")
                    .withData(data);
        }
        String id = params.path("taskId").asText();
        Optional<RoutableIds.Owner> owner =
                replicaClient == null ? Optional.empty() : replicaClient.ids.remoteOwnerOf(id);
        if (owner.isPresent()) {
            ObjectNode forwarded = Json.object().put("taskId", id).set("_meta", extensions.toMeta());
            return forwardTo(owner.get(), client.owner, JsonRpc.notification(method, forwarded), cancellation);
        }
        // tasks/update changes nothing. A task never waits for input, because questions are asked before it starts.
        return catalog.task(id, client.owner, method.equals("tasks/cancel"))
                .map(found -> found.orElseThrow(TaskHandler::unknownTask))
                .map(task -> method.equals("tasks/get") ? task.toJson() : Json.object());
    }

    private Future<ObjectNode> forwardTo(
            RoutableIds.Owner owner, Caller caller, ObjectNode request, Cancellation cancellation) {
        return requireNonNull(replicaClient)
                .call(owner, caller, request.put("id", 1), cancellation)
                .recover(cause -> Future.failedFuture(
                        cause instanceof ReplicaClient.UnreachableException ? unknownTask() : cause))
                .map(response -> {
                    if (response.path("result") instanceof ObjectNode result) {
                        return result;
                    }
                    throw new JsonRpcError(
                            response.at("/error/code").asInt(),
                            response.at("/error/message").asText());
                });
    }

    private static JsonRpcError unknownTask() {
        return new JsonRpcError(
                JsonRpcError.INVALID_PARAMS,
                "There is no such task: it has expired, or the replica that ran it has stopped. Call the tool again.");
    }
}
