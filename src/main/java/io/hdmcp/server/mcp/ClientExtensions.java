package io.hdmcp.server.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;

/** Which of the extensions that we serve a client has offered. */
public record ClientExtensions(boolean hasTasks, boolean hasApps) {
    public static final String APP_MIME_TYPE = "text/html;profile=mcp-app";

    static final String TASKS = "io.modelcontextprotocol/tasks";
    static final ClientExtensions NONE = new ClientExtensions(false, false);
    private static final String APPS = "io.modelcontextprotocol/ui";

    /** Tasks are offered only in a request's own {@code _meta}, as no revision with a handshake has that extension. */
    static ClientExtensions ofHandshake(JsonNode capabilities) {
        return new ClientExtensions(false, in(capabilities).hasApps);
    }

    /** Those that the request offers, or else those of its session. */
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

    /** The {@code _meta} with which a request offers them to another replica. */
    ObjectNode toMeta() {
        ObjectNode meta = Json.object();
        meta.putObject(StatelessRequests.CAPABILITIES).set("extensions", toJson());
        return meta;
    }
}
