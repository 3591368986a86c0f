package io.hdmcp.mcp;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.hdmcp.json.Json;
import io.netty.buffer.Unpooled;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.internal.buffer.BufferInternal;
import io.vertx.ext.web.RoutingContext;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** What the two HTTP transports do alike. */
final class Http {
    static final String VERSION_HEADER = "MCP-Protocol-Version";

    private static final Pattern JSON_TYPE = Pattern.compile("(?i)application/json\\s*(;.*)?");
    private static final String BODY = "json";

    private Http() {}

    /** Gives {@code handler} a POST's message. The type is also what stops a web page from posting here unasked. */
    static void readBody(RoutingContext context, Consumer<JsonNode> handler) {
        HttpServerRequest request = context.request();
        if (!JSON_TYPE
                .matcher(requireNonNullElse(request.getHeader(HttpHeaders.CONTENT_TYPE), ""))
                .matches()) {
            throw new RpcError(415, RpcError.INVALID_REQUEST, "Send the header Content-Type: application/json.");
        }
        if (Long.parseLong(requireNonNullElse(request.getHeader(HttpHeaders.CONTENT_LENGTH), "0")) > Rpc.MAX_BYTES) {
            throw Rpc.tooLarge();
        }
        Buffer bytes = Buffer.buffer();
        request.handler(part -> {
            if (bytes.appendBuffer(part).length() > Rpc.MAX_BYTES) {
                request.handler(null).endHandler(null);
                context.fail(Rpc.tooLarge());
            }
        });
        request.endHandler(ended -> {
            try {
                JsonNode body = Rpc.parse(bytes.getBytes());
                context.put(BODY, body);
                handler.accept(body);
            } catch (RuntimeException refused) {
                context.fail(refused);
            }
        });
    }

    static void sendJson(HttpServerResponse response, JsonNode body) {
        response.putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                .end(BufferInternal.buffer(Unpooled.wrappedBuffer(Json.bytes(body))));
    }

    /** Turns a failed request into a JSON-RPC error. */
    static void refuse(RoutingContext context) {
        if (context.response().closed() || context.response().headWritten()) {
            return;
        }
        RpcError error = context.statusCode() / 100 == 4
                ? new RpcError(context.statusCode(), RpcError.INVALID_REQUEST, "The HTTP request is malformed.")
                : RpcError.from(context.failure());
        JsonNode body = context.get(BODY, MissingNode.getInstance());
        sendJson(context.response().setStatusCode(error.httpStatus()), error.response(body.path("id")));
    }

    static RpcError unknownSession() {
        return new RpcError(
                404, RpcError.INVALID_REQUEST, "There is no such session; it may have expired. Initialize again.");
    }
}
