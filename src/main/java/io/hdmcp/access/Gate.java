package io.hdmcp.access;

import static io.hdmcp.failure.Code.REFUSED;

import io.hdmcp.failure.Failure;
import io.vertx.core.Handler;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import io.vertx.ext.web.RoutingContext;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What every HTTP request passes first. The Origin and Host checks keep out a web page that the user happens to have
 * open, which could otherwise reach a loopback port directly or by rebinding its own name.
 */
public final class Gate implements Handler<RoutingContext> {
    private static final String CALLER = "caller";
    private static final Pattern LOOPBACK_HOST = Pattern.compile("localhost|127(\\.\\d{1,3}){3}|\\[::1]");
    private static final Pattern LOOPBACK_ORIGIN = Pattern.compile("https?://(" + LOOPBACK_HOST + ")(:\\d+)?");

    private final Set<String> allowedOrigins;
    private final Set<String> allowedHosts;
    private final boolean checksHost;

    /** Both lists are in lower case. Loopback names are always allowed. */
    public Gate(boolean boundToLoopback, Set<String> allowedOrigins, Set<String> allowedHosts) {
        this.allowedOrigins = allowedOrigins;
        this.allowedHosts = allowedHosts;
        this.checksHost = boundToLoopback || !allowedHosts.isEmpty();
    }

    /** Who made a request that has passed the gate. */
    public static Caller callerOf(RoutingContext context) {
        return context.get(CALLER);
    }

    @Override
    public void handle(RoutingContext context) {
        HttpServerRequest request = context.request();
        if (!request.headers().getAll(HttpHeaders.ORIGIN).stream().allMatch(this::allowsOrigin)) {
            refuse(context, "This Origin is not allowed. HD_MCP_ALLOWED_ORIGINS lists those that are.");
        } else if (checksHost && !allowsHost(request.authority())) {
            refuse(context, "This Host is not allowed. HD_MCP_ALLOWED_HOSTS lists those that are.");
        } else if (request.headers().contains(Caller.USER_HEADER)
                || request.headers().contains(Caller.GROUPS_HEADER)) {
            refuse(
                    context,
                    "The request brings identity headers, which HD_MCP_AUTH=none would ignore. Believing them takes"
                            + " HD_MCP_AUTH=front-door, which this version lacks, so send the request without them.");
        } else {
            context.put(CALLER, Caller.ANONYMOUS).next();
        }
    }

    private boolean allowsOrigin(String header) {
        String origin = header.toLowerCase(Locale.ROOT);
        return LOOPBACK_ORIGIN.matcher(origin).matches() || allowedOrigins.contains(origin);
    }

    private boolean allowsHost(@Nullable HostAndPort authority) {
        if (authority == null) {
            return false;
        }
        String host = authority.host().toLowerCase(Locale.ROOT);
        return LOOPBACK_HOST.matcher(host).matches()
                || allowedHosts.contains(host)
                || allowedHosts.contains(host + ":" + authority.port());
    }

    private static void refuse(RoutingContext context, String why) {
        context.response()
                .setStatusCode(403)
                .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain; charset=utf-8")
                .end(new Failure(REFUSED, why).text() + "\n");
    }
}
