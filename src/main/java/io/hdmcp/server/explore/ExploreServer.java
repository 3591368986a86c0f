package io.hdmcp.server.explore;

import io.hdmcp.auth.RequestRejectedException;
import io.hdmcp.server.http.AccessHandler;
import io.hdmcp.server.http.HttpEndpoint;
import io.hdmcp.server.http.RequestBodies;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServer;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import org.jspecify.annotations.Nullable;

/** The verticle for Data Explore's port. It serves the page, and forwards the page's API requests to the service. */
public final class ExploreServer extends VerticleBase {
    private static final String CONTENT_POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    private final HttpEndpoint endpoint;
    private final ApiForwarder forwarder;
    private final StaticAssets assets = new StaticAssets();
    private @Nullable HttpServer server;
    private volatile int port;

    public ExploreServer(HttpEndpoint endpoint, ApiForwarder forwarder) {
        this.endpoint = endpoint;
        this.forwarder = forwarder;
    }

    @Override
    public Future<?> start() {
        Router router = endpoint.router(vertx);
        router.route().handler(context -> {
            context.response()
                    .putHeader("Content-Security-Policy", CONTENT_POLICY)
                    .putHeader("X-Content-Type-Options", "nosniff")
                    .putHeader("Referrer-Policy", "same-origin");
            context.next();
        });
        router.post("/api/mcp")
                .handler(context -> RequestBodies.read(
                        context, body -> endpoint.shutdown().track(forwarder.forwardToMcp(context, body))));
        router.postWithRegex("/api/v1/query(/[\\w-]+/answer)?")
                .handler(context -> RequestBodies.read(context, body -> forwardToStream(context, body)));
        router.getWithRegex("/api/v1/exports/[\\w.-]+").handler(context -> forwardToStream(context, Buffer.buffer()));
        router.route().failureHandler(context -> {
            if (context.failure() instanceof RequestRejectedException rejection) {
                AccessHandler.send(context, rejection);
            } else {
                context.next();
            }
        });
        router.get().handler(assets::serve);
        return endpoint.listen(vertx, router).onSuccess(listening -> {
            server = listening;
            port = listening.actualPort();
        });
    }

    private void forwardToStream(RoutingContext context, Buffer body) {
        String path = context.normalizedPath().substring("/api".length());
        endpoint.shutdown().track(forwarder.forwardToStream(context, path, body));
    }

    @Override
    public Future<?> stop() {
        return HttpEndpoint.shutDown(server);
    }

    /** Returns the listening port, once the verticle has started. */
    public int port() {
        return port;
    }
}
