package io.hdmcp.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Json;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;

/** An HTTP response that becomes a stream of Server-Sent Events when the first event is written. */
public final class EventStream {
    public static final String CONTENT_TYPE = "text/event-stream";

    /** A client that leaves this many bytes unread is considered stalled, and is disconnected. */
    private static final int MAX_UNSENT_BYTES = 4 << 20;

    private final HttpServerRequest request;

    public EventStream(HttpServerRequest request) {
        this.request = request;
    }

    public boolean hasStarted() {
        return request.response().headWritten();
    }

    public void send(JsonNode message) {
        send("message", new String(Json.bytes(message), UTF_8));
    }

    public void send(String event, String data) {
        write("event: " + event + "\ndata: " + data + "\n\n");
    }

    /** Writes an SSE comment, which stops reverse proxies from closing an idle stream and detects a lost client. */
    public void keepAlive() {
        write(":\n\n");
    }

    public void end() {
        if (!request.response().closed() && !request.response().ended()) {
            request.response().end();
        }
    }

    private void write(String text) {
        HttpServerResponse response = request.response();
        if (response.closed() || response.ended()) {
            return;
        }
        if (!hasStarted()) {
            response.setChunked(true)
                    .setWriteQueueMaxSize(MAX_UNSENT_BYTES)
                    .putHeader(HttpHeaders.CONTENT_TYPE, CONTENT_TYPE)
                    .putHeader(HttpHeaders.CACHE_CONTROL, "no-cache")
                    .putHeader("X-Accel-Buffering", "no");
        }
        if (response.writeQueueFull()) {
            HttpEndpoint.abortConnection(request);
        } else {
            response.write(text);
        }
    }
}
