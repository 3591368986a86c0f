package io.hdmcp.connector.http;

import static io.hdmcp.model.error.ErrorCode.UPSTREAM;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.hdmcp.auth.Caller;
import io.hdmcp.config.AccessSettings;
import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.connector.DoctorCheck;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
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
import java.net.URLEncoder;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.function.BiFunction;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Sends a connector's HTTP(S) requests, with the service's credential and the caller's identity. */
public final class ConnectorHttpClient {
    static final String TLS_ADVICE =
            "ca_file must hold the issuer of the Proxy's certificate, the url must use a host name in that certificate, and cert_file must hold a certificate that the Proxy accepts.";

    private static final int MAX_REPLY_BYTES = 64 << 20;
    private static final int MAX_CONNECTIONS = 32;
    private static final int CONNECT_TIMEOUT_MILLIS = 5000;
    private static final int READ_BYTES = 1 << 20;

    final ConnectorConfig config;
    private final Vertx vertx;
    private final HttpClientAgent http;

    public ConnectorHttpClient(Vertx vertx, ConnectorConfig config) {
        this.vertx = vertx;
        this.config = config;
        this.http = vertx.createHttpClient(
                new HttpClientOptions()
                        .setConnectTimeout(CONNECT_TIMEOUT_MILLIS)
                        .setMaxChunkSize(READ_BYTES),
                new PoolOptions().setHttp1MaxSize(MAX_CONNECTIONS));
    }

    /**
     * Opens a request and passes it to {@code exchange}, which sends it and reads the reply. Cancelling the query
     * resets the request. A connection error is returned unchanged; {@link #unreachable} converts it.
     */
    public <T> Future<T> request(
            FetchContext context,
            HttpMethod method,
            String pathAndQuery,
            BiFunction<HttpClientRequest, Credentials, Future<T>> exchange) {
        Cancellation cancellation = context.cancellation();
        return cancellation.race(vertx.executeBlocking(() -> Credentials.read(config, context.caller()), false)
                .compose(credentials -> http.request(options(context.caller(), credentials, method, pathAndQuery))
                        // Without a handler, Vert.x logs a deliberate reset as an error. The handler must be set before
                        // the request is sent.
                        .map(request -> request.exceptionHandler(reset -> {}))
                        .compose(request -> cancellation.onCancelDuring(
                                cancellation.isCancelled()
                                        ? Future.failedFuture("cancelled")
                                        : exchange.apply(request, credentials),
                                reason -> request.reset()))));
    }

    private RequestOptions options(Caller caller, Credentials credentials, HttpMethod method, String pathAndQuery) {
        RequestOptions options = new RequestOptions()
                .setMethod(method)
                .setAbsoluteURI(config.url() + pathAndQuery)
                .setSslOptions(credentials.tls())
                .setFollowRedirects(false);
        caller.traceHeaders().forEach(options::putHeader);
        if (credentials.authorization() != null) {
            options.putHeader(HttpHeaders.AUTHORIZATION, credentials.authorization());
        }
        if (caller.user() != null) {
            options.putHeader(AccessSettings.USER_HEADER, headerValue(caller.user()));
            // Commas are escaped, because a comma would split one group's name into two.
            options.putHeader(
                    AccessSettings.GROUPS_HEADER,
                    headerValue(caller.groups().stream()
                            .sorted()
                            .map(group -> group.replace(",", "%2C"))
                            .collect(joining(","))));
        }
        return options;
    }

    /** Encodes text as UTF-8 for a header, whose value is sent as one byte per character. */
    private static String headerValue(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }

    /** URL-encodes a parameter. A space becomes %20, because not every server reads '+' as a space. */
    public static String encode(String parameter) {
        return URLEncoder.encode(parameter, UTF_8).replace("+", "%20");
    }

    public Future<Buffer> readBoundedBody(HttpClientResponse response) {
        Promise<Buffer> whole = Promise.promise();
        Buffer bytes = Buffer.buffer();
        response.handler(part -> {
            if (bytes.length() + part.length() <= MAX_REPLY_BYTES) {
                bytes.appendBuffer(part);
            } else if (whole.tryFail(protocolViolation("a reply of more than 64 MiB"))) {
                response.request().reset();
            }
        });
        response.end().onComplete(ended -> whole.tryComplete(bytes), whole::tryFail);
        return whole.future();
    }

    /** Parses an HTTP date, or returns null if the header is missing or is not a date. */
    public static @Nullable Instant parseDate(@Nullable String header) {
        try {
            return header == null ? null : DateTimeFormatter.RFC_1123_DATE_TIME.parse(header, Instant::from);
        } catch (DateTimeException unreadable) {
            return null;
        }
    }

    public Failure unreachable(Throwable cause) {
        return cause instanceof Failure known
                ? known
                : new Failure(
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

    /** Returns the error for a reply that violates the protocol. {@code what} describes what the server sent. */
    public Failure protocolViolation(String what) {
        return new Failure(UPSTREAM, name() + " sent " + what + ". Tell its operator.");
    }

    public String name() {
        return "Proxy '" + config.name() + "'";
    }

    /** Runs the doctor's connectivity checks with one GET of a path that requires the service's credential. */
    public Future<List<DoctorCheck>> diagnose(FetchContext context, String pathAndQuery) {
        return ConnectivityChecks.run(vertx, this, context, pathAndQuery);
    }

    public void close() {
        http.close();
    }
}
