package io.hdmcp.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.json.Json;

/** A JSON-RPC error: a fault in the protocol, as against a tool's own failure. */
final class RpcError extends RuntimeException {
    static final int PARSE_ERROR = -32700;
    static final int INVALID_REQUEST = -32600;
    static final int METHOD_NOT_FOUND = -32601;
    static final int INVALID_PARAMS = -32602;
    static final int INTERNAL_ERROR = -32603;

    private final int code;
    private final int httpStatus;

    RpcError(int code, String message) {
        this(400, code, message);
    }

    /** @param httpStatus for an error that turns a whole HTTP request away */
    RpcError(int httpStatus, int code, String message) {
        super(message, null, false, false);
        this.httpStatus = httpStatus;
        this.code = code;
    }

    int httpStatus() {
        return httpStatus;
    }

    /** An id that is not a string or an integer is left out. */
    ObjectNode response(JsonNode id) {
        ObjectNode response = Json.object().put("jsonrpc", "2.0");
        if (isId(id)) {
            response.set("id", id);
        }
        response.putObject("error").put("code", code).put("message", getMessage());
        return response;
    }

    static boolean isId(JsonNode id) {
        return id.isTextual() || id.isIntegralNumber();
    }
}
