package io.hdmcp.access;

import static io.hdmcp.failure.Code.INVALID_ARGUMENT;
import static io.hdmcp.failure.Code.REFUSED;
import static io.hdmcp.failure.Code.UPSTREAM;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.config.ProxyConfig;
import io.hdmcp.config.Settings;
import io.hdmcp.failure.Failure;
import io.hdmcp.failure.Timers;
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

/** What every HTTP request on every port passes first. Make one for each listener. */
public final class Gate implements Handler<RoutingContext> {
    /** On a refusal of a hop, so that the replica that sent it does not take that for an answer to pass on. */
    public static final String REFUSED_HOP = "Hd-Mcp-Hop-Refused";

    private static final String IDENTITY = "identity";
    private static final Pattern ONE_PROXY = Pattern.compile("/mcp/(" + ProxyConfig.NAME + ")/?");
    private static final long RECHECK_MILLIS = 250;

    private final Timers timers;
    private final Sites sites;
    private final Authenticator authenticator;
    private final @Nullable String pinnedProxy;
    private final Function<Caller, Future<?>> checkProxy;
    private final @Nullable Hops hops;

    /** {@code checkProxy} fails unless a pinned caller's Proxy exists and admits them, with their key if they have one. With no {@code hops}, no replica is believed. */
    public Gate(
            Vertx vertx,
            Timers timers,
            Settings settings,
            Function<Caller, Future<?>> checkProxy,
            @Nullable Hops hops) {
        this.timers = timers;
        this.hops = hops;
        this.sites = new Sites(settings.http());
        this.authenticator = Authenticator.of(vertx, settings.access().auth());
        this.pinnedProxy = settings.access().proxy();
        this.checkProxy = checkProxy;
    }

    /** Who made a request that has passed the gate. */
    public static Caller callerOf(RoutingContext context) {
        return context.<Authenticator.Identity>get(IDENTITY)
                .caller()
                .tracedBy(TraceContext.in(context.request()::getHeader));
    }

    public static @Nullable Instant expiryOf(RoutingContext context) {
        return context.<Authenticator.Identity>get(IDENTITY).expires();
    }

    /** For a port that needs no identity, and off loopback is asked for by any name. */
    public static Handler<RoutingContext> open(Settings.Http http) {
        Sites sites = new Sites(http);
        return context -> {
            try {
                sites.check(context.request(), http.bind().isLoopbackAddress());
            } catch (Denial denial) {
                send(context, denial);
                return;
            }
            context.next();
        };
    }

    /** The name in a path that serves one Proxy alone. */
    public static Optional<String> proxyIn(String path) {
        if (!path.startsWith("/mcp/")) {
            return Optional.empty();
        }
        Matcher name = ONE_PROXY.matcher(path);
        return name.matches() ? Optional.of(name.group(1)) : Optional.empty();
    }

    @Override
    public void handle(RoutingContext context) {
        HttpServerRequest request = context.request();
        Future<Authenticator.Identity> admitted;
        try {
            boolean isHop = Hops.isHop(request);
            if (!isHop) {
                sites.check(request);
            }
            Optional<ObjectNode> document = isHop ? Optional.empty() : authenticator.publicDocument(request);
            if (document.isPresent()) {
                context.response()
                        .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                        .end(document.get().toString());
                return;
            }
            admitted = isHop
                    ? Future.succeededFuture(vouchedFor(request))
                    : authenticator.identify(request).compose(identity -> pin(request, identity));
        } catch (Denial denial) {
            refuse(context, denial);
            return;
        }
        boolean waits = !admitted.isComplete();
        if (waits) {
            request.pause();
        }
        admitted.onComplete(outcome -> {
            if (outcome.failed()) {
                refuse(context, outcome.cause());
            } else if (!context.response().closed()) {
                Optional.ofNullable(outcome.result().expires()).ifPresent(expiry -> endAt(expiry, context));
                context.put(IDENTITY, outcome.result()).next();
            }
            if (waits) {
                request.resume();
            }
        });
    }

    /** The replica that sent it has made every check. */
    private Authenticator.Identity vouchedFor(HttpServerRequest request) {
        if (hops == null) {
            throw Hops.refusal("means nothing here, with no HD_MCP_CLUSTER_KEY_FILE");
        }
        return hops.verify(request);
    }

    private Future<Authenticator.Identity> pin(HttpServerRequest request, Authenticator.Identity identity) {
        Caller caller = identity.caller()
                .pinnedTo(
                        pinnedProxy != null
                                ? pinnedProxy
                                : proxyIn(request.path()).orElse(null));
        Authenticator.Identity pinned = new Authenticator.Identity(caller, identity.expires());
        if (caller.key() != null && caller.proxy() == null) {
            throw new Denial(
                    403,
                    "Under HD_MCP_AUTH=forward a key goes to one Proxy only. Use /mcp/<proxy_name>, or have the operator set HD_MCP_PROXY.");
        }
        if (caller.key() == null && (caller.proxy() == null || pinnedProxy != null)) {
            return Future.succeededFuture(pinned);
        }
        return checkProxy
                .apply(caller)
                .map(pinned)
                .recover(cause -> Future.failedFuture(denialOf(caller, Failure.from(cause))));
    }

    /** To someone with a bad key, a Proxy that exists looks like one that does not. */
    private static Denial denialOf(Caller caller, Failure failure) {
        if (failure.code() != INVALID_ARGUMENT && failure.code() != REFUSED) {
            return new Denial(
                    503,
                    "The Proxy cannot be asked about the key just now (" + failure.code() + "). Try again shortly.");
        }
        return caller.key() != null
                ? new Denial(
                        401,
                        "No Proxy at this endpoint accepts the key. It may have been revoked; check it and the URL.")
                : new Denial(failure.code() == REFUSED ? 403 : 404, failure.getMessage());
    }

    /** A stream does not outlive its token. A plain answer that is under way may still arrive. */
    private void endAt(Instant expiry, RoutingContext context) {
        long delayMillis = Math.max(1, Duration.between(Instant.now(), expiry).toMillis());
        long timer = timers.setPeriodic(delayMillis, RECHECK_MILLIS, expired -> {
            if (context.response().closed() || context.response().headWritten()) {
                timers.cancelTimer(expired);
                Listener.cutOff(context.request());
            }
        });
        context.addEndHandler(ended -> timers.cancelTimer(timer));
    }

    private void refuse(RoutingContext context, Throwable cause) {
        Denial denial = cause instanceof Denial known
                ? known
                : new Denial(500, Failure.from(cause).getMessage());
        if (denial.status == 401) {
            authenticator
                    .challenge(context.request())
                    .ifPresent(challenge -> context.response().putHeader("WWW-Authenticate", challenge));
        }
        if (Hops.isHop(context.request())) {
            context.response().putHeader(REFUSED_HOP, denial.getMessage());
        }
        send(context, denial);
    }

    public static void send(RoutingContext context, Denial denial) {
        context.response()
                .setStatusCode(denial.status)
                .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain; charset=utf-8")
                .end((denial.status < 500 ? REFUSED : UPSTREAM) + ": " + denial.getMessage() + "\n");
    }
}
