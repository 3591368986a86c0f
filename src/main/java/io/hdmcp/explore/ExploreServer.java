package io.hdmcp.explore;

import io.hdmcp.access.Listener;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.handler.BodyHandler;

/** The verticle behind Data Explore's port: its page, and a way for that page to the service. */
public final class ExploreServer extends VerticleBase {
    private static final String CONTENT_POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    private static final int MAX_BODY_BYTES = 1 << 20;

    private final Listener listener;
    private final Upstream upstream;
    private final Assets assets = new Assets();
    private volatile int port;

    public ExploreServer(Listener listener, Upstream upstream) {
        this.listener = listener;
        this.upstream = upstream;
    }

    @Override
    public Future<?> start() {
        Router router = listener.router(vertx);
        router.route().handler(context -> {
            context.response()
                    .putHeader("Content-Security-Policy", CONTENT_POLICY)
                    .putHeader("X-Content-Type-Options", "nosniff")
                    .putHeader("Referrer-Policy", "same-origin");
            context.next();
        });
        router.post("/api/*").handler(BodyHandler.create(false).setBodyLimit(MAX_BODY_BYTES));
        router.post("/api/mcp").handler(upstream::toMcp);
        router.postWithRegex("/api/v1/query(/\\p{XDigit}+/answer)?")
                .handler(context ->
                        upstream.toStream(context, context.normalizedPath().substring("/api".length())));
        router.get().handler(assets::serve);
        return listener.listen(vertx, router).onSuccess(server -> port = server.actualPort());
    }

    /** Known once started. */
    public int port() {
        return port;
    }
}
