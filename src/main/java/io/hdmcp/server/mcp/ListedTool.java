package io.hdmcp.server.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import java.util.Optional;

/** A tool and its entry in {@code tools/list}, which is serialized only once. */
public record ListedTool(String name, Tool tool, JsonNode listEntry) {
    public static ListedTool of(Tool tool) {
        Tool.Definition definition = tool.definition();
        ObjectNode listEntry = Json.object().put("name", definition.name());
        Optional.ofNullable(definition.title()).ifPresent(title -> listEntry.put("title", title));
        listEntry.put("description", definition.description());
        listEntry.set("inputSchema", definition.inputSchema());
        listEntry
                .putObject("annotations")
                .put("readOnlyHint", !tool.changesState())
                .put("destructiveHint", false)
                .put("openWorldHint", false);
        tool.viewUri()
                .ifPresent(uri -> listEntry.putObject("_meta").putObject("ui").put("resourceUri", uri));
        return new ListedTool(definition.name(), tool, Json.preSerialized(listEntry));
    }
}
