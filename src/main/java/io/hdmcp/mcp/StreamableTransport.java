package io.hdmcp.mcp;

import static io.hdmcp.failure.Code.CANCELLED;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.access.Gate;
import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;

/** Streamable HTTP: each POST is answered in its own response, inside a session or on its own. */
final class StreamableTransport {
    static final String SESSION_HEADER = "Mcp-Session-Id";

    private static final String VERSION_HEADER = "MCP-Protocol-Version";
    private static final int MAX_SESSIONS = 20_000;

    private final Dispatcher dispatcher;
    private final SessionStore sessions = new SessionStore(MAX_SESSIONS, Duration.ofHours(4), System::nanoTime);

    StreamableTransport(Dispatcher dispatcher) {
        this.dispatcher = dispatcher;
    }

    void post(RoutingContext context) {
        JsonNode body = Http.body(context);
        boolean handshake = Dispatcher.isHandshake(body);
        Session session = handshake ? new Session(Gate.callerOf(context)) : sessionFor(context);
        // Nothing can be resumed, so work whose connection has gone is wasted.
        Cancellation delivery = new Cancellation();
        HttpServerResponse response = context.response();
        response.closeHandler(closed -> delivery.cancel(new Failure(CANCELLED, "The client disconnected.")));
        dispatcher.dispatch(body, session, delivery).onFailure(context::fail).onSuccess(answer -> {
            if (answer.isPresent()) {
                if (handshake && answer.get().has("result")) {
                    response.putHeader(SESSION_HEADER, sessions.add(session));
                }
                Http.sendJson(response, answer.get());
            } else if (Dispatcher.expectsAnswer(body)) {
                // A cancelled call gets no response, which only a stream can leave out.
                response.putHeader(HttpHeaders.CONTENT_TYPE, Http.EVENT_STREAM).end();
            } else {
                response.setStatusCode(202).end();
            }
        });
    }

    /** A GET would open a stream for messages that the server starts, and it starts none. */
    void get(RoutingContext context) {
        sessionFor(context);
        context.response()
                .setStatusCode(405)
                .putHeader(HttpHeaders.ALLOW, "POST, DELETE")
                .end();
    }

    void delete(RoutingContext context) {
        String id = context.request().getHeader(SESSION_HEADER);
        if (id == null) {
            throw new RpcError(
                    RpcError.INVALID_REQUEST, "DELETE needs the " + SESSION_HEADER + " of the session to end.");
        }
        sessionFor(context).end();
        sessions.remove(id);
        context.response().end();
    }

    private Session sessionFor(RoutingContext context) {
        Optional<Revision> declared =
                Optional.ofNullable(context.request().getHeader(VERSION_HEADER)).map(StreamableTransport::revision);
        String id = context.request().getHeader(SESSION_HEADER);
        if (id != null) {
            return sessions.use(id, Gate.callerOf(context)).orElseThrow(Http::unknownSession);
        }
        Session alone = new Session(Gate.callerOf(context));
        declared.ifPresent(revision -> alone.revision = revision);
        return alone;
    }

    private static Revision revision(String date) {
        return Revision.dated(date)
                .orElseThrow(() -> new RpcError(
                        RpcError.INVALID_REQUEST,
                        VERSION_HEADER + " " + Failure.quote(date) + " is not served. These are: "
                                + Arrays.stream(Revision.values())
                                        .map(Revision::date)
                                        .collect(joining(", ")) + "."));
    }
}
