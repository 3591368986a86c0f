package io.hdmcp.server.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;

/** Records which of the MCP extensions that this server supports a client has offered. */
public record ClientExtensions(boolean hasTasks, boolean hasApps) {
    public static final String APP_MIME_TYPE = "text/html;profile=mcp-app";

    static final String TASKS = "io.modelcontextprotocol/tasks";
    static final ClientExtensions NONE = new ClientExtensions(false, false);
    private static final String APPS = "io.modelcontextprotocol/ui";

    /**
     * Returns the extensions offered in {@code initialize}. Tasks are never among them, because no revision with a
     * handshake has that extension. A client offers tasks in each request's {@code _meta}.
     */
    static ClientExtensions ofHandshake(JsonNode capabilities) {
        return new ClientExtensions(false, in(capabilities).hasApps);
    }

    /** Returns the extensions that the request offers, or the session's if the request lists no capabilities. */
    static ClientExtensions ofRequest(JsonNode params, McpSession session) {
        JsonNode capabilities = params.path("_meta").path(StatelessRequests.CAPABILITIES);
        return capabilities.isObject() ? in(capabilities) : session.extensions;
    }

    private static ClientExtensions in(JsonNode capabilities) {
        JsonNode extensions = capabilities.path("extensions");
        return new ClientExtensions(
                extensions.path(TASKS).isObject(), extensions.path(APPS).isObject());
    }

    /** The {@code extensions} of a client's or a server's capabilities. */
    ObjectNode toJson() {
        ObjectNode extensions = Json.object();
        if (hasTasks) {
            extensions.putObject(TASKS);
        }
        if (hasApps) {
            extensions.putObject(APPS).putArray("mimeTypes").add(APP_MIME_TYPE);
        }
        return extensions;
    }

    /** Returns the {@code _meta} that offers these extensions in a request forwarded to another replica. */
    ObjectNode toMeta() {
        ObjectNode meta = Json.object();
        meta.putObject(StatelessRequests.CAPABILITIES).set("extensions", toJson());
        return meta;
    }
}
