package io.hdmcp.server.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import java.util.List;

/** A JSON-RPC error, which reports a protocol fault rather than a tool's own failure. */
public final class JsonRpcError extends RuntimeException {
    static final int PARSE_ERROR = -32700;
    public static final int INVALID_REQUEST = -32600;
    public static final int METHOD_NOT_FOUND = -32601;
    static final int INVALID_PARAMS = -32602;
    public static final int INTERNAL_ERROR = -32603;
    static final int RESOURCE_NOT_FOUND = -32002;
    public static final int HEADER_MISMATCH = -32020;
    public static final int MISSING_CAPABILITY = -32021;
    private static final int UNSUPPORTED_VERSION = -32022;

    private final int httpStatus;
    private final ObjectNode error;

    public JsonRpcError(int code, String message) {
        this(400, code, message);
    }

    /** {@code httpStatus} is the status to send if this error rejects a whole HTTP request. */
    public JsonRpcError(int httpStatus, int code, String message) {
        super(message, null, false, false);
        this.httpStatus = httpStatus;
        this.error = Json.object().put("code", code).put("message", message);
    }

    public static JsonRpcError from(Throwable cause) {
        return cause instanceof JsonRpcError error
                ? error
                : new JsonRpcError(500, INTERNAL_ERROR, Failure.from(cause).text());
    }

    public static JsonRpcError unsupportedVersion(String message, String requested, List<String> supported) {
        return new JsonRpcError(UNSUPPORTED_VERSION, message)
                .withData(Json.object().put("requested", requested).set("supported", Json.array(supported)));
    }

    JsonRpcError withData(ObjectNode data) {
        error.set("data", data);
        return this;
    }

    public int httpStatus() {
        return httpStatus;
    }

    ObjectNode toJson() {
        return error;
    }

    /** Returns the error response. The id is left out unless it is a string or an integer. */
    public ObjectNode response(JsonNode id) {
        ObjectNode response = JsonRpc.message();
        if (JsonRpc.isId(id)) {
            response.set("id", id);
        }
        return response.set("error", error);
    }
}
