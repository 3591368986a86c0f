package io.hdmcp.hd;

import static io.hdmcp.failure.Code.BUSY;
import static io.hdmcp.failure.Code.REFUSED;
import static io.hdmcp.failure.Code.UPSTREAM;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.hdmcp.access.Caller;
import io.hdmcp.config.ProxyConfig;
import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import io.hdmcp.source.Errand;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** JSON over HTTP(S) to one Proxy, with its failures turned into ours. */
final class ProxyClient {
    private static final int MAX_REPLY_BYTES = 64 << 20;
    private static final int MAX_CONNECTIONS = 32;
    private static final int CONNECT_TIMEOUT_MILLIS = 5000;
    private static final Duration FIRST_RETRY = Duration.ofMillis(100);
    private static final int MAX_RETRY_DOUBLINGS = 5;

    private final Vertx vertx;
    private final ProxyConfig proxy;
    private final HttpClientAgent http;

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

    ProxyClient(Vertx vertx, ProxyConfig proxy) {
        this.vertx = vertx;
        this.proxy = proxy;
        this.http = vertx.createHttpClient(
                new HttpClientOptions().setConnectTimeout(CONNECT_TIMEOUT_MILLIS),
                new PoolOptions().setHttp1MaxSize(MAX_CONNECTIONS));
    }

    /** Tried again while the Proxy is overloaded. */
    Future<JsonNode> get(Errand errand, String pathAndQuery) {
        return retrying(errand, () -> send(errand, HttpMethod.GET, pathAndQuery, Buffer.buffer()))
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
            return errand.cancellation()
                    .race(vertx.timer(wait.toMillis()))
                    .compose(waited -> retrying(errand, attempt, retries + 1));
        });
    }

    private Future<Reply> send(Errand errand, HttpMethod method, String pathAndQuery, Buffer body) {
        Cancellation cancellation = errand.cancellation();
        Future<Reply> exchange = vertx.executeBlocking(() -> Credentials.read(proxy), false)
                .compose(credentials -> http.request(options(errand.caller(), credentials, method, pathAndQuery)))
                .compose(request -> cancellation.during(
                        cancellation.isCancelled() ? Future.failedFuture("cancelled") : exchange(request, body),
                        // With no handler, Vert.x logs our own reset as an error.
                        why -> request.exceptionHandler(reset -> {}).reset()));
        return cancellation
                .race(exchange)
                .recover(cause -> Future.failedFuture(
                        cause instanceof Failure || cause instanceof Overloaded ? cause : unreachable(cause)));
    }

    private RequestOptions options(Caller caller, Credentials credentials, HttpMethod method, String pathAndQuery) {
        RequestOptions options = new RequestOptions()
                .setMethod(method)
                .setAbsoluteURI(proxy.url() + pathAndQuery)
                .setSslOptions(credentials.tls())
                .setFollowRedirects(false)
                .putHeader(HttpHeaders.ACCEPT, "application/json");
        if (method.equals(HttpMethod.POST)) {
            options.putHeader(HttpHeaders.CONTENT_TYPE, "application/json");
        }
        if (credentials.token() != null) {
            options.putHeader(HttpHeaders.AUTHORIZATION, "Bearer " + credentials.token());
        }
        if (caller.user() != null) {
            options.putHeader(Caller.USER_HEADER, caller.user());
            options.putHeader(Caller.GROUPS_HEADER, String.join(",", new TreeSet<>(caller.groups())));
        }
        return options;
    }

    private Future<Reply> exchange(HttpClientRequest request, Buffer body) {
        return (body.length() == 0 ? request.send() : request.send(body))
                .compose(response -> boundedBody(response)
                        .compose(bytes -> vertx.executeBlocking(() -> interpret(response, bytes), false)));
    }

    private Future<Buffer> boundedBody(HttpClientResponse response) {
        Promise<Buffer> whole = Promise.promise();
        Buffer bytes = Buffer.buffer();
        response.handler(part -> {
            if (bytes.length() + part.length() <= MAX_REPLY_BYTES) {
                bytes.appendBuffer(part);
            } else if (whole.tryFail(nonsense("a reply of more than 64 MiB"))) {
                response.request().reset();
            }
        });
        response.end().onComplete(ended -> whole.tryComplete(bytes), whole::tryFail);
        return whole.future();
    }

    private Reply interpret(HttpClientResponse response, Buffer bytes) {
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
                + Failure.quote(body.path("message").asText(response.statusMessage())) + ". ";
        throw switch (status) {
            case 401 -> new Failure(REFUSED, said + "Have the operator check its token_file or cert_file.");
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
                                        : "Try again, or tell its operator."));
        };
    }

    /** Seconds or a date. */
    private static Duration retryAfter(@Nullable String header) {
        if (header == null) {
            return Duration.ZERO;
        }
        try {
            return header.matches("\\d{1,18}")
                    ? Duration.ofSeconds(Long.parseLong(header))
                    : Duration.between(
                            Instant.now(), DateTimeFormatter.RFC_1123_DATE_TIME.parse(header, Instant::from));
        } catch (DateTimeException unreadable) {
            return Duration.ZERO;
        }
    }

    private Failure unreachable(Throwable cause) {
        Throwable root = cause;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        return new Failure(
                UPSTREAM,
                name() + " cannot be reached: " + Failure.quote(requireNonNullElse(root.getMessage(), root.toString()))
                        + ". Try again, or have the operator check its url and TLS files.");
    }

    /** For a reply that breaks the protocol. */
    Failure nonsense(String what) {
        return new Failure(UPSTREAM, name() + " sent " + what + ". Tell its operator.");
    }

    private String name() {
        return "Proxy '" + proxy.name() + "'";
    }

    void close() {
        http.shutdown(15, TimeUnit.MINUTES);
    }
}
