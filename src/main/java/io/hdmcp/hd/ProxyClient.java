package io.hdmcp.hd;

import static io.hdmcp.failure.Code.BUSY;
import static io.hdmcp.failure.Code.REFUSED;
import static io.hdmcp.failure.Code.UPSTREAM;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.hdmcp.access.Caller;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import io.hdmcp.source.Errand;
import io.hdmcp.upstream.Credentials;
import io.hdmcp.upstream.StoreClient;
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

/** JSON over HTTP(S) to one Proxy, with its failures turned into ours. */
final class ProxyClient {
    static final String SCHEMA = "/v1/hd/schema";

    private static final Duration FIRST_RETRY = Duration.ofMillis(100);
    private static final int MAX_RETRY_DOUBLINGS = 5;

    private final Vertx vertx;
    private final StoreClient client;

    /** A 2xx reply. */
    record Reply(int status, JsonNode body) {}

    /** A 429 or 503, which {@link #retrying} turns into another attempt or a failure. */
    private static final class Overloaded extends RuntimeException {
        final Failure failure;
        final Duration retryAfter;

        Overloaded(Failure failure, Duration retryAfter) {
            super(null, null, false, false);
            this.failure = failure;
            this.retryAfter = retryAfter;
        }
    }

    ProxyClient(Vertx vertx, StoreClient client) {
        this.vertx = vertx;
        this.client = client;
    }

    /** Tried again while the Proxy is overloaded. */
    Future<JsonNode> get(Errand errand, String pathAndQuery) {
        return retrying(errand, () -> {
                    Runnable waited = errand.trace()
                            .waitFor(name() + " answering for "
                                    + (pathAndQuery.equals(SCHEMA) ? "the schema" : "the list of batches"));
                    return send(errand, HttpMethod.GET, pathAndQuery, Buffer.buffer())
                            .andThen(ended -> waited.run());
                })
                .map(Reply::body);
    }

    /** One attempt, to be made inside {@link #retrying}. */
    Future<Reply> post(Errand errand, String path, JsonNode body) {
        return send(errand, HttpMethod.POST, path, Buffer.buffer(Json.bytes(body)));
    }

    static boolean isRetryable(Throwable cause) {
        return cause instanceof Overloaded;
    }

    <T> Future<T> retrying(Errand errand, Supplier<Future<T>> attempt) {
        return retrying(errand, attempt, 0);
    }

    private <T> Future<T> retrying(Errand errand, Supplier<Future<T>> attempt, int retries) {
        return attempt.get().recover(cause -> {
            if (!(cause instanceof Overloaded overloaded)) {
                return Future.failedFuture(cause);
            }
            Duration backOff = FIRST_RETRY.multipliedBy(1L << Math.min(retries, MAX_RETRY_DOUBLINGS));
            Duration wait = Collections.max(List.of(backOff, overloaded.retryAfter));
            if (wait.compareTo(errand.remaining()) >= 0) {
                return Future.failedFuture(overloaded.failure);
            }
            Runnable backedOff = errand.trace().waitFor(name() + " being overloaded, until the next try");
            return errand.cancellation()
                    .race(errand.timers().timer(wait.toMillis()))
                    .andThen(ended -> backedOff.run())
                    .compose(waited -> retrying(errand, attempt, retries + 1));
        });
    }

    private Future<Reply> send(Errand errand, HttpMethod method, String pathAndQuery, Buffer body) {
        return client.request(
                        errand,
                        method,
                        pathAndQuery,
                        (request, credentials) -> exchange(request, body, credentials, errand.caller()))
                .recover(cause -> Future.failedFuture(cause instanceof Overloaded ? cause : client.unreachable(cause)));
    }

    private Future<Reply> exchange(HttpClientRequest request, Buffer body, Credentials credentials, Caller caller) {
        request.putHeader(HttpHeaders.ACCEPT, "application/json");
        return (body.length() == 0
                        ? request.send()
                        : request.putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                                .send(body))
                .compose(response -> client.boundedBody(response)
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
                throw nonsense("a reply that is not a JSON object");
            }
            return new Reply(status, body);
        }
        String said = name() + " answered " + status + " "
                + Failure.quote(credentials.hideIn(body.path("message").asText(response.statusMessage()))) + ". ";
        throw switch (status) {
            case 401 ->
                new Failure(
                        REFUSED,
                        said
                                + (caller.key() != null
                                        ? "Check your key."
                                        : "Have the operator check its token_file or cert_file."));
            case 403 -> new Failure(REFUSED, said + "Its own policy decides this; ask its operator for access.");
            case 429, 503 ->
                new Overloaded(
                        new Failure(status == 429 ? BUSY : UPSTREAM, said + "Try again later."),
                        retryAfter(response.getHeader("Retry-After")));
            default ->
                new Failure(
                        UPSTREAM,
                        said
                                + (status / 100 == 3
                                        ? "Redirects are not followed, so have the operator correct its url."
                                        : status == 404
                                                ? "Have the operator check the path in its url."
                                                : "Try again, or tell its operator."));
        };
    }

    /** Seconds or a date. */
    private static Duration retryAfter(@Nullable String header) {
        if (header != null && header.matches("\\d{1,18}")) {
            return Duration.ofSeconds(Long.parseLong(header));
        }
        Instant date = StoreClient.date(header);
        return date == null ? Duration.ZERO : Duration.between(Instant.now(), date);
    }

    Failure nonsense(String what) {
        return client.nonsense(what);
    }

    String name() {
        return client.name();
    }
}
