package io.hdmcp.server.http;

import io.hdmcp.auth.RequestRejectedException;
import io.hdmcp.config.Settings;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Checks the Origin and Host headers. Without these checks, any web page that the user has open could reach a loopback
 * port, either directly or by DNS rebinding. Loopback names are always allowed.
 */
record OriginCheck(Settings.Http settings) {
    private static final Pattern LOOPBACK_HOST = Pattern.compile("localhost|127(\\.\\d{1,3}){3}|\\[::1]");
    private static final Pattern LOOPBACK_ORIGIN = Pattern.compile("https?://(" + LOOPBACK_HOST + ")(:\\d+)?");

    void check(HttpServerRequest request) {
        check(
                request,
                settings.bind().isLoopbackAddress() || !settings.allowedHosts().isEmpty());
    }

    void check(HttpServerRequest request, boolean checksHost) {
        for (String origin : request.headers().getAll(HttpHeaders.ORIGIN)) {
            if (!allowsOrigin(origin.toLowerCase(Locale.ROOT))) {
                throw new RequestRejectedException(
                        403, "This Origin is not allowed. HD_MCP_ALLOWED_ORIGINS lists the allowed origins.");
            }
        }

        if (checksHost && !allowsHost(request.authority())) {
            throw new RequestRejectedException(
                    403, "This Host is not allowed. HD_MCP_ALLOWED_HOSTS lists the allowed hosts.");
        }
    }

    private boolean allowsOrigin(String origin) {
        return LOOPBACK_ORIGIN.matcher(origin).matches()
                || settings.allowedOrigins().contains(origin);
    }

    private boolean allowsHost(@Nullable HostAndPort authority) {
        if (authority == null) {
            return false;
        }
        String host = authority.host().toLowerCase(Locale.ROOT);
        return LOOPBACK_HOST.matcher(host).matches()
                || settings.allowedHosts().contains(host)
                || settings.allowedHosts().contains(host + ":" + authority.port());
    }
}
