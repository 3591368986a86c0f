package io.hdmcp.server.mcp.transport;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.FairLimit;
import io.hdmcp.server.cluster.RoutableIds;
import io.hdmcp.server.http.AccessHandler;
import io.hdmcp.server.http.EventStream;
import io.hdmcp.server.http.GracefulShutdown;
import io.hdmcp.server.http.HttpEndpoint;
import io.hdmcp.server.mcp.JsonRpcError;
import io.hdmcp.server.mcp.McpDispatcher;
import io.hdmcp.server.mcp.McpSession;
import io.hdmcp.server.mcp.TransportContext;
import io.vertx.ext.web.RoutingContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The HTTP+SSE transport. A GET opens a session's stream, the client posts its messages, and every response is sent on
 * the stream.
 */
final class SseTransport {
    static final String SESSION_PARAMETER = "sessionId";

    private static final int MAX_STREAMS = 20_000;

    private final McpDispatcher dispatcher;
    private final RoutableIds ids;
    private final GracefulShutdown shutdown;
    private final FairLimit limit = new FairLimit(MAX_STREAMS);
    private final Map<String, Client> clients = new HashMap<>();

    private record Client(McpSession session, EventStream stream) {}

    SseTransport(McpDispatcher dispatcher, RoutableIds ids, GracefulShutdown shutdown) {
        this.ids = ids;
        this.shutdown = shutdown;
        this.dispatcher = dispatcher;
    }

    void open(RoutingContext context) {
        Caller caller = AccessHandler.callerOf(context);
        FairLimit.Lease lease =
                limit.newLease(caller.sessionLimitTenant(), () -> HttpEndpoint.abortConnection(context.request()));
        if (!lease.tryGrow(1)) {
            throw new JsonRpcError(
                    503,
                    JsonRpcError.INTERNAL_ERROR,
                    "There are " + MAX_STREAMS
                            + " open streams, which is the limit, and you already have your share of them. Close some, or try again later.");
        }
        String id = ids.next();
        Client client = new Client(new McpSession(caller.withSession(id)), new EventStream(context.request()));
        clients.put(id, client);
        dispatcher.subscribers.add(client.session(), client.stream()::send, client.session().lifetime);
        context.response().closeHandler(closed -> {
            lease.release();
            clients.remove(id);
            client.session().end();
        });
        // The URL has no path, so it resolves against the URL that the client opened, even behind a reverse proxy that
        // rewrites paths.
        client.stream().send("endpoint", "?" + SESSION_PARAMETER + "=" + id);
    }

    void post(RoutingContext context, JsonNode body) {
        Client client = clients.get(context.request().getParam(SESSION_PARAMETER));
        if (client == null || !client.session().owner.hasSameIdentityAs(AccessHandler.callerOf(context))) {
            throw JsonRpcOverHttp.unknownSession();
        }
        shutdown.track(dispatcher.dispatch(
                        body,
                        new TransportContext(
                                client.session(),
                                client.stream()::send,
                                new Cancellation(),
                                AccessHandler.callerOf(context).trace())))
                .onSuccess(response -> response.ifPresent(client.stream()::send));
        context.response().setStatusCode(202).end();
    }

    void keepAlive() {
        List.copyOf(clients.values()).forEach(client -> client.stream().keepAlive());
    }

    int sessionCount() {
        return clients.size();
    }

    void endAll() {
        List.copyOf(clients.values()).forEach(client -> client.stream().end());
    }
}
