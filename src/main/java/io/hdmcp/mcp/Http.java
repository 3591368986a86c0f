package io.hdmcp.mcp;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.io.IOException;
import java.util.Locale;

/** What the two HTTP transports do alike. */
final class Http {
    static final int MAX_BODY_BYTES = 1 << 20;
    static final String EVENT_STREAM = "text/event-stream";

    private static final String BODY = "json";

    private Http() {}

    /** Also what stops a web page from posting here without the browser asking first. */
    static void requireJson(RoutingContext context) {
        String type = requireNonNullElse(context.request().getHeader(HttpHeaders.CONTENT_TYPE), "");
        if (!type.toLowerCase(Locale.ROOT).matches("application/json\\s*(;.*)?")) {
            throw new RpcError(415, RpcError.INVALID_REQUEST, "Send the header Content-Type: application/json.");
        }
        context.next();
    }

    static JsonNode body(RoutingContext context) {
        if (context.body().isEmpty()) {
            throw new RpcError(RpcError.PARSE_ERROR, "The body is empty. Send one JSON-RPC message.");
        }
        try {
            JsonNode body = Json.parse(context.body().buffer().getBytes());
            context.put(BODY, body);
            return body;
        } catch (IOException broken) {
            String cause =
                    broken instanceof JsonProcessingException json ? json.getOriginalMessage() : broken.getMessage();
            throw new RpcError(
                    RpcError.PARSE_ERROR, "The body is not JSON: " + Failure.quote(String.valueOf(cause)) + ".");
        }
    }

    static void sendJson(HttpServerResponse response, JsonNode body) {
        response.putHeader(HttpHeaders.CONTENT_TYPE, "application/json").end(Buffer.buffer(Json.bytes(body)));
    }

    /** Turns a failed request into a JSON-RPC error. */
    static void refuse(RoutingContext context) {
        if (context.response().closed() || context.response().headWritten()) {
            return;
        }
        RpcError error;
        if (context.failure() instanceof RpcError thrown) {
            error = thrown;
        } else if (context.statusCode() == 413) {
            error = new RpcError(413, RpcError.INVALID_REQUEST, "The body is larger than 1 MiB.");
        } else if (context.statusCode() / 100 == 4) {
            error = new RpcError(context.statusCode(), RpcError.INVALID_REQUEST, "The HTTP request is malformed.");
        } else {
            error = new RpcError(
                    500,
                    RpcError.INTERNAL_ERROR,
                    Failure.from(context.failure()).getMessage());
        }
        JsonNode body = context.get(BODY, MissingNode.getInstance());
        sendJson(context.response().setStatusCode(error.httpStatus()), error.response(body.path("id")));
    }

    static RpcError unknownSession() {
        return new RpcError(
                404, RpcError.INVALID_REQUEST, "There is no such session; it may have expired. Initialize again.");
    }
}
