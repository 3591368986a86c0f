package io.hdmcp.connector.hd;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static io.hdmcp.model.error.ErrorCode.UPSTREAM;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.connector.http.ConnectorHttpClient;
import io.hdmcp.connector.http.Credentials;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Exchanges JSON with one Proxy over HTTP(S), and converts the Proxy's errors into {@link Failure}s. */
final class ProxyClient {
    static final String SCHEMA_PATH = "/v1/hd/schema";

    private static final Duration FIRST_RETRY_DELAY = Duration.ofMillis(100);
    private static final int MAX_RETRY_DOUBLINGS = 5;

    private final Vertx vertx;
    private final ConnectorHttpClient client;

    /** A 2xx reply. */
    record Reply(int status, JsonNode body) {}

    /** A 429 or 503, which {@link #withRetries} turns into another attempt or a failure. */
    private static final class ProxyOverloadedException extends RuntimeException {
        final Failure failure;
        final Duration retryAfter;

        ProxyOverloadedException(Failure failure, Duration retryAfter) {
            super(null, null, false, false);
            this.failure = failure;
            this.retryAfter = retryAfter;
        }
    }

    ProxyClient(Vertx vertx, ConnectorHttpClient client) {
        this.vertx = vertx;
        this.client = client;
    }

    /** Sends a GET, and retries it while the Proxy is overloaded. */
    Future<JsonNode> get(FetchContext context, String pathAndQuery) {
        return withRetries(context, () -> {
                    Runnable endWait = context.observer()
                            .beginWait(name() + " answering for "
                                    + (pathAndQuery.equals(SCHEMA_PATH) ? "the schema" : "the list of batches"));
                    return send(context, HttpMethod.GET, pathAndQuery, Buffer.buffer())
                            .andThen(ended -> endWait.run());
                })
                .map(Reply::body);
    }

    /** Sends a POST once. Call this method inside {@link #withRetries}, which handles an overloaded Proxy. */
    Future<Reply> post(FetchContext context, String path, JsonNode body) {
        return send(context, HttpMethod.POST, path, Buffer.buffer(Json.bytes(body)));
    }

    static boolean isRetryable(Throwable cause) {
        return cause instanceof ProxyOverloadedException;
    }

    <T> Future<T> withRetries(FetchContext context, Supplier<Future<T>> attempt) {
        return withRetries(context, attempt, 0);
    }

    private <T> Future<T> withRetries(FetchContext context, Supplier<Future<T>> attempt, int retries) {
        return attempt.get().recover(cause -> {
            if (!(cause instanceof ProxyOverloadedException overloaded)) {
                return Future.failedFuture(cause);
            }
            Duration backOff = FIRST_RETRY_DELAY.multipliedBy(1L << Math.min(retries, MAX_RETRY_DOUBLINGS));
            Duration wait = Collections.max(List.of(backOff, overloaded.retryAfter));
            if (wait.compareTo(context.remaining()) >= 0) {
                return Future.failedFuture(overloaded.failure);
            }
            Runnable endBackOff = context.observer().beginWait(name() + " being overloaded (waiting to retry)");
            return context.cancellation()
                    .race(context.timers().timer(wait.toMillis()))
                    .andThen(ended -> endBackOff.run())
                    .compose(endWait -> withRetries(context, attempt, retries + 1));
        });
    }

    private Future<Reply> send(FetchContext context, HttpMethod method, String pathAndQuery, Buffer body) {
        return client.request(
                        context,
                        method,
                        pathAndQuery,
                        (request, credentials) -> exchange(request, body, credentials, context.caller()))
                .recover(cause -> Future.failedFuture(
                        cause instanceof ProxyOverloadedException ? cause : client.unreachable(cause)));
    }

    private Future<Reply> exchange(HttpClientRequest request, Buffer body, Credentials credentials, Caller caller) {
        request.putHeader(HttpHeaders.ACCEPT, "application/json");
        return (body.length() == 0
                        ? request.send()
                        : request.putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                                .send(body))
                .compose(response -> client.readBoundedBody(response)
                        .compose(bytes ->
                                vertx.executeBlocking(() -> interpret(response, bytes, credentials, caller), false)));
    }

    private Reply interpret(HttpClientResponse response, Buffer bytes, Credentials credentials, Caller caller) {
        int status = response.statusCode();
        JsonNode body;
        try {
            body = Json.parse(bytes.getBytes());
        } catch (IOException notJson) {
            body = MissingNode.getInstance();
        }
        if (status / 100 == 2) {
            if (status != 204 && !body.isObject()) {
                throw protocolViolation("a reply that is not a JSON object");
            }
            return new Reply(status, body);
        }
        String proxyMessage = name() + " answered " + status + " "
                + Failure.quote(credentials.redact(body.path("message").asText(response.statusMessage()))) + ". ";
        throw switch (status) {
            case 401 ->
                new Failure(
                        REFUSED,
                        proxyMessage
                                + (caller.key() != null
                                        ? "Check your key."
                                        : "Have the operator check its token_file or cert_file."));
            case 403 ->
                new Failure(
                        REFUSED,
                        proxyMessage
                                + "The Proxy's own access policy refused the request. Ask its operator for access.");
            case 429, 503 ->
                new ProxyOverloadedException(
                        new Failure(status == 429 ? BUSY : UPSTREAM, proxyMessage + "Try again later."),
                        retryAfter(response.getHeader("Retry-After")));
            default ->
                new Failure(
                        UPSTREAM,
                        proxyMessage
                                + (status / 100 == 3
                                        ? "Redirects are not followed, so have the operator correct its url."
                                        : status == 404
                                                ? "Have the operator check the path in its url."
                                                : "Try again, or tell its operator."));
        };
    }

    /** Parses a Retry-After header, which holds either a number of seconds or a date. */
    private static Duration retryAfter(@Nullable String header) {
        if (header != null && header.matches("\\d{1,18}")) {
            return Duration.ofSeconds(Long.parseLong(header));
        }
        Instant date = ConnectorHttpClient.parseDate(header);
        return date == null ? Duration.ZERO : Duration.between(Instant.now(), date);
    }

    Failure protocolViolation(String what) {
        return client.protocolViolation(what);
    }

    String name() {
        return client.name();
    }
}
