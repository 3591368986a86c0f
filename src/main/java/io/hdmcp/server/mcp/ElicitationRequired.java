package io.hdmcp.server.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** A form for the person behind the assistant. A tool fails with one to have it shown, if its call {@code canElicit}. */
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

    /** The {@code schema} is that of an object with flat properties. */
    public ElicitationRequired(String key, String message, ObjectNode schema) {
        super(message, null, false, false);
        this.key = key;
        this.params = Json.object().put("message", message).set("requestedSchema", schema);
    }
}
