package io.hdmcp.server.http;

import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;

/**
 * Lets a web page read the service's responses, once {@link OriginCheck} has accepted the page's origin. Cookies and
 * saved passwords are never allowed, so the page has to send its own token.
 */
final class Cors {
    private static final String PREFLIGHT_CACHE_SECONDS = "600";

    private Cors() {}

    /**
     * Adds the CORS headers if the request has an origin. Returns true if the request was a preflight, which this
     * method answers.
     */
    static boolean handle(HttpServerRequest request) {
        String origin = request.getHeader(HttpHeaders.ORIGIN);
        if (origin == null) {
            return false;
        }
        HttpServerResponse response = request.response()
                .putHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN, origin)
                .putHeader(
                        HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS,
                        "Mcp-Session-Id, WWW-Authenticate, Content-Disposition")
                .putHeader(HttpHeaders.VARY, "Origin");
        if (!request.method().equals(HttpMethod.OPTIONS)
                || !request.headers().contains(HttpHeaders.ACCESS_CONTROL_REQUEST_METHOD)) {
            return false;
        }
        // The identity headers are not allowed, because a page on a trusted address could use them to claim to be
        // anyone.
        response.putHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE")
                .putHeader(
                        HttpHeaders.ACCESS_CONTROL_ALLOW_HEADERS,
                        "Authorization, Content-Type, Last-Event-ID, MCP-Protocol-Version, Mcp-Method, Mcp-Name, Mcp-Session-Id, traceparent, tracestate, baggage")
                .putHeader(HttpHeaders.ACCESS_CONTROL_MAX_AGE, PREFLIGHT_CACHE_SECONDS)
                .setStatusCode(204)
                .end();
        return true;
    }
}
