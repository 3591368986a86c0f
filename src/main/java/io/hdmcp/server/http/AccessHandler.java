package io.hdmcp.server.http;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;
import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static io.hdmcp.model.error.ErrorCode.UPSTREAM;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Authenticator;
import io.hdmcp.auth.Caller;
import io.hdmcp.auth.ReplicaAuthHeader;
import io.hdmcp.auth.RequestRejectedException;
import io.hdmcp.auth.TraceContext;
import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.config.Settings;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Timers;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Checks the origin and the identity of every HTTP request before any route sees it. Each endpoint needs its own
 * instance.
 */
public final class AccessHandler implements Handler<RoutingContext> {
    /** Marks the rejection of a forwarded request, so that the sending replica does not pass it on as the answer. */
    public static final String REPLICA_REFUSAL_HEADER = "Hd-Mcp-Hop-Refused";

    private static final String IDENTITY_KEY = "identity";
    private static final Pattern CONNECTOR_PATH =
            Pattern.compile("/mcp/(" + ConnectorConfig.NAME_PATTERN + ")(/|/exports/[^/]+)?");
    private static final long RECHECK_MILLIS = 250;

    private final Timers timers;
    private final OriginCheck originCheck;
    private final Authenticator authenticator;
    private final EndpointUrls endpointUrls;
    private final @Nullable String pinnedConnector;
    private final Function<Caller, Future<?>> checkConnectorAccess;
    private final @Nullable ReplicaAuthHeader replicaAuth;

    /**
     * Creates the handler for one endpoint.
     *
     * @param checkConnectorAccess fails unless the connector that a caller is pinned to exists and admits the caller,
     *     using the caller's key if there is one
     * @param replicaAuth verifies requests from other replicas; if null, all such requests are rejected
     */
    public AccessHandler(
            Vertx vertx,
            Timers timers,
            Settings settings,
            Function<Caller, Future<?>> checkConnectorAccess,
            @Nullable ReplicaAuthHeader replicaAuth) {
        this.timers = timers;
        this.replicaAuth = replicaAuth;
        this.originCheck = new OriginCheck(settings.http());
        this.authenticator = Authenticator.of(vertx, settings.access());
        this.endpointUrls = new EndpointUrls(settings.access().publicUrl());
        this.pinnedConnector = settings.access().pinnedConnector();
        this.checkConnectorAccess = checkConnectorAccess;
    }

    /** Returns the caller of a request that this handler has accepted. */
    public static Caller callerOf(RoutingContext context) {
        return context.<Authenticator.Identity>get(IDENTITY_KEY)
                .caller()
                .withTrace(TraceContext.in(context.request()::getHeader));
    }

    public static @Nullable Instant expiryOf(RoutingContext context) {
        return context.<Authenticator.Identity>get(IDENTITY_KEY).expires();
    }

    /**
     * Returns a handler for a port that needs no authentication. The handler always checks the Origin header, but
     * checks the Host header only if the port is bound to loopback.
     */
    public static Handler<RoutingContext> withoutAuthentication(Settings.Http http) {
        OriginCheck originCheck = new OriginCheck(http);
        return context -> {
            try {
                originCheck.check(context.request(), http.bind().isLoopbackAddress());
            } catch (RequestRejectedException rejection) {
                send(context, rejection);
                return;
            }
            context.next();
        };
    }

    /** Returns the connector name in a path such as {@code /mcp/NAME}, which serves only that connector. */
    public static Optional<String> connectorNameIn(String path) {
        if (!path.startsWith("/mcp/")) {
            return Optional.empty();
        }
        Matcher name = CONNECTOR_PATH.matcher(path);
        return name.matches() ? Optional.of(name.group(1)) : Optional.empty();
    }

    @Override
    public void handle(RoutingContext context) {
        HttpServerRequest request = context.request();
        Future<Authenticator.Identity> identified;
        try {
            boolean isFromReplica = ReplicaAuthHeader.isPresent(request);
            if (!isFromReplica) {
                originCheck.check(request);
                if (Cors.handle(request)) {
                    return;
                }
            }
            Optional<ObjectNode> document = isFromReplica ? Optional.empty() : authenticator.publicDocument(request);
            if (document.isPresent()) {
                context.response()
                        .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                        .end(document.get().toString());
                return;
            }
            identified = isFromReplica
                    ? Future.succeededFuture(identityFromReplica(request))
                    : authenticator.identify(request).compose(identity -> pinToConnector(request, identity));
        } catch (RequestRejectedException rejection) {
            reject(context, rejection);
            return;
        }
        boolean isPending = !identified.isComplete();
        if (isPending) {
            request.pause();
        }
        identified.onComplete(outcome -> {
            if (outcome.failed()) {
                reject(context, outcome.cause());
            } else if (!context.response().closed()) {
                Optional.ofNullable(outcome.result().expires()).ifPresent(expiry -> closeAtExpiry(expiry, context));
                context.put(IDENTITY_KEY, outcome.result()).next();
            }
            if (isPending) {
                request.resume();
            }
        });
    }

    /** Returns the identity in a forwarded request. The sending replica has already made all the access checks. */
    private Authenticator.Identity identityFromReplica(HttpServerRequest request) {
        if (replicaAuth == null) {
            throw ReplicaAuthHeader.rejection("is not accepted here, because HD_MCP_CLUSTER_KEY_FILE is not set");
        }
        return replicaAuth.verify(request);
    }

    private Future<Authenticator.Identity> pinToConnector(HttpServerRequest request, Authenticator.Identity identity) {
        String nameInPath = connectorNameIn(request.path()).orElse(null);
        Caller caller = identity.caller()
                .withPinnedConnector(pinnedConnector != null ? pinnedConnector : nameInPath)
                .withEndpointUrl(endpointUrls.of(request, nameInPath));
        Authenticator.Identity pinned = new Authenticator.Identity(caller, identity.expires());
        if (caller.key() != null && caller.pinnedConnector() == null) {
            throw new RequestRejectedException(
                    403,
                    "With HD_MCP_AUTH=forward, the endpoint must name the one Proxy that receives your key. Use /mcp/<proxy_name>, or have the operator set HD_MCP_PROXY.");
        }
        if (caller.key() == null && (caller.pinnedConnector() == null || pinnedConnector != null)) {
            return Future.succeededFuture(pinned);
        }
        return checkConnectorAccess
                .apply(caller)
                .map(pinned)
                .recover(cause -> Future.failedFuture(rejectionFor(caller, Failure.from(cause))));
    }

    /**
     * Maps a failed connector check to a rejection. A caller with a bad key gets the same reply whether or not the
     * connector exists, so that the reply does not reveal connector names.
     */
    private static RequestRejectedException rejectionFor(Caller caller, Failure failure) {
        if (failure.code() != INVALID_ARGUMENT && failure.code() != REFUSED) {
            return new RequestRejectedException(
                    503,
                    "The key cannot be checked with the Proxy at the moment (" + failure.code()
                            + "). Try again shortly.");
        }
        return caller.key() != null
                ? new RequestRejectedException(
                        401,
                        "No Proxy at this endpoint accepts the key. It may have been revoked; check it and the URL.")
                : new RequestRejectedException(failure.code() == REFUSED ? 403 : 404, failure.getMessage());
    }

    /**
     * Closes a streaming response when the caller's token expires. A request that is still waiting for a non-streaming
     * response may finish.
     */
    private void closeAtExpiry(Instant expiry, RoutingContext context) {
        long delayMillis = Math.max(1, Duration.between(Instant.now(), expiry).toMillis());
        long timer = timers.setPeriodic(delayMillis, RECHECK_MILLIS, expired -> {
            if (context.response().closed() || context.response().headWritten()) {
                timers.cancelTimer(expired);
                HttpEndpoint.abortConnection(context.request());
            }
        });
        context.addEndHandler(ended -> timers.cancelTimer(timer));
    }

    private void reject(RoutingContext context, Throwable cause) {
        RequestRejectedException rejection = cause instanceof RequestRejectedException known
                ? known
                : new RequestRejectedException(500, Failure.from(cause).getMessage());
        if (rejection.status == 401) {
            authenticator
                    .challenge(context.request())
                    .ifPresent(challenge -> context.response().putHeader("WWW-Authenticate", challenge));
        }
        if (ReplicaAuthHeader.isPresent(context.request())) {
            context.response().putHeader(REPLICA_REFUSAL_HEADER, rejection.getMessage());
        }
        send(context, rejection);
    }

    public static void send(RoutingContext context, RequestRejectedException rejection) {
        RefusalLog.record(context.request(), rejection.status, rejection.getMessage());
        context.response()
                .setStatusCode(rejection.status)
                .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain; charset=utf-8")
                .end((rejection.status < 500 ? REFUSED : UPSTREAM) + ": " + rejection.getMessage() + "\n");
    }
}
