package io.hdmcp.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.access.Gate;
import io.hdmcp.access.Secrets;
import io.hdmcp.failure.Cancellation;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.impl.ConnectionBase;
import io.vertx.ext.web.RoutingContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** HTTP+SSE: a GET opens a session's stream, the client posts its messages, and every answer goes down the stream. */
final class SseTransport {
    static final String SESSION_PARAMETER = "sessionId";

    private static final int MAX_STREAMS = 20_000;
    /** A client that leaves this much unread is not reading, and is cut off. */
    private static final int MAX_UNSENT_BYTES = 4 << 20;

    private final Dispatcher dispatcher;
    private final Map<String, EventStream> streams = new HashMap<>();

    private record EventStream(Session session, HttpServerRequest request) {
        void write(String text) {
            if (request.response().closed() || request.response().ended()) {
                return;
            }
            if (request.response().writeQueueFull()) {
                // Vert.x's own close waits for what is queued to be read.
                var unused = ((ConnectionBase) request.connection())
                        .channelHandlerContext()
                        .close();
            } else {
                request.response().write(text);
            }
        }

        void send(String event, String data) {
            write("event: " + event + "\ndata: " + data + "\n\n");
        }
    }

    SseTransport(Dispatcher dispatcher) {
        this.dispatcher = dispatcher;
    }

    void open(RoutingContext context) {
        if (streams.size() >= MAX_STREAMS) {
            throw new RpcError(
                    503,
                    RpcError.INTERNAL_ERROR,
                    "There are " + MAX_STREAMS + " open streams, which is the limit. Try again later.");
        }
        String id = Secrets.next();
        EventStream stream = new EventStream(new Session(Gate.callerOf(context)), context.request());
        streams.put(id, stream);
        context.response()
                .setChunked(true)
                .setWriteQueueMaxSize(MAX_UNSENT_BYTES)
                .putHeader(HttpHeaders.CONTENT_TYPE, Http.EVENT_STREAM)
                .putHeader(HttpHeaders.CACHE_CONTROL, "no-cache")
                .putHeader("X-Accel-Buffering", "no")
                .closeHandler(closed -> {
                    streams.remove(id);
                    stream.session().end();
                });
        // Relative, so that it stays under whatever prefix a reverse proxy serves us at.
        stream.send("endpoint", "messages?" + SESSION_PARAMETER + "=" + id);
    }

    void post(RoutingContext context) {
        JsonNode body = Http.body(context);
        EventStream stream = streams.get(context.request().getParam(SESSION_PARAMETER));
        if (stream == null || !stream.session().owner.equals(Gate.callerOf(context))) {
            throw Http.unknownSession();
        }
        Future<Optional<JsonNode>> answer = dispatcher.dispatch(body, stream.session(), new Cancellation());
        context.response().setStatusCode(202).end();
        answer.onSuccess(response -> response.ifPresent(message -> stream.send("message", message.toString())));
    }

    /** Keeps reverse proxies from closing quiet streams, and finds clients that have vanished. */
    void keepAlive() {
        List.copyOf(streams.values()).forEach(stream -> stream.write(":\n\n"));
    }
}
