package io.hdmcp.server.stream;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;
import static io.hdmcp.model.error.ErrorCode.NO_FETCH;
import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static io.hdmcp.model.error.ErrorCode.TIMEOUT;
import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.RequestRejectedException;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.Requests;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.FairLimit;
import io.hdmcp.server.cluster.ReplicaClient;
import io.hdmcp.server.export.ExportDownloads;
import io.hdmcp.server.http.AccessHandler;
import io.hdmcp.server.http.HttpEndpoint;
import io.hdmcp.server.http.RefusalLog;
import io.hdmcp.server.http.RequestBodies;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServer;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The verticle for the stream port, which serves Data Explore and other programs rather than assistants. */
public final class StreamRouter extends VerticleBase {
    private static final int MAX_OPEN_STREAMS = 2000;
    private static final long KEEP_ALIVE_MILLIS = 5000;

    private final HttpEndpoint endpoint;
    private final CoordinatorClient coordinator;
    private final NamedQueryRequests namedQueries;
    private final Path spoolFolder;
    private final FairLimit spoolBytes;
    private final FairLimit streamLimit = new FairLimit(MAX_OPEN_STREAMS);
    private final Map<String, QueryStream> openStreams = new HashMap<>();
    private final ReplicaClient replicaClient;
    private @Nullable HttpServer server;
    private volatile int port;

    public StreamRouter(
            HttpEndpoint endpoint,
            CoordinatorClient coordinator,
            NamedQueryRequests namedQueries,
            Path spoolFolder,
            FairLimit spoolBytes,
            ReplicaClient replicaClient) {
        this.replicaClient = replicaClient;
        this.endpoint = endpoint;
        this.coordinator = coordinator;
        this.namedQueries = namedQueries;
        this.spoolFolder = spoolFolder;
        this.spoolBytes = spoolBytes;
    }

    @Override
    public Future<?> start() {
        Router router = endpoint.router(vertx);
        router.route().failureHandler(StreamRouter::sendError);
        router.route("/v1/exports/*").handler(new ExportDownloads(coordinator, replicaClient, endpoint.shutdown()));
        router.get("/v1/catalog").handler(this::catalog);
        router.post("/v1/query")
                .handler(context -> RequestBodies.read(context, body -> route(context, body, this::query)));
        router.post("/v1/query/:id/answer")
                .handler(context -> RequestBodies.read(context, body -> route(context, body, this::submitConsent)));
        vertx.setPeriodic(
                KEEP_ALIVE_MILLIS, timer -> List.copyOf(openStreams.values()).forEach(QueryStream::keepAlive));
        return endpoint.listen(vertx, router).onSuccess(listening -> {
            server = listening;
            port = listening.actualPort();
        });
    }

    @Override
    public Future<?> stop() {
        List.copyOf(openStreams.values())
                .forEach(stream -> stream.cancel(new Failure(CANCELLED, "The service is stopping. Run it again.")));
        return HttpEndpoint.shutDown(server);
    }

    /** Handles the request locally, or forwards it if another replica owns the query or fetch that it names. */
    private void route(RoutingContext context, Buffer bytes, BiConsumer<RoutingContext, JsonNode> localHandler) {
        JsonNode body = parse(bytes);
        String pathId = context.pathParam("id");
        replicaClient
                .ownerFor(
                        context, pathId != null ? pathId : body.path("fetch_id").textValue())
                .ifPresentOrElse(
                        owner -> endpoint.shutdown()
                                .track(replicaClient.forwardToStream(context, owner, bytes))
                                .onFailure(cause -> {
                                    Throwable reason = cause instanceof ReplicaClient.UnreachableException
                                            ? ReplicaClient.UnreachableException.asFailure()
                                            : cause;
                                    if (pathId != null) {
                                        context.fail(reason);
                                    } else {
                                        QueryStream.sendFailedStream(context, replicaClient.ids.next(), reason);
                                    }
                                }),
                        () -> localHandler.accept(context, body));
    }

    private void catalog(RoutingContext context) {
        ObjectNode parameters = Json.object();
        context.queryParams().forEach(parameter -> parameters.put(parameter.getKey(), parameter.getValue()));
        Cancellation cancellation = new Cancellation();
        context.response()
                .closeHandler(closed -> cancellation.cancel(new Failure(CANCELLED, "The client disconnected.")));
        endpoint.shutdown()
                .track(coordinator.describe(
                        Requests.Describe.from(
                                AccessHandler.callerOf(context),
                                new Arguments(parameters, Requests.Describe.ARGUMENTS)),
                        cancellation))
                .onComplete(catalog -> send(context, 200, catalog), context::fail);
    }

    private void query(RoutingContext context, JsonNode arguments) {
        QueryStream stream =
                new QueryStream(replicaClient.ids.next(), context, coordinator, namedQueries, spoolFolder, spoolBytes);
        Failure busy = new Failure(
                BUSY,
                MAX_OPEN_STREAMS
                        + " streams are open, which is the limit, and you already have your share of them. Try again shortly.");
        FairLimit.Lease lease =
                streamLimit.newLease(AccessHandler.callerOf(context).sessionLimitTenant(), () -> stream.cancel(busy));
        if (!lease.tryGrow(1)) {
            throw busy;
        }
        openStreams.put(stream.id, stream);
        endpoint.shutdown().track(stream.run(arguments)).onComplete(ended -> {
            lease.release();
            openStreams.remove(stream.id);
        });
    }

    private void submitConsent(RoutingContext context, JsonNode body) {
        Arguments arguments = new Arguments(body, List.of("proceed"));
        if (arguments.scalar("proceed") == null) {
            throw new Failure(INVALID_ARGUMENT, "proceed is missing. Pass true or false.");
        }
        boolean proceed = arguments.flag("proceed");
        QueryStream stream = openStreams.get(context.pathParam("id"));
        if (stream == null || !stream.submitConsent(AccessHandler.callerOf(context), proceed)) {
            throw new Failure(NO_FETCH, "No such query is waiting for an answer. Run it again.");
        }
        send(context, 200, Json.object().put("proceed", proceed));
    }

    private static JsonNode parse(Buffer body) {
        try {
            return Json.parse(body.getBytes());
        } catch (IOException broken) {
            throw new Failure(INVALID_ARGUMENT, "The body is not JSON. Send one object.");
        }
    }

    private static void sendError(RoutingContext context) {
        if (context.response().closed() || context.response().headWritten()) {
            return;
        }
        Failure failure = context.failure() instanceof RequestRejectedException rejection
                ? new Failure(
                        rejection.status == 413 ? TOO_LARGE : rejection.status == 403 ? REFUSED : INVALID_ARGUMENT,
                        rejection.getMessage())
                : switch (context.statusCode()) {
                    case 400, 417 ->
                        new Failure(INVALID_ARGUMENT, "The HTTP request is malformed. Check its URL and headers.");
                    default -> Failure.from(context.failure());
                };
        int status = switch (failure.code()) {
            case INVALID_ARGUMENT -> 400;
            case REFUSED -> 403;
            case NO_FETCH -> 404;
            case TOO_LARGE -> 413;
            case BUSY -> 503;
            case TIMEOUT -> 504;
            default -> 500;
        };
        RefusalLog.record(context.request(), status, failure.getMessage());
        send(context, status, QueryStream.json(failure));
    }

    private static void send(RoutingContext context, int status, ObjectNode body) {
        context.response()
                .setStatusCode(status)
                .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                .end(Buffer.buffer(Json.bytes(body)));
    }

    /** Returns the listening port, once the verticle has started. */
    public int port() {
        return port;
    }
}
