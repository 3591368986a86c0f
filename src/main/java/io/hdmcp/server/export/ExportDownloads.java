package io.hdmcp.server.export;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.NO_FETCH;

import io.hdmcp.model.error.Failure;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.export.Export;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.cluster.ReplicaClient;
import io.hdmcp.server.http.AccessHandler;
import io.hdmcp.server.http.GracefulShutdown;
import io.hdmcp.server.http.HttpEndpoint;
import io.hdmcp.server.http.RefusalLog;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Serves export downloads on both the MCP port and the stream port. Other requests go on to the next handler. */
public final class ExportDownloads implements Handler<RoutingContext> {
    /** Matches a download's path. The part before {@code /exports} is the endpoint's own path. */
    private static final Pattern PATH = Pattern.compile("(?:/v1|/mcp(?:/[^/]+)?)?/exports/(([\\w-]+)\\.[a-z]+)");

    private static final long DELETION_CHECK_MILLIS = 5000;
    private static final int ID_CHARACTERS_IN_NAME = 8;

    private final CoordinatorClient coordinator;
    private final ReplicaClient replicaClient;
    private final GracefulShutdown shutdown;

    public ExportDownloads(CoordinatorClient coordinator, ReplicaClient replicaClient, GracefulShutdown shutdown) {
        this.coordinator = coordinator;
        this.replicaClient = replicaClient;
        this.shutdown = shutdown;
    }

    @Override
    public void handle(RoutingContext context) {
        HttpServerRequest request = context.request();
        Matcher path = PATH.matcher(request.path());
        if (!path.matches()) {
            context.next();
            return;
        }
        if (!request.method().equals(HttpMethod.GET) && !request.method().equals(HttpMethod.HEAD)) {
            context.response()
                    .setStatusCode(405)
                    .putHeader(HttpHeaders.ALLOW, "GET, HEAD")
                    .end();
            return;
        }
        String queryId = path.group(2);
        Future<Void> sent = replicaClient
                .ownerFor(context, queryId)
                .map(owner -> replicaClient.forwardToMcp(context, owner, Buffer.buffer()))
                .orElseGet(() -> coordinator
                        .download(new Requests.Download(AccessHandler.callerOf(context), path.group(1)))
                        .compose(export -> send(context, queryId, export)));
        shutdown.track(sent).onFailure(cause -> fail(context, cause));
    }

    private static Future<Void> send(RoutingContext context, String queryId, Export export) {
        // A deleted file uses disk space while it is open, so a stalled download is aborted once its export is deleted.
        long timer = context.vertx().setPeriodic(DELETION_CHECK_MILLIS, due -> {
            if (export.isDeleted()) {
                HttpEndpoint.abortConnection(context.request());
            }
        });
        String name = "export-" + queryId.substring(0, ID_CHARACTERS_IN_NAME) + "." + export.format.label();
        return Future.succeededFuture(context.response())
                .compose(response -> response.putHeader(HttpHeaders.CONTENT_TYPE, export.format.mediaType)
                        .putHeader(HttpHeaders.CONTENT_DISPOSITION, "attachment; filename=\"" + name + "\"")
                        .putHeader(HttpHeaders.CACHE_CONTROL, "no-store")
                        .putHeader("X-Content-Type-Options", "nosniff")
                        .putHeader("X-Accel-Buffering", "no")
                        .sendFile(export.path().toString()))
                .andThen(ended -> context.vertx().cancelTimer(timer));
    }

    private static void fail(RoutingContext context, Throwable cause) {
        HttpServerResponse response = context.response();
        if (response.closed() || response.headWritten()) {
            HttpEndpoint.abortConnection(context.request());
            return;
        }
        Failure failure = cause instanceof ReplicaClient.UnreachableException || cause instanceof IOException
                ? new Failure(
                        NO_FETCH,
                        "The export is gone: its file was deleted, or the replica that held it has stopped. Export the result again.")
                : Failure.from(cause);
        int status = failure.code() == NO_FETCH ? 404 : failure.code() == BUSY ? 503 : 500;
        RefusalLog.record(context.request(), status, failure.getMessage());
        response.headers().remove(HttpHeaders.CONTENT_DISPOSITION);
        response.setStatusCode(status)
                .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain; charset=utf-8")
                .end(failure.text() + "\n");
    }
}
