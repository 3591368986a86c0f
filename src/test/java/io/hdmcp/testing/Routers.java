package io.hdmcp.testing;

import io.hdmcp.access.Drain;
import io.hdmcp.access.Gate;
import io.hdmcp.access.Hops;
import io.hdmcp.access.Listener;
import io.hdmcp.access.Signer;
import io.hdmcp.config.Settings;
import io.hdmcp.failure.Timers;
import io.hdmcp.mcp.Dispatcher;
import io.hdmcp.mcp.McpRouter;
import io.hdmcp.mcp.Offer;
import io.hdmcp.metrics.Metrics;
import io.hdmcp.query.Queries;
import io.hdmcp.replica.Ids;
import io.hdmcp.replica.Replicas;
import io.hdmcp.stream.StreamRouter;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.time.Clock;

/** Makes the HTTP verticles for a test to deploy, each on a free port and with no other replica. */
public final class Routers {
    private static final Signer SIGNER = Signer.of(null);

    private Routers() {}

    public static McpRouter mcp(Vertx vertx, Settings settings, String version, Offer catalog) {
        return new McpRouter(
                endpoint(vertx, settings),
                new Dispatcher(version, catalog, SIGNER, null),
                replicaClient(vertx, settings),
                Timers.of(vertx),
                Metrics.disabled());
    }

    public static StreamRouter stream(Vertx vertx, Settings settings, Queries coordinator) {
        return new StreamRouter(
                endpoint(vertx, settings), coordinator, settings.memory(), replicaClient(vertx, settings));
    }

    public static Listener endpoint(Vertx vertx, Settings settings) {
        Gate accessHandler = new Gate(vertx, Timers.of(vertx), settings, caller -> Future.succeededFuture(), null);
        return new Listener(settings.http(), 0, "the port", accessHandler, new Drain());
    }

    private static Replicas replicaClient(Vertx vertx, Settings settings) {
        return new Replicas(vertx, settings, new Ids(SIGNER), new Hops(SIGNER, Clock.systemUTC()), Metrics.disabled());
    }
}
