package io.hdmcp.server.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.vertx.core.Future;
import java.util.List;

/** Answers the requests that list and read the resources and prompts of the {@link McpCatalog}. */
record ResourceAndPromptHandler(McpCatalog catalog) {
    Future<ObjectNode> listResources(McpSession client, Cancellation cancellation) {
        return catalog.resources()
                .list(client.owner, cancellation)
                .map(entries -> listing("resources", "uri", entries));
    }

    ObjectNode listTemplates() {
        return listing("resourceTemplates", "uriTemplate", catalog.resources().templates());
    }

    private static ObjectNode listing(String listKey, String uriKey, List<ResourceProvider.Entry> entries) {
        ObjectNode result = Json.object();
        ArrayNode list = result.putArray(listKey);
        entries.forEach(entry -> list.addObject()
                .put(uriKey, entry.uri())
                .put("name", entry.name())
                .put("description", entry.description())
                .put("mimeType", entry.mimeType()));
        return result;
    }

    Future<ObjectNode> readResource(JsonNode params, McpSession client, Cancellation cancellation) {
        if (!params.path("uri").isTextual()) {
            throw new JsonRpcError(JsonRpcError.INVALID_PARAMS, "resources/read needs params.uri, as a string.");
        }
        String uri = params.path("uri").asText();
        return catalog.resources().read(uri, client.owner, cancellation).map(found -> {
            ResourceProvider.Content content = found.orElseThrow(() -> new JsonRpcError(
                            client.revision == McpRevision.STATELESS
                                    ? JsonRpcError.INVALID_PARAMS
                                    : JsonRpcError.RESOURCE_NOT_FOUND,
                            "There is no resource " + Failure.quote(uri) + ". resources/list names them.")
                    .withData(Json.object().put("uri", uri)));
            ObjectNode result = Json.object();
            result.putArray("contents")
                    .addObject()
                    .put("uri", uri)
                    .put("mimeType", content.mimeType())
                    .put("text", content.text());
            return result;
        });
    }

    ObjectNode listPrompts(Caller caller) {
        ObjectNode result = Json.object();
        ArrayNode list = result.putArray("prompts");
        for (Prompt prompt : catalog.prompts(caller)) {
            ArrayNode arguments = list.addObject()
                    .put("name", prompt.name())
                    .put("title", prompt.title())
                    .put("description", prompt.description())
                    .putArray("arguments");
            prompt.arguments()
                    .forEach(argument -> arguments
                            .addObject()
                            .put("name", argument.name())
                            .put("description", argument.description())
                            .put("required", argument.defaultValue() == null));
        }
        return result;
    }

    ObjectNode prompt(JsonNode params, Caller caller) {
        String name = params.path("name").asText();
        Prompt prompt = catalog.prompts(caller).stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new JsonRpcError(
                        JsonRpcError.INVALID_PARAMS,
                        "There is no prompt " + Failure.quote(name) + ". prompts/list names them."));
        ObjectNode result = Json.object().put("description", prompt.description());
        result.putArray("messages")
                .addObject()
                .put("role", "user")
                .putObject("content")
                .put("type", "text")
                .put("text", prompt.render(params.path("arguments")));
        return result;
    }
}
