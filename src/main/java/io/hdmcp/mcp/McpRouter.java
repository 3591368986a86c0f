package io.hdmcp.mcp;

import io.hdmcp.access.Listener;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.VerticleBase;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.BodyHandler;
import java.util.List;

/** The verticle behind the MCP port. One URL suits both transports: the method and the session tell them apart. */
public final class McpRouter extends VerticleBase {
    private static final long KEEP_ALIVE_MILLIS = 10_000;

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
        router.route().failureHandler(Http::refuse);
        for (String path : List.of("/", "/mcp")) {
            onPost(router, path, streamable::post);
            router.get(path).handler(this::get);
            router.delete(path).handler(streamable::delete);
        }
        router.get("/sse").handler(sse::open);
        // Where the stream's relative URL leads, from each path that opens one, with or without a closing slash.
        for (String path : List.of("/messages", "/mcp/messages", "/sse/messages")) {
            onPost(router, path, sse::post);
        }
        vertx.setPeriodic(KEEP_ALIVE_MILLIS, timer -> sse.keepAlive());
        return listener.listen(vertx, router).onSuccess(server -> port = server.actualPort());
    }

    private static void onPost(Router router, String path, Handler<RoutingContext> handler) {
        router.post(path).handler(Http::requireJson);
        router.post(path)
                .handler(BodyHandler.create(false).setBodyLimit(Http.MAX_BODY_BYTES))
                .handler(handler);
    }

    private void get(RoutingContext context) {
        if (context.request().headers().contains(StreamableTransport.SESSION_HEADER)) {
            streamable.get(context);
        } else {
            sse.open(context);
        }
    }

    /** Known once started. */
    public int port() {
        return port;
    }
}
