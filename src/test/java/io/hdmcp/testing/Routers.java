package io.hdmcp.testing;

import io.hdmcp.access.AccessHandler;
import io.hdmcp.access.GracefulShutdown;
import io.hdmcp.access.HmacSigner;
import io.hdmcp.access.HttpEndpoint;
import io.hdmcp.access.ReplicaAuthHeader;
import io.hdmcp.config.Settings;
import io.hdmcp.failure.Timers;
import io.hdmcp.mcp.McpCatalog;
import io.hdmcp.mcp.McpDispatcher;
import io.hdmcp.mcp.McpRouter;
import io.hdmcp.metrics.Metrics;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.replica.ReplicaClient;
import io.hdmcp.replica.RoutableIds;
import io.hdmcp.stream.StreamRouter;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.time.Clock;

/** Makes the HTTP verticles for a test to deploy, each on a free port and with no other replica. */
public final class Routers {
    private static final HmacSigner SIGNER = HmacSigner.of(null);

    private Routers() {}

    public static McpRouter mcp(Vertx vertx, Settings settings, String version, McpCatalog catalog) {
        return new McpRouter(
                endpoint(vertx, settings),
                new McpDispatcher(version, catalog, SIGNER, null),
                replicaClient(vertx, settings),
                Timers.of(vertx),
                Metrics.disabled());
    }

    public static StreamRouter stream(Vertx vertx, Settings settings, CoordinatorClient coordinator) {
        return new StreamRouter(
                endpoint(vertx, settings), coordinator, settings.memory(), replicaClient(vertx, settings));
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
