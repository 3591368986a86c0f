package io.hdmcp.server.mcp;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.server.http.RequestBodies;
import java.io.IOException;

/** Parses, validates and builds JSON-RPC messages. */
public final class JsonRpc {
    /** The maximum size of one HTTP body or one stdio line. */
    public static final int MAX_BYTES = RequestBodies.MAX_BYTES;

    private JsonRpc() {}

    public static JsonNode parse(byte[] bytes) {
        try {
            JsonNode body = Json.parse(bytes);
            if (body.isMissingNode()) {
                throw new JsonRpcError(JsonRpcError.PARSE_ERROR, "The message is empty. Send one JSON-RPC message.");
            }
            return body;
        } catch (IOException broken) {
            String cause =
                    broken instanceof JsonProcessingException json ? json.getOriginalMessage() : broken.getMessage();
            throw new JsonRpcError(
                    JsonRpcError.PARSE_ERROR, "The message is not JSON: " + Failure.quote(String.valueOf(cause)) + ".");
        }
    }

    public static JsonRpcError tooLarge() {
        return new JsonRpcError(413, JsonRpcError.INVALID_REQUEST, "The message is larger than 1 MiB.");
    }

    public static void checkEnvelope(JsonNode message) {
        if (!"2.0".equals(message.path("jsonrpc").textValue())) {
            throw new JsonRpcError(
                    JsonRpcError.INVALID_REQUEST, "A message must be an object with \"jsonrpc\": \"2.0\".");
        }
        if (isResponse(message)) {
            return;
        }
        if (!message.path("method").isTextual()) {
            throw new JsonRpcError(JsonRpcError.INVALID_REQUEST, "A request must have a method, as a string.");
        }
        if (message.has("id") && !isId(message.get("id"))) {
            throw new JsonRpcError(JsonRpcError.INVALID_REQUEST, "A request's id must be a string or an integer.");
        }
    }

    static boolean isId(JsonNode id) {
        return id.isTextual() || id.isIntegralNumber();
    }

    static boolean isResponse(JsonNode message) {
        return !message.has("method") && (message.has("result") || message.has("error"));
    }

    public static boolean isInitialize(JsonNode message) {
        return message.path("method").asText().equals("initialize") && message.has("id");
    }

    public static boolean expectsResponse(JsonNode body) {
        return body.isArray()
                ? body.valueStream().anyMatch(JsonRpc::expectsResponse)
                : body.has("method") && body.has("id");
    }

    static ObjectNode message() {
        return Json.object().put("jsonrpc", "2.0");
    }

    /** Builds a notification. Adding an id to the result turns it into a request. */
    static ObjectNode notification(String method, ObjectNode params) {
        return message().put("method", method).set("params", params);
    }

    static ObjectNode response(JsonNode id, ObjectNode result) {
        return message().<ObjectNode>set("id", id).set("result", result);
    }
}
