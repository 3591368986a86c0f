package io.hdmcp.server.http;

import io.hdmcp.config.Settings;
import io.hdmcp.model.error.SetupException;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.SocketAddress;
import io.vertx.core.net.impl.ConnectionBase;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.net.InetSocketAddress;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The address, TLS settings and access checks of one HTTP port. */
public record HttpEndpoint(
        Settings.Http settings,
        int port,
        String portSetting,
        Handler<RoutingContext> accessHandler,
        GracefulShutdown shutdown) {
    private static final Logger LOG = LoggerFactory.getLogger(HttpEndpoint.class);
    /** The certificate is reloaded this often, so that renewing it needs no restart. */
    private static final long CERTIFICATE_RELOAD_MILLIS = 60_000;

    private static final int IDLE_SECONDS = 3600;
    private static final long FLUSH_MILLIS = 1000;
    /** Large enough for a token that lists a few hundred groups. */
    private static final int MAX_HEADER_BYTES = 32 << 10;

    private static final Set<String> HEALTH_PATHS = Set.of("/healthz", "/readyz", "/mcp/health");

    /** Returns a router that answers health probes for anyone, and puts every other route behind the access handler. */
    public Router router(Vertx vertx) {
        Router router = Router.router(vertx);
        router.route().handler(context -> {
            if (isHealthProbe(context.request())) {
                String state = context.request().path().equals("/healthz") ? "ok" : shutdown.readiness();
                context.response()
                        .setStatusCode(state.equals("ok") ? 200 : 503)
                        .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain")
                        .end(state + "\n");
            } else {
                accessHandler.handle(context);
            }
        });
        return router;
    }

    private static boolean isHealthProbe(HttpServerRequest request) {
        return (request.method().equals(HttpMethod.GET) || request.method().equals(HttpMethod.HEAD))
                && HEALTH_PATHS.contains(request.path());
    }

    /**
     * Closes the connection at once, for a client that has stopped reading. Vert.x's own close would wait until the
     * client had read the queued data.
     */
    public static void abortConnection(HttpServerRequest request) {
        var unused =
                ((ConnectionBase) request.connection()).channelHandlerContext().close();
    }

    /** Shuts the server down, allowing a short time for data already written to reach the clients. */
    public static Future<Void> shutDown(@Nullable HttpServer server) {
        return server == null ? Future.succeededFuture() : server.shutdown(FLUSH_MILLIS, TimeUnit.MILLISECONDS);
    }

    public Future<HttpServer> listen(Vertx vertx, Router router) {
        HttpServerOptions options = new HttpServerOptions()
                .setHttp2ClearTextEnabled(false)
                .setHandle100ContinueAutomatically(true)
                .setMaxHeaderSize(MAX_HEADER_BYTES)
                .setIdleTimeout(IDLE_SECONDS);
        Settings.Tls tls = settings.tls();
        if (tls == null) {
            return listen(vertx, router, options);
        }
        Supplier<Future<PemKeyCertOptions>> certificate =
                () -> vertx.executeBlocking(() -> ServerCertificate.read(vertx, tls), false);
        return certificate
                .get()
                .compose(first -> listen(vertx, router, options.setSsl(true).setKeyCertOptions(first)))
                .onSuccess(server -> vertx.setPeriodic(
                        CERTIFICATE_RELOAD_MILLIS,
                        timer -> certificate
                                .get()
                                .compose(renewed -> server.updateSSLOptions(
                                        options.getSslOptions().copy().setKeyCertOptions(renewed)))
                                .onFailure(cause ->
                                        LOG.warn("{} The last good certificate stays in force.", cause.getMessage()))));
    }

    private Future<HttpServer> listen(Vertx vertx, Router router, HttpServerOptions options) {
        return vertx.createHttpServer(options)
                .connectionHandler(shutdown::registerServerChannel)
                .requestHandler(request -> {
                    if (shutdown.isDraining()) {
                        request.response().putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
                    }
                    router.handle(request);
                })
                .listen(SocketAddress.inetSocketAddress(new InetSocketAddress(settings.bind(), port)))
                .recover(cause -> Future.failedFuture(
                        new SetupException("Cannot listen on %s port %d (%s). Set %s to a free port."
                                .formatted(settings.bind().getHostAddress(), port, cause.getMessage(), portSetting))));
    }
}
