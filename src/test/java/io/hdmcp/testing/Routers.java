package io.hdmcp.testing;

import io.hdmcp.auth.HmacSigner;
import io.hdmcp.auth.ReplicaAuthHeader;
import io.hdmcp.config.Settings;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.runtime.FairLimit;
import io.hdmcp.runtime.Metrics;
import io.hdmcp.runtime.Timers;
import io.hdmcp.server.cluster.ReplicaClient;
import io.hdmcp.server.cluster.RoutableIds;
import io.hdmcp.server.http.AccessHandler;
import io.hdmcp.server.http.GracefulShutdown;
import io.hdmcp.server.http.HttpEndpoint;
import io.hdmcp.server.mcp.McpCatalog;
import io.hdmcp.server.mcp.McpDispatcher;
import io.hdmcp.server.mcp.transport.McpRouter;
import io.hdmcp.server.stream.StreamRouter;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.ext.web.RoutingContext;
import java.time.Clock;

/** Creates the HTTP verticles for a test to deploy, each on a free port and with no other replica. */
public final class Routers {
    private static final HmacSigner SIGNER = HmacSigner.of(null);

    private Routers() {}

    public static McpRouter mcp(Vertx vertx, Settings settings, String version, McpCatalog catalog) {
        return new McpRouter(
                endpoint(vertx, settings),
                new McpDispatcher(version, catalog, SIGNER, null),
                replicaClient(vertx, settings),
                RoutingContext::next,
                Timers.of(vertx),
                Metrics.disabled());
    }

    public static StreamRouter stream(Vertx vertx, Settings settings, CoordinatorClient coordinator) {
        return new StreamRouter(
                endpoint(vertx, settings),
                coordinator,
                (caller, name, arguments, consent, rows) -> {
                    throw new UnsupportedOperationException();
                },
                settings.memory().spillParent(),
                new FairLimit(settings.memory().spillBytes()),
                replicaClient(vertx, settings));
    }

    public static HttpEndpoint endpoint(Vertx vertx, Settings settings) {
        AccessHandler accessHandler =
                new AccessHandler(vertx, Timers.of(vertx), settings, caller -> Future.succeededFuture(), null);
        return new HttpEndpoint(settings.http(), 0, "the port", accessHandler, new GracefulShutdown());
    }

    private static ReplicaClient replicaClient(Vertx vertx, Settings settings) {
        return new ReplicaClient(
                vertx,
                settings,
                new RoutableIds(SIGNER),
                new ReplicaAuthHeader(SIGNER, Clock.systemUTC()),
                Metrics.disabled());
    }
}
