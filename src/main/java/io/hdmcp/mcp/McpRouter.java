package io.hdmcp.mcp;

import io.hdmcp.access.Gate;
import io.hdmcp.access.Listener;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.util.Set;

/** The verticle behind the MCP port. One URL suits every client: the method and the session tell the transports apart. */
public final class McpRouter extends VerticleBase {
    private static final long KEEP_ALIVE_MILLIS = 2500;
    private static final Set<String> PATHS = Set.of("/", "/mcp", "/mcp/", "/sse", "/sse/");

    private final Listener listener;
    private final StreamableTransport streamable;
    private final SseTransport sse;
    private volatile int port;

    public McpRouter(Listener listener, Dispatcher dispatcher) {
        this.listener = listener;
        this.streamable = new StreamableTransport(dispatcher);
        this.sse = new SseTransport(dispatcher);
    }

    @Override
    public Future<?> start() {
        Router router = listener.router(vertx);
        router.route().handler(this::route).failureHandler(Http::refuse);
        vertx.setPeriodic(KEEP_ALIVE_MILLIS, timer -> streamable.keepAlive());
        vertx.setPeriodic(2 * KEEP_ALIVE_MILLIS, timer -> sse.keepAlive());
        return listener.listen(vertx, router).onSuccess(server -> port = server.actualPort());
    }

    private void route(RoutingContext context) {
        HttpServerRequest request = context.request();
        if (!PATHS.contains(request.path()) && Gate.proxyIn(request.path()).isEmpty()) {
            throw new RpcError(404, RpcError.INVALID_REQUEST, "There is nothing at this path. MCP is at /mcp.");
        }
        switch (request.method().name()) {
            case "POST" ->
                Http.readBody(context, body -> {
                    if (request.query() != null && context.queryParams().contains(SseTransport.SESSION_PARAMETER)) {
                        sse.post(context, body);
                    } else {
                        streamable.post(context, body);
                    }
                });
            case "GET" -> {
                if (request.headers().contains(StreamableTransport.SESSION_HEADER)) {
                    streamable.get(context);
                } else {
                    sse.open(context);
                }
            }
            case "DELETE" -> streamable.delete(context);
            default ->
                context.response()
                        .setStatusCode(405)
                        .putHeader(HttpHeaders.ALLOW, "GET, POST, DELETE")
                        .end();
        }
    }

    /** Known once started. */
    public int port() {
        return port;
    }
}
