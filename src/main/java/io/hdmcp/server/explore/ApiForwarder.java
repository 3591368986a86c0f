package io.hdmcp.server.explore;

import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static io.hdmcp.model.error.ErrorCode.UPSTREAM;

import io.hdmcp.auth.Caller;
import io.hdmcp.auth.ForwardedKey;
import io.hdmcp.config.AccessSettings;
import io.hdmcp.config.Settings;
import io.hdmcp.model.error.Failure;
import io.hdmcp.server.http.AccessHandler;
import io.hdmcp.server.http.HttpEndpoint;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.SocketAddress;
import io.vertx.ext.web.RoutingContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Forwards the requests of Data Explore's page to the service. Of the caller's headers, only the identity, content
 * negotiation and trace headers are passed on.
 */
public final class ApiForwarder {
    /** Equal to the stream endpoint's limit on open streams. */
    private static final int MAX_CONNECTIONS = 2000;

    private static final int CONNECT_TIMEOUT_MILLIS = 5000;

    private final HttpClientAgent http;
    private final Settings.Explore endpoints;
    private final List<String> forwardedHeaders = new ArrayList<>(List.of("Content-Type", "Accept"));
    private final boolean isInServiceProcess;

    /**
     * If {@code isInServiceProcess} is true, the endpoints are this process's own ports. The forwarder then skips
     * certificate checks and sends localhost as the Host, so that neither the certificate nor the allowed hosts need to
     * name the ports' address.
     */
    public ApiForwarder(Vertx vertx, Settings.Explore endpoints, AccessSettings.Auth auth, boolean isInServiceProcess) {
        this.endpoints = endpoints;
        this.isInServiceProcess = isInServiceProcess;
        this.http = vertx.createHttpClient(
                new HttpClientOptions()
                        .setConnectTimeout(CONNECT_TIMEOUT_MILLIS)
                        .setTrustAll(isInServiceProcess)
                        .setVerifyHost(!isInServiceProcess),
                new PoolOptions().setHttp1MaxSize(MAX_CONNECTIONS).setMaxWaitQueueSize(MAX_CONNECTIONS));
        if (auth instanceof AccessSettings.FrontDoor frontDoor) {
            forwardedHeaders.addAll(List.of(frontDoor.userHeader(), frontDoor.groupsHeader()));
        } else if (!(auth instanceof AccessSettings.NoAuth)) {
            forwardedHeaders.add("Authorization");
        }
    }

    Future<Void> forwardToMcp(RoutingContext context, Buffer body) {
        return forward(context, body, endpoints.mcp().toString(), "FERMIHDI_MCP_ENDPOINT");
    }

    Future<Void> forwardToStream(RoutingContext context, String path, Buffer body) {
        return forward(context, body, streamUrl(path), "FERMIHDI_MCP_STREAM_ENDPOINT");
    }

    /**
     * Has the service check a forwarded key, which Data Explore cannot do itself. The service checks any other caller
     * with each call.
     */
    public Future<?> checkForwardedKey(Caller caller) {
        ForwardedKey key = caller.key();
        if (key == null) {
            return Future.succeededFuture();
        }
        return http.request(options(streamUrl("/v1/catalog"))
                        .putHeader(HttpHeaders.AUTHORIZATION, "Bearer " + key.secret()))
                .compose(request ->
                        request.send().compose(response -> response.end().map(response.statusCode())))
                .otherwise(503)
                .compose(status -> status == 200
                        ? Future.succeededFuture()
                        : Future.failedFuture(new Failure(
                                status == 401 ? REFUSED : UPSTREAM, "The service answered " + status + ".")));
    }

    private String streamUrl(String path) {
        return endpoints.stream().toString().replaceFirst("/+$", "") + path;
    }

    private RequestOptions options(String url) {
        RequestOptions options = new RequestOptions().setAbsoluteURI(url);
        return isInServiceProcess
                ? options.setServer(SocketAddress.inetSocketAddress(options.getPort(), options.getHost()))
                        .setHost("localhost")
                : options;
    }

    private Future<Void> forward(RoutingContext context, Buffer body, String url, String setting) {
        HttpServerRequest incoming = context.request();
        HttpServerResponse outgoing = context.response();
        RequestOptions options = options(url).setMethod(incoming.method());
        forwardedHeaders.forEach(
                name -> incoming.headers().getAll(name).forEach(value -> options.addHeader(name, value)));
        AccessHandler.callerOf(context).traceHeaders().forEach(options::putHeader);
        return http.request(options)
                .compose(request -> {
                    // The page cancels a query by closing its connection, so the close is passed on to the service.
                    request.exceptionHandler(reset -> {});
                    outgoing.closeHandler(gone -> request.reset());
                    if (outgoing.closed()) {
                        request.reset();
                    }
                    return request.send(body).compose(response -> relay(response, outgoing));
                })
                .onFailure(cause -> {
                    if (outgoing.headWritten()) {
                        HttpEndpoint.abortConnection(incoming);
                    } else if (!outgoing.closed()) {
                        outgoing.setStatusCode(502)
                                .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain; charset=utf-8")
                                .end(
                                        "UPSTREAM: Data Explore cannot reach the service. Have the operator check that the service is running, and check "
                                                + setting + ".\n");
                    }
                });
    }

    private static Future<Void> relay(HttpClientResponse response, HttpServerResponse outgoing) {
        outgoing.setStatusCode(response.statusCode())
                .setChunked(true)
                .putHeader(HttpHeaders.CACHE_CONTROL, "no-store")
                .putHeader("X-Accel-Buffering", "no");
        Optional.ofNullable(response.getHeader(HttpHeaders.CONTENT_TYPE))
                .ifPresent(type -> outgoing.putHeader(HttpHeaders.CONTENT_TYPE, type));
        if (String.valueOf(response.getHeader(HttpHeaders.CONTENT_TYPE)).startsWith("text/csv")) {
            // People open these downloads in Excel, which needs a byte order mark to read them as UTF-8.
            outgoing.write("\uFEFF");
        }
        return response.pipe().endOnFailure(false).to(outgoing);
    }
}
