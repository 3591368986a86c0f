package io.hdmcp.server.mcp.transport;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.hdmcp.auth.RequestRejectedException;
import io.hdmcp.model.Json;
import io.hdmcp.server.cluster.ReplicaClient;
import io.hdmcp.server.http.RefusalLog;
import io.hdmcp.server.mcp.JsonRpc;
import io.hdmcp.server.mcp.JsonRpcError;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;

/** Code shared by the two HTTP transports, Streamable HTTP and HTTP+SSE. */
final class JsonRpcOverHttp {
    static final String VERSION_HEADER = "MCP-Protocol-Version";

    private static final String BODY_KEY = "json";

    private JsonRpcOverHttp() {}

    static JsonNode parse(RoutingContext context, Buffer bytes) {
        JsonNode body = JsonRpc.parse(bytes.getBytes());
        context.put(BODY_KEY, body);
        return body;
    }

    /** Resets the connection if the body cannot be serialized or written, so that the client is not left waiting. */
    static void sendJson(HttpServerResponse response, JsonNode body) {
        Future.succeededFuture(body)
                .map(Json::bytes)
                .compose(bytes -> response.putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                        .end(Buffer.buffer(bytes)))
                .onFailure(failed -> response.reset());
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
        RefusalLog.record(context.request(), error.httpStatus(), String.valueOf(error.getMessage()));
        JsonNode body = context.get(BODY_KEY, MissingNode.getInstance());
        sendJson(context.response().setStatusCode(error.httpStatus()), error.response(body.path("id")));
    }

    static JsonRpcError unknownSession() {
        return new JsonRpcError(
                404, JsonRpcError.INVALID_REQUEST, "There is no such session; it may have expired. Initialize again.");
    }
}
