package io.hdmcp.server.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/**
 * Asks the MCP client to show a form to the person who is using the assistant. A tool may fail with this exception if
 * {@link Tool.Call#canElicit} is true.
 */
public final class ElicitationRequired extends RuntimeException {
    final String key;
    final ObjectNode params;

    /** What the person did with the form. */
    public record Reply(Action action, JsonNode content) {
        static Optional<Reply> read(JsonNode result) {
            return Arrays.stream(Action.values())
                    .filter(action -> action.name()
                            .toLowerCase(Locale.ROOT)
                            .equals(result.path("action").asText()))
                    .findFirst()
                    .map(action -> new Reply(action, result.path("content")));
        }
    }

    public enum Action {
        ACCEPT,
        DECLINE,
        CANCEL
    }

    /** {@code schema} is the form's JSON Schema, which must describe an object with no nested properties. */
    public ElicitationRequired(String key, String message, ObjectNode schema) {
        super(message, null, false, false);
        this.key = key;
        this.params = Json.object().put("message", message).set("requestedSchema", schema);
    }
}
