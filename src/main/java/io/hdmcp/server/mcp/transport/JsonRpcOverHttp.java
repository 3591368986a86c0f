package io.hdmcp.server.mcp.transport;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.hdmcp.auth.RequestRejectedException;
import io.hdmcp.model.Json;
import io.hdmcp.server.cluster.ReplicaClient;
import io.hdmcp.server.mcp.JsonRpc;
import io.hdmcp.server.mcp.JsonRpcError;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufOutputStream;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.internal.buffer.BufferInternal;
import io.vertx.ext.web.RoutingContext;

/** What the two HTTP transports do alike. */
final class JsonRpcOverHttp {
    static final String VERSION_HEADER = "MCP-Protocol-Version";

    private static final String BODY_KEY = "json";
    private static final int INITIAL_BUFFER_BYTES = 16 << 10;

    private JsonRpcOverHttp() {}

    static JsonNode parse(RoutingContext context, Buffer bytes) {
        JsonNode body = JsonRpc.parse(bytes.getBytes());
        context.put(BODY_KEY, body);
        return body;
    }

    /** Written straight into a buffer that the socket can take, as a copy would cost a tenth of a small call. */
    static void sendJson(HttpServerResponse response, JsonNode body) {
        ByteBuf bytes = PooledByteBufAllocator.DEFAULT.directBuffer(INITIAL_BUFFER_BYTES);
        Future.succeededFuture()
                .compose(begun -> {
                    Json.write(body, new ByteBufOutputStream(bytes));
                    return response.putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                            .end(BufferInternal.buffer(Unpooled.unreleasableBuffer(bytes)));
                })
                .onComplete(sent -> bytes.release(), failed -> {
                    bytes.release();
                    response.reset();
                });
    }

    /** Turns a failed request into a JSON-RPC error. */
    static void sendError(RoutingContext context) {
        if (context.response().closed() || context.response().headWritten()) {
            return;
        }
        JsonRpcError error = context.statusCode() / 100 == 4
                ? new JsonRpcError(context.statusCode(), JsonRpcError.INVALID_REQUEST, "The HTTP request is malformed.")
                : context.failure() instanceof RequestRejectedException rejection
                        ? new JsonRpcError(rejection.status, JsonRpcError.INVALID_REQUEST, rejection.getMessage())
                        : context.failure() instanceof ReplicaClient.UnreachableException
                                ? unknownSession()
                                : JsonRpcError.from(context.failure());
        JsonNode body = context.get(BODY_KEY, MissingNode.getInstance());
        sendJson(context.response().setStatusCode(error.httpStatus()), error.response(body.path("id")));
    }

    static JsonRpcError unknownSession() {
        return new JsonRpcError(
                404, JsonRpcError.INVALID_REQUEST, "There is no such session; it may have expired. Initialize again.");
    }
}
