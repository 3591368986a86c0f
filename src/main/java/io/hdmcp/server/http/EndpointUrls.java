package io.hdmcp.server.http;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.http.HttpServerRequest;
import java.net.URI;
import org.jspecify.annotations.Nullable;

/** Works out the MCP URL as a caller knows it. The links in that caller's results start with this URL. */
final class EndpointUrls {
    private final @Nullable String publicUrl;

    EndpointUrls(@Nullable URI publicUrl) {
        this.publicUrl = publicUrl == null ? null : publicUrl.toString().replaceFirst("(/sse)?/*(\\?.*)?$", "");
    }

    /**
     * Returns the URL for a request. A connector name in the request's path is part of the caller's identity, so the
     * URL includes that name.
     */
    String of(HttpServerRequest request, @Nullable String connectorName) {
        String url = publicUrl != null
                ? publicUrl
                : request.scheme() + "://" + requireNonNullElse(request.authority(), "localhost") + "/mcp";
        if (connectorName == null || url.endsWith("/mcp/" + connectorName)) {
            return url;
        }
        return url + (url.endsWith("/mcp") ? "/" : "/mcp/") + connectorName;
    }
}
