package io.hdmcp.server.cluster;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static io.hdmcp.model.error.ErrorCode.NO_FETCH;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.auth.ReplicaAuthHeader;
import io.hdmcp.config.Settings;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.Metrics;
import io.hdmcp.server.http.AccessHandler;
import io.hdmcp.server.http.HttpEndpoint;
import io.micrometer.core.instrument.Counter;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ConnectionPoolTooBusyException;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.TrustOptions;
import io.vertx.ext.web.RoutingContext;
import io.vertx.httpproxy.Body;
import io.vertx.httpproxy.ProxyRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends requests from one event loop to the other replicas. The owner of an id is the replica that created it. A
 * request that cannot reach the owner fails with {@link UnreachableException}.
 */
public final class ReplicaClient {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaClient.class);

    /** A dead node does not reject or reset connections, so the TCP timeouts are set from this short interval. */
    private static final int DEAD_PEER_SECONDS = 2;

    private static final int MAX_CONNECTIONS = 4096;
    private static final long WARNING_INTERVAL_NANOS = Duration.ofSeconds(10).toNanos();

    /** The request headers that are forwarded. Other headers, such as a token or a cookie, are dropped. */
    private static final Pattern FORWARDED_HEADERS = Pattern.compile("(?i)accept|content-type|mcp-.*");

    public final RoutableIds ids;
    private final ReplicaAuthHeader replicaAuth;
    private final HttpClientAgent http;
    private final ReplicaLivenessProbe livenessProbe;
    private final Counter answeredCounter;
    private final Counter unreachableCounter;
    private long lastWarningNanos = System.nanoTime() - WARNING_INTERVAL_NANOS;

    /** The owning replica has stopped, or the process at its address is not the one that created the id. */
    public static final class UnreachableException extends RuntimeException {
        UnreachableException() {
            super(null, null, false, false);
        }

        public static Failure asFailure() {
            return new Failure(
                    NO_FETCH,
                    "The replica that held this fetch or query has stopped or cannot be reached. Fetch again with execute_hd_query.");
        }
    }

    /** Blocks while it reads the TLS certificate, if there is one. */
    public ReplicaClient(
            Vertx vertx, Settings settings, RoutableIds ids, ReplicaAuthHeader replicaAuth, Metrics metrics) {
        this.ids = ids;
        this.replicaAuth = replicaAuth;
        this.answeredCounter = metrics.forwardedRequests("answered");
        this.unreachableCounter = metrics.forwardedRequests("gone");
        HttpClientOptions options = new HttpClientOptions()
                .setConnectTimeout(DEAD_PEER_SECONDS * 1000)
                .setTcpKeepAlive(true)
                .setTcpUserTimeout(2 * DEAD_PEER_SECONDS * 1000);
        options.setTcpKeepAliveIdleSeconds(DEAD_PEER_SECONDS).setTcpKeepAliveIntervalSeconds(1);
        Settings.Tls tls = settings.http().tls();
        if (tls != null) {
            options.setVerifyHost(false)
                    .setTrustOptions(TrustOptions.wrap(new OwnCertificateTrustManager(vertx, tls.certificate())));
        }
        this.http = vertx.createHttpClient(
                options, new PoolOptions().setHttp1MaxSize(MAX_CONNECTIONS).setMaxWaitQueueSize(MAX_CONNECTIONS));
        this.livenessProbe = new ReplicaLivenessProbe(vertx, http);
    }

    /** Returns the replica to forward to, if another replica owns the id. A request is never forwarded twice. */
    public Optional<RoutableIds.Owner> ownerFor(RoutingContext context, @Nullable String id) {
        return ReplicaAuthHeader.isPresent(context.request()) ? Optional.empty() : ids.remoteOwnerOf(id);
    }

    /**
     * Forwards a request, whose {@code body} has already been read, to the owner's MCP port and relays the response.
     */
    public Future<Void> forwardToMcp(RoutingContext context, RoutableIds.Owner owner, Buffer body) {
        return forward(context, owner, requestTo(owner), body);
    }

    public Future<Void> forwardToStream(RoutingContext context, RoutableIds.Owner owner, Buffer body) {
        return forward(context, owner, requestTo(owner).setPort(owner.streamPort()), body);
    }

    private Future<Void> forward(RoutingContext context, RoutableIds.Owner owner, RequestOptions target, Buffer body) {
        HttpServerRequest request = context.request();
        ProxyRequest proxied = ProxyRequest.reverseProxy(request).setBody(Body.body(body));
        MultiMap headers = proxied.headers();
        List.copyOf(headers.names()).stream()
                .filter(name -> !FORWARDED_HEADERS.matcher(name).matches())
                .forEach(headers::remove);
        headers.addAll(authHeaders(
                owner,
                AccessHandler.callerOf(context),
                AccessHandler.expiryOf(context),
                new ReplicaAuthHeader.Request(
                        request.method(), request.uri(), request.getHeader("Mcp-Session-Id"), body)));
        request.resume();
        Cancellation disconnection = new Cancellation();
        context.response()
                .closeHandler(closed -> disconnection.cancel(new Failure(CANCELLED, "The client disconnected.")));
        return exchange(
                owner,
                target.setMethod(request.method()),
                disconnection,
                outgoing -> proxied.send(outgoing).compose(response -> {
                    requireAuthenticated(
                            response.getStatusCode(), response.headers().get(AccessHandler.REPLICA_REFUSAL_HEADER));
                    return response.send()
                            .onFailure(cut -> HttpEndpoint.abortConnection(request))
                            .otherwiseEmpty();
                }));
    }

    /** Sends a JSON-RPC message to the owner's MCP port, outside any session, and returns the response. */
    public Future<JsonNode> call(RoutableIds.Owner owner, Caller caller, JsonNode message, Cancellation cancellation) {
        ReplicaAuthHeader.Request request =
                new ReplicaAuthHeader.Request(HttpMethod.POST, "/mcp", null, Buffer.buffer(Json.bytes(message)));
        RequestOptions target = requestTo(owner)
                .setMethod(request.method())
                .setURI(request.uri())
                .setHeaders(
                        authHeaders(owner, caller, null, request).add(HttpHeaders.CONTENT_TYPE, "application/json"));
        return exchange(
                owner,
                target,
                cancellation,
                outgoing -> outgoing.send(request.body()).compose(response -> {
                    requireAuthenticated(
                            response.statusCode(), response.getHeader(AccessHandler.REPLICA_REFUSAL_HEADER));
                    return response.body().map(ReplicaClient::parse);
                }));
    }

    private static JsonNode parse(Buffer body) {
        try {
            return Json.parse(body.getBytes());
        } catch (IOException notOurs) {
            throw new UncheckedIOException(notOurs);
        }
    }

    private static RequestOptions requestTo(RoutableIds.Owner owner) {
        return new RequestOptions().setAbsoluteURI(owner.url().toString());
    }

    private MultiMap authHeaders(
            RoutableIds.Owner owner, Caller caller, @Nullable Instant expires, ReplicaAuthHeader.Request request) {
        MultiMap headers = HttpHeaders.headers()
                .add(ReplicaAuthHeader.HEADER, replicaAuth.sign(owner.instanceId(), caller, expires, request))
                .addAll(caller.traceHeaders());
        return caller.key() == null
                ? headers
                : headers.add(
                        HttpHeaders.AUTHORIZATION, "Bearer " + caller.key().secret());
    }

    private static void requireAuthenticated(int status, @Nullable String refusal) {
        if (refusal != null) {
            throw status == 503 ? new Failure(BUSY, refusal) : new IllegalStateException(refusal);
        }
    }

    private <T> Future<T> exchange(
            RoutableIds.Owner owner,
            RequestOptions target,
            Cancellation cancellation,
            Function<HttpClientRequest, Future<T>> send) {
        return cancellation.race(http.request(target)
                .compose(request -> {
                    Future<T> answer = Future.succeededFuture(request.exceptionHandler(reset -> {}))
                            .compose(send)
                            .onFailure(cause -> request.reset());
                    livenessProbe.watch(owner.url(), answer, request::reset);
                    return cancellation.onCancelDuring(answer, reason -> request.reset());
                })
                .onSuccess(done -> answeredCounter.increment())
                .recover(cause -> Future.failedFuture(cancellation.isCancelled() ? cause : translate(owner, cause))));
    }

    private Throwable translate(RoutableIds.Owner owner, Throwable cause) {
        if (cause instanceof ConnectionPoolTooBusyException) {
            return new Failure(BUSY, "Too many requests are being forwarded to one replica. Try again shortly.");
        }
        if (cause instanceof Failure) {
            return cause;
        }
        unreachableCounter.increment();
        if (System.nanoTime() - lastWarningNanos > WARNING_INTERVAL_NANOS) {
            lastWarningNanos = System.nanoTime();
            LOG.warn(
                    "The replica at {} has stopped or cannot be reached: {}",
                    owner.url(),
                    Failure.quote(String.valueOf(cause.getMessage())));
        }
        return new UnreachableException();
    }
}
