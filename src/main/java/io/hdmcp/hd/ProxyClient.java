package io.hdmcp.hd;

import static io.hdmcp.failure.Code.BUSY;
import static io.hdmcp.failure.Code.REFUSED;
import static io.hdmcp.failure.Code.UPSTREAM;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.hdmcp.access.Caller;
import io.hdmcp.config.AccessSettings;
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
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** JSON over HTTP(S) to one Proxy, with its failures turned into ours. */
final class ProxyClient {
    static final String SCHEMA = "/v1/hd/schema";
    static final String TLS_ADVICE =
            "ca_file must hold the issuer of the Proxy's certificate, the url must use a name in it, and cert_file must be one that the Proxy accepts.";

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

    /** Any reply, and the time by the Proxy's clock if it gives that. */
    record Probe(int status, @Nullable Instant date) {}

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
        return retrying(errand, () -> {
                    Runnable waited = errand.trace()
                            .waitFor(name() + " answering for "
                                    + (pathAndQuery.equals(SCHEMA) ? "the schema" : "the list of batches"));
                    return send(errand, HttpMethod.GET, pathAndQuery, Buffer.buffer())
                            .andThen(ended -> waited.run());
                })
                .map(Reply::body);
    }

    /** One request, whose failure is left as it came. */
    Future<Probe> probe(Errand errand) {
        return request(
                errand,
                HttpMethod.GET,
                SCHEMA,
                (request, credentials) -> request.send()
                        .compose(response -> response.end()
                                .map(read ->
                                        new Probe(response.statusCode(), date(response.getHeader(HttpHeaders.DATE))))));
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
                    .race(vertx.timer(wait.toMillis()))
                    .andThen(ended -> backedOff.run())
                    .compose(waited -> retrying(errand, attempt, retries + 1));
        });
    }

    private Future<Reply> send(Errand errand, HttpMethod method, String pathAndQuery, Buffer body) {
        return request(
                        errand,
                        method,
                        pathAndQuery,
                        (request, credentials) -> exchange(request, body, credentials, errand.caller()))
                .recover(cause -> Future.failedFuture(
                        cause instanceof Failure || cause instanceof Overloaded ? cause : unreachable(cause)));
    }

    private <T> Future<T> request(
            Errand errand,
            HttpMethod method,
            String pathAndQuery,
            BiFunction<HttpClientRequest, Credentials, Future<T>> exchange) {
        Cancellation cancellation = errand.cancellation();
        return cancellation.race(vertx.executeBlocking(() -> Credentials.read(proxy, errand.caller()), false)
                .compose(credentials -> http.request(options(errand.caller(), credentials, method, pathAndQuery))
                        // With no handler, Vert.x logs our own reset as an error. It takes none once the request is
                        // sent.
                        .map(request -> request.exceptionHandler(reset -> {}))
                        .compose(request -> cancellation.during(
                                cancellation.isCancelled()
                                        ? Future.failedFuture("cancelled")
                                        : exchange.apply(request, credentials),
                                why -> request.reset()))));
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
        caller.traceHeaders().forEach(options::putHeader);
        if (credentials.token() != null) {
            options.putHeader(HttpHeaders.AUTHORIZATION, "Bearer " + credentials.token());
        }
        if (caller.user() != null) {
            options.putHeader(AccessSettings.USER_HEADER, header(caller.user()));
            // A comma inside a name would make two groups of it.
            options.putHeader(
                    AccessSettings.GROUPS_HEADER,
                    header(caller.groups().stream()
                            .sorted()
                            .map(group -> group.replace(",", "%2C"))
                            .collect(joining(","))));
        }
        return options;
    }

    /** A header goes as one byte for each character. */
    private static String header(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }

    private Future<Reply> exchange(HttpClientRequest request, Buffer body, Credentials credentials, Caller caller) {
        return (body.length() == 0 ? request.send() : request.send(body))
                .compose(response -> boundedBody(response)
                        .compose(bytes ->
                                vertx.executeBlocking(() -> interpret(response, bytes, credentials, caller), false)));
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
        Instant date = date(header);
        return date == null ? Duration.ZERO : Duration.between(Instant.now(), date);
    }

    private static @Nullable Instant date(@Nullable String header) {
        try {
            return header == null ? null : DateTimeFormatter.RFC_1123_DATE_TIME.parse(header, Instant::from);
        } catch (DateTimeException unreadable) {
            return null;
        }
    }

    private Failure unreachable(Throwable cause) {
        return new Failure(
                UPSTREAM,
                name() + " cannot be reached: " + Failure.quote(rootMessage(cause)) + ". "
                        + (isTls(cause)
                                ? "Tell the operator: " + TLS_ADVICE
                                : "Try again, or have the operator check its url and TLS files."));
    }

    static String rootMessage(Throwable cause) {
        return cause.getCause() == null
                ? requireNonNullElse(cause.getMessage(), cause.toString())
                : rootMessage(cause.getCause());
    }

    static boolean isTls(@Nullable Throwable cause) {
        return cause != null && (cause instanceof SSLException || isTls(cause.getCause()));
    }

    /** For a reply that breaks the protocol. */
    Failure nonsense(String what) {
        return new Failure(UPSTREAM, name() + " sent " + what + ". Tell its operator.");
    }

    String name() {
        return "Proxy '" + proxy.name() + "'";
    }

    void close() {
        http.shutdown(15, TimeUnit.MINUTES);
    }
}
