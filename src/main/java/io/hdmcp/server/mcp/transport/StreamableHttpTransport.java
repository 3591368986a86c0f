package io.hdmcp.server.mcp.transport;

import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.server.cluster.RoutableIds;
import io.hdmcp.server.http.AccessHandler;
import io.hdmcp.server.http.EventStream;
import io.hdmcp.server.http.GracefulShutdown;
import io.hdmcp.server.mcp.JsonRpc;
import io.hdmcp.server.mcp.JsonRpcError;
import io.hdmcp.server.mcp.McpDispatcher;
import io.hdmcp.server.mcp.McpRevision;
import io.hdmcp.server.mcp.McpSession;
import io.hdmcp.server.mcp.StatelessRequests;
import io.hdmcp.server.mcp.ToolListSubscribers;
import io.hdmcp.server.mcp.TransportContext;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The Streamable HTTP transport, with or without a session. Each POST is answered in its own HTTP response. */
final class StreamableHttpTransport {
    static final String SESSION_HEADER = "Mcp-Session-Id";

    private static final int MAX_SESSIONS = 20_000;

    private final McpDispatcher dispatcher;
    private final RoutableIds ids;
    private final GracefulShutdown shutdown;
    private final SessionStore sessions = new SessionStore(MAX_SESSIONS, Duration.ofHours(4), System::nanoTime);
    /**
     * The open responses whose clients accept an event stream. The value is true once the response is due for
     * keep-alives, which for a POST is after it has waited through one keep-alive round.
     */
    private final Map<EventStream, Boolean> keepAliveStreams = new HashMap<>();

    /** The cancellation that ends each session's notification stream. */
    private final Map<McpSession, Cancellation> notificationStreams = new HashMap<>();

    /** The cancellation that ends each {@code subscriptions/listen} request. */
    private final Set<Cancellation> subscriptions = new HashSet<>();

    StreamableHttpTransport(McpDispatcher dispatcher, RoutableIds ids, GracefulShutdown shutdown) {
        this.ids = ids;
        this.shutdown = shutdown;
        this.dispatcher = dispatcher;
    }

    void post(RoutingContext context, JsonNode body) {
        HttpServerRequest request = context.request();
        HttpServerResponse response = context.response();
        boolean stateless = StatelessRequests.isStateless(body)
                || McpRevision.STATELESS.date.equals(request.getHeader(JsonRpcOverHttp.VERSION_HEADER));
        boolean handshake = !stateless && JsonRpc.isInitialize(body);
        McpSession session = stateless
                ? statelessSession(context, body)
                : handshake
                        ? new McpSession(AccessHandler.callerOf(context).withSession(ids.next()))
                        : sessionFor(context);
        EventStream stream = new EventStream(request);
        boolean acceptsStream =
                requireNonNullElse(request.getHeader(HttpHeaders.ACCEPT), "").contains(EventStream.CONTENT_TYPE);
        Cancellation disconnection = new Cancellation();
        Future<Optional<JsonNode>> answered = dispatcher.dispatch(
                body,
                new TransportContext(
                        session,
                        acceptsStream ? stream::send : null,
                        disconnection,
                        AccessHandler.callerOf(context).trace()));
        if (!answered.isComplete()) {
            // Streams cannot be resumed, so the work is cancelled when its connection closes.
            response.closeHandler(closed -> disconnection.cancel(new Failure(CANCELLED, "The client disconnected.")));
            if (body.path("method").asText().equals(ToolListSubscribers.LISTEN_METHOD)) {
                subscriptions.add(disconnection);
                answered.onComplete(ended -> subscriptions.remove(disconnection));
            } else {
                shutdown.track(answered);
            }
            if (acceptsStream) {
                keepAliveStreams.put(stream, false);
                answered.onComplete(ended -> keepAliveStreams.remove(stream));
            }
        }
        answered.onFailure(context::fail).onSuccess(answer -> {
            if (stream.hasStarted()) {
                answer.ifPresent(stream::send);
                response.end();
            } else if (answer.isPresent()) {
                if (handshake && answer.get().has("result")) {
                    response.putHeader(SESSION_HEADER, sessions.add(session));
                }
                if (stateless) {
                    response.setStatusCode(
                            switch (answer.get().path("error").path("code").asInt()) {
                                case JsonRpcError.METHOD_NOT_FOUND -> 404;
                                case JsonRpcError.MISSING_CAPABILITY -> 400;
                                default -> 200;
                            });
                }
                JsonRpcOverHttp.sendJson(response, answer.get());
            } else if (JsonRpc.expectsResponse(body)) {
                // A cancelled call must get no JSON-RPC response, and only an event stream can end without one.
                response.putHeader(HttpHeaders.CONTENT_TYPE, EventStream.CONTENT_TYPE)
                        .end();
            } else {
                response.setStatusCode(202).end();
            }
        });
    }

    int sessionCount() {
        return sessions.size();
    }

    /** Ends the subscriptions and notification streams, which would never end by themselves. */
    void endAll() {
        Failure stopping = new Failure(CANCELLED, "The service is stopping. Connect again.");
        Stream.concat(subscriptions.stream(), notificationStreams.values().stream())
                .toList()
                .forEach(stream -> stream.cancel(stopping));
    }

    /**
     * Sends keep-alives. A new response is skipped for one round, so that a quick answer stays plain JSON and only a
     * slow answer becomes an event stream.
     */
    void keepAlive() {
        for (EventStream stream : List.copyOf(keepAliveStreams.keySet())) {
            if (Boolean.TRUE.equals(keepAliveStreams.replace(stream, true))) {
                stream.keepAlive();
            }
        }
    }

    /** Opens the stream that notifies the session of changes to its tools, replacing any earlier such stream. */
    void get(RoutingContext context) {
        McpSession session = sessionFor(context);
        if (!dispatcher.subscribers.toolsCanChange) {
            context.response()
                    .setStatusCode(405)
                    .putHeader(HttpHeaders.ALLOW, "POST, DELETE")
                    .end();
            return;
        }
        EventStream stream = new EventStream(context.request());
        Cancellation streamCancellation = new Cancellation();
        Failure ended = new Failure(CANCELLED, "The stream has ended.");
        Optional.ofNullable(notificationStreams.put(session, streamCancellation))
                .ifPresent(older -> older.cancel(ended));
        keepAliveStreams.put(stream, true);
        Promise<Void> closed = Promise.promise();
        streamCancellation.onCancel(reason -> {
            notificationStreams.remove(session, streamCancellation);
            keepAliveStreams.remove(stream);
            closed.complete();
            context.response().end();
        });
        var unused = session.lifetime.onCancelDuring(closed.future(), streamCancellation::cancel);
        context.response().closeHandler(gone -> streamCancellation.cancel(ended));
        dispatcher.subscribers.add(session, stream::send, streamCancellation);
        stream.keepAlive();
    }

    void delete(RoutingContext context) {
        String id = context.request().getHeader(SESSION_HEADER);
        if (id == null) {
            throw new JsonRpcError(
                    JsonRpcError.INVALID_REQUEST, "DELETE needs the " + SESSION_HEADER + " of the session to end.");
        }
        // This fails unless the session is the caller's own.
        sessionFor(context);
        sessions.end(id);
        context.response().end();
    }

    private static McpSession statelessSession(RoutingContext context, JsonNode body) {
        if (body.isObject() && JsonRpc.expectsResponse(body)) {
            JsonRpc.checkEnvelope(body);
            StatelessHeaders.check(context.request().headers(), body);
        }
        McpSession session = new McpSession(AccessHandler.callerOf(context));
        session.revision = McpRevision.STATELESS;
        return session;
    }

    private McpSession sessionFor(RoutingContext context) {
        Optional<McpRevision> declared = Optional.ofNullable(
                        context.request().getHeader(JsonRpcOverHttp.VERSION_HEADER))
                .map(StreamableHttpTransport::revision);
        String id = context.request().getHeader(SESSION_HEADER);
        if (id != null) {
            return sessions.use(id, AccessHandler.callerOf(context)).orElseThrow(JsonRpcOverHttp::unknownSession);
        }
        McpSession session = new McpSession(AccessHandler.callerOf(context));
        declared.ifPresent(revision -> session.revision = revision);
        return session;
    }

    private static McpRevision revision(String date) {
        return McpRevision.findHandshakeRevision(date)
                .orElseThrow(() -> JsonRpcError.unsupportedVersion(
                        JsonRpcOverHttp.VERSION_HEADER + " " + Failure.quote(date)
                                + " is not supported for this request. The supported revisions are "
                                + String.join(", ", McpRevision.dates()) + ".",
                        date,
                        McpRevision.dates()));
    }
}
