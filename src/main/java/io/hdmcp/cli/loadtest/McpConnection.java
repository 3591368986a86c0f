package io.hdmcp.cli.loadtest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.parsetools.RecordParser;
import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** One client's side of MCP over HTTP. One event loop owns it. */
final class McpConnection {
    private static final String REVISION = "2025-11-25";
    private static final String STATELESS_REVISION = "2026-07-28";
    private static final String SESSION_HEADER = "Mcp-Session-Id";
    private static final int MAX_EVENT_BYTES = 64 << 20;

    /** The same request timeout as in the official MCP clients. */
    private static final long TIMEOUT_SECONDS = 60;

    private final HttpClientAgent http;
    private final Scenario.Transport transport;
    private final MultiMap headers = HttpHeaders.headers();
    private final Map<Long, Promise<JsonNode>> pending = new HashMap<>();
    private final Promise<Void> endpointKnown = Promise.promise();
    private URI url;
    private long lastId;

    McpConnection(HttpClientAgent http, URI url, Scenario.Transport transport, Map<String, String> extraHeaders) {
        this.http = http;
        this.url = url;
        this.transport = transport;
        headers.add(HttpHeaders.ACCEPT, "application/json, text/event-stream")
                .add(HttpHeaders.CONTENT_TYPE, "application/json")
                .addAll(extraHeaders);
    }

    Future<?> open() {
        return switch (transport) {
            case SESSIONLESS, STATELESS -> Future.succeededFuture();
            case SESSION -> initialize();
            case SSE -> openStream().compose(opened -> initialize());
        };
    }

    private Future<Void> openStream() {
        send(HttpMethod.GET, Buffer.buffer(), this::read).onComplete(ended -> {
            Throwable cause = ended.failed() ? ended.cause() : new CallFailure("CONNECTION", "The event stream ended.");
            endpointKnown.tryFail(cause);
            List.copyOf(pending.values()).forEach(call -> call.tryFail(cause));
        });
        return endpointKnown.future().timeout(TIMEOUT_SECONDS, TimeUnit.SECONDS);
    }

    private Future<?> initialize() {
        ObjectNode params = Json.object().put("protocolVersion", REVISION);
        params.putObject("capabilities");
        params.putObject("clientInfo").put("name", "hd-mcp load").put("version", "1");
        return call("initialize", params).compose(response -> {
            if (!response.has("result")) {
                throw new CallFailure(
                        "RPC " + response.at("/error/code").asText(),
                        response.at("/error/message").asText());
            }
            headers.set(
                    "MCP-Protocol-Version",
                    response.at("/result/protocolVersion").asText());
            return post(message("notifications/initialized"));
        });
    }

    /** Sends a request, and returns the whole JSON-RPC response, which may hold an error. */
    Future<JsonNode> call(String method, JsonNode params) {
        long id = ++lastId;
        Promise<JsonNode> answer = Promise.promise();
        pending.put(id, answer);
        post(message(method).put("id", id).set("params", params))
                .onFailure(answer::tryFail)
                .onSuccess(ended -> {
                    if (transport != Scenario.Transport.SSE && !answer.future().isComplete()) {
                        answer.fail(new CallFailure("NO_ANSWER", "The response ended without an answer."));
                    }
                });
        return answer.future().timeout(TIMEOUT_SECONDS, TimeUnit.SECONDS).andThen(ended -> pending.remove(id));
    }

    /** Ends the session, if there is one. */
    Future<?> close() {
        return headers.contains(SESSION_HEADER)
                ? send(HttpMethod.DELETE, Buffer.buffer(), HttpClientResponse::end)
                        .timeout(5, TimeUnit.SECONDS)
                        .otherwiseEmpty()
                : Future.succeededFuture();
    }

    private static ObjectNode message(String method) {
        return Json.object().put("jsonrpc", "2.0").put("method", method);
    }

    private Future<Void> post(ObjectNode message) {
        if (transport == Scenario.Transport.STATELESS) {
            ObjectNode params = message.withObjectProperty("params");
            params.withObjectProperty("_meta")
                    .put("io.modelcontextprotocol/protocolVersion", STATELESS_REVISION)
                    .putObject("io.modelcontextprotocol/clientCapabilities");
            headers.set("MCP-Protocol-Version", STATELESS_REVISION)
                    .set("Mcp-Method", message.path("method").asText())
                    .remove("Mcp-Name");
            Optional.ofNullable(params.path("name").asText(params.path("uri").textValue()))
                    .ifPresent(name -> headers.set("Mcp-Name", name));
        }
        return send(HttpMethod.POST, Buffer.buffer(Json.bytes(message)), this::read);
    }

    private Future<Void> send(HttpMethod method, Buffer body, Function<HttpClientResponse, Future<Void>> reader) {
        return http.request(new RequestOptions()
                        .setMethod(method)
                        .setAbsoluteURI(url.toString())
                        .setHeaders(HttpHeaders.headers().addAll(headers)))
                .compose(request -> (body.length() == 0 ? request.send() : request.send(body)).compose(reader));
    }

    private Future<Void> read(HttpClientResponse response) {
        Optional.ofNullable(response.getHeader(SESSION_HEADER))
                .ifPresent(session -> headers.set(SESSION_HEADER, session));
        if (response.statusCode() / 100 != 2) {
            return response.body()
                    .compose(body ->
                            Future.failedFuture(new CallFailure("HTTP " + response.statusCode(), body.toString())));
        }
        if (!requireNonNullElse(response.getHeader(HttpHeaders.CONTENT_TYPE), "")
                .startsWith("text/event-stream")) {
            return response.body().onSuccess(body -> receive(body.getBytes())).mapEmpty();
        }
        response.handler(RecordParser.newDelimited("\n", new EventLines()).maxRecordSize(MAX_EVENT_BYTES));
        return response.end();
    }

    /** Completes the call that the message answers. Other messages, such as progress or a 202's body, are ignored. */
    private void receive(byte[] message) {
        try {
            JsonNode response = Json.parse(message);
            Promise<JsonNode> call = response.has("method")
                    ? null
                    : pending.get(response.path("id").asLong());
            if (call != null) {
                call.tryComplete(response);
            }
        } catch (IOException notJson) {
            // The message is ignored. If it was meant to answer a call, that call fails as unanswered.
        }
    }

    private final class EventLines implements Handler<Buffer> {
        private final StringBuilder data = new StringBuilder();
        private boolean isEndpoint;

        @Override
        public void handle(Buffer bytes) {
            String line = bytes.toString().stripTrailing();
            if (line.startsWith("event:")) {
                isEndpoint = line.endsWith("endpoint");
            } else if (line.startsWith("data:")) {
                data.append(line, "data:".length(), line.length());
            } else if (line.isEmpty() && !data.isEmpty()) {
                dispatch(data.toString().strip());
                data.setLength(0);
                isEndpoint = false;
            }
        }

        private void dispatch(String event) {
            if (!isEndpoint) {
                receive(event.getBytes(UTF_8));
            } else if (url.resolve(event).getAuthority().equals(url.getAuthority())) {
                // URI.resolve drops the last path segment if the reference is only a query, contrary to RFC 3986.
                url = url.resolve(event.startsWith("?") ? url.getRawPath() + event : event);
                endpointKnown.tryComplete();
            } else {
                endpointKnown.tryFail(new CallFailure("CONNECTION", "The server's message URL is on another host."));
            }
        }
    }
}
