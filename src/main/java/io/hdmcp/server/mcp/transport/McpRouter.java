package io.hdmcp.server.mcp.transport;

import io.hdmcp.runtime.Metrics;
import io.hdmcp.runtime.Timers;
import io.hdmcp.server.cluster.ReplicaClient;
import io.hdmcp.server.cluster.RoutableIds;
import io.hdmcp.server.http.AccessHandler;
import io.hdmcp.server.http.HttpEndpoint;
import io.hdmcp.server.http.RequestBodies;
import io.hdmcp.server.mcp.JsonRpcError;
import io.hdmcp.server.mcp.McpDispatcher;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.VerticleBase;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The verticle for the MCP port. One URL serves both HTTP transports, which are told apart by the request's method and
 * session id.
 */
public final class McpRouter extends VerticleBase {
    private static final long KEEP_ALIVE_MILLIS = 2500;
    private static final Set<String> PATHS = Set.of("/", "/mcp", "/mcp/", "/sse", "/sse/");

    private final HttpEndpoint endpoint;
    private final StreamableHttpTransport streamable;
    private final SseTransport sse;
    private final ReplicaClient replicaClient;
    private final Handler<RoutingContext> downloads;
    private final Timers timers;
    /** The GET requests whose notification streams this replica is relaying from the replicas that own the sessions. */
    private final Set<HttpServerRequest> forwardedStreams = new HashSet<>();

    private @Nullable HttpServer server;
    private volatile int port;

    public McpRouter(
            HttpEndpoint endpoint,
            McpDispatcher dispatcher,
            ReplicaClient replicaClient,
            Handler<RoutingContext> downloads,
            Timers timers,
            Metrics metrics) {
        this.endpoint = endpoint;
        this.replicaClient = replicaClient;
        this.downloads = downloads;
        this.timers = timers;
        this.streamable = new StreamableHttpTransport(dispatcher, replicaClient.ids, endpoint.shutdown());
        this.sse = new SseTransport(dispatcher, replicaClient.ids, endpoint.shutdown());
        metrics.gaugeSessions("streamable", streamable::sessionCount);
        metrics.gaugeSessions("sse", sse::sessionCount);
    }

    @Override
    public Future<?> start() {
        Router router = endpoint.router(vertx);
        router.route().handler(downloads).handler(this::route).failureHandler(JsonRpcOverHttp::sendError);
        timers.setPeriodic(KEEP_ALIVE_MILLIS, timer -> streamable.keepAlive());
        timers.setPeriodic(2 * KEEP_ALIVE_MILLIS, timer -> sse.keepAlive());
        return endpoint.listen(vertx, router).onSuccess(listening -> {
            server = listening;
            port = listening.actualPort();
        });
    }

    @Override
    public Future<?> stop() {
        streamable.endAll();
        sse.endAll();
        List.copyOf(forwardedStreams).forEach(HttpEndpoint::abortConnection);
        return HttpEndpoint.shutDown(server);
    }

    private void route(RoutingContext context) {
        HttpServerRequest request = context.request();
        if (!PATHS.contains(request.path())
                && AccessHandler.connectorNameIn(request.path()).isEmpty()) {
            throw new JsonRpcError(404, JsonRpcError.INVALID_REQUEST, "There is nothing at this path. MCP is at /mcp.");
        }
        if (request.method().equals(HttpMethod.POST)) {
            RequestBodies.read(context, body -> route(context, body));
        } else {
            route(context, Buffer.buffer());
        }
    }

    private void route(RoutingContext context, Buffer body) {
        HttpServerRequest request = context.request();
        String sseSession = request.query() != null && request.method().equals(HttpMethod.POST)
                ? request.getParam(SseTransport.SESSION_PARAMETER)
                : null;
        Optional<RoutableIds.Owner> owner = replicaClient.ownerFor(
                context, sseSession != null ? sseSession : request.getHeader(StreamableHttpTransport.SESSION_HEADER));
        if (owner.isPresent()) {
            forward(context, owner.get(), body);
            return;
        }
        switch (request.method().name()) {
            case "POST" -> {
                if (sseSession != null) {
                    sse.post(context, JsonRpcOverHttp.parse(context, body));
                } else {
                    streamable.post(context, JsonRpcOverHttp.parse(context, body));
                }
            }
            case "GET" -> {
                if (request.headers().contains(StreamableHttpTransport.SESSION_HEADER)) {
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

    private void forward(RoutingContext context, RoutableIds.Owner owner, Buffer body) {
        HttpServerRequest request = context.request();
        Future<Void> forwarded =
                replicaClient.forwardToMcp(context, owner, body).onFailure(context::fail);
        if (request.method().equals(HttpMethod.GET)) {
            forwardedStreams.add(request);
            forwarded.onComplete(ended -> forwardedStreams.remove(request));
        } else {
            endpoint.shutdown().track(forwarded);
        }
    }

    /** Returns the listening port, once the verticle has started. */
    public int port() {
        return port;
    }
}
