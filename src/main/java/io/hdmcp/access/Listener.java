package io.hdmcp.access;

import io.hdmcp.failure.SetupException;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.SocketAddress;
import io.vertx.ext.web.Router;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

/** Where an HTTP port listens, and whom it lets in. */
public record Listener(InetAddress address, int port, String portSetting, Gate gate) {
    private static final int IDLE_SECONDS = 3600;

    /** A router on which the health probes are open and every later route is behind the gate. */
    public Router router(Vertx vertx) {
        Router router = Router.router(vertx);
        // The ports open last, so to answer at all is to be ready.
        for (String probe : List.of("/healthz", "/readyz", "/mcp/health")) {
            router.route(probe)
                    .method(HttpMethod.GET)
                    .method(HttpMethod.HEAD)
                    .handler(context -> context.response()
                            .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain")
                            .end("ok\n"));
        }
        router.route().handler(gate);
        return router;
    }

    public Future<HttpServer> listen(Vertx vertx, Router router) {
        HttpServerOptions options = new HttpServerOptions()
                .setHttp2ClearTextEnabled(false)
                .setHandle100ContinueAutomatically(true)
                .setIdleTimeout(IDLE_SECONDS);
        return vertx.createHttpServer(options)
                .requestHandler(router)
                .listen(SocketAddress.inetSocketAddress(new InetSocketAddress(address, port)))
                .recover(cause -> Future.failedFuture(
                        new SetupException("Cannot listen on %s port %d (%s). Set %s to a free port."
                                .formatted(address.getHostAddress(), port, cause.getMessage(), portSetting))));
    }
}
