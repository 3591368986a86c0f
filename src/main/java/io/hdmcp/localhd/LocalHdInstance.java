package io.hdmcp.localhd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.Json;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.netty.handler.codec.DateFormatter;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.BodyHandler;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A single-machine HD cluster: a Proxy on a loopback port, and Storage Nodes that each connect to the client. */
public final class LocalHdInstance extends VerticleBase {
    private static final String LOOPBACK = InetAddress.getLoopbackAddress().getHostAddress();
    private static final int NODES = 3;
    private static final int MAX_SELECTS = 64;
    private static final int MAX_BODY_BYTES = 16 << 20;
    /** The default for a missing time bound: beyond any batch, but small enough that adding a batch cannot overflow. */
    private static final long UNBOUNDED_SECONDS = 1_000_000_000_000_000L;

    private final List<VersionedDataset> datasets;
    private final int requestedPort;

    /** Has one thread for each running stream. MAX_SELECTS limits their number. */
    private final ExecutorService nodeThreads =
            Executors.newCachedThreadPool(new DefaultThreadFactory("storage-node", true));

    private final @Nullable String token;

    private int runningSelects;
    private volatile int port;

    /** If {@code token} is not null, every request must send it as a bearer token. */
    public LocalHdInstance(List<VersionedDataset> datasets, int port, @Nullable String token) {
        this.datasets = datasets;
        this.requestedPort = port;
        this.token = token;
    }

    @Override
    public Future<?> start() {
        Router router = Router.router(vertx);
        router.route().handler(this::checkAccess).failureHandler(LocalHdInstance::reject);
        router.get("/v1/hd/schema").handler(context -> reply(context, ProxyListings.schema(datasets)));
        router.get("/v1/hd/batches").handler(this::listBatches);
        router.post("/v1/hd/select")
                .handler(BodyHandler.create(false).setBodyLimit(MAX_BODY_BYTES))
                .handler(this::select);
        router.route().handler(context -> context.fail(new ProxyErrorException(404, "No such path or method")));
        return vertx.createHttpServer(new HttpServerOptions().setHttp2ClearTextEnabled(false))
                .requestHandler(router)
                .listen(requestedPort, LOOPBACK)
                .onSuccess(server -> port = server.actualPort())
                .recover(cause -> Future.failedFuture(new SetupException("Cannot listen on port " + requestedPort + " ("
                        + cause.getMessage() + "). Pass a free one with --port.")));
    }

    @Override
    public Future<?> stop() {
        nodeThreads.shutdownNow();
        return Future.succeededFuture();
    }

    /** Returns the Proxy's URL, which is valid only after the verticle has started. */
    public URI url() {
        return URI.create("http://" + LOOPBACK + ":" + port);
    }

    private void checkAccess(RoutingContext context) {
        HttpServerRequest request = context.request();
        // A web page can also reach a loopback port, but its request then has an Origin header or a foreign Host.
        if (request.headers().contains(HttpHeaders.ORIGIN)
                || request.authority() == null
                || !Set.of(LOOPBACK, "localhost").contains(request.authority().host())) {
            throw new ProxyErrorException(403, "The local instance serves only programs on this machine");
        }
        String authorization = requireNonNullElse(request.getHeader(HttpHeaders.AUTHORIZATION), "");
        if (token != null
                && !MessageDigest.isEqual(authorization.getBytes(UTF_8), ("Bearer " + token).getBytes(UTF_8))) {
            throw new ProxyErrorException(401, "This instance requires the token of the process that started it");
        }
        context.next();
    }

    private void listBatches(RoutingContext context) {
        String datasetId = context.request().getParam("dataset_id", "");
        String cursor = context.request().getParam("cursor");
        ProxyErrorException.require(cursor == null || cursor.matches("\\p{XDigit}{128}"), "cursor is not valid");
        VersionedDataset.Version version = cursor == null
                ? datasetWithId(datasetId).open(datasetId)
                : datasetWithId(datasetId)
                        .reopen(BatchIds.versionOf(cursor))
                        .orElseThrow(() -> new ProxyErrorException(400, "cursor has expired"));
        long from = cursor == null
                ? seconds(context, "start_time", -UNBOUNDED_SECONDS)
                : new BatchIds(version)
                        .startOf(cursor)
                        .orElseThrow(() -> new ProxyErrorException(400, "cursor is not valid"));
        long to = seconds(context, "end_time", UNBOUNDED_SECONDS);
        boolean summary = "true".equals(context.request().getParam("summary"));
        vertx.executeBlocking(
                        () -> summary
                                ? ProxyListings.summary(version.snapshot(), from, to)
                                : ProxyListings.page(version, from, to),
                        false)
                .onComplete(listing -> reply(context, listing), context::fail);
    }

    private static long seconds(RoutingContext context, String name, long fallback) {
        String value = context.request().getParam(name);
        ProxyErrorException.require(value == null || value.matches("-?\\d{1,15}"), name + " is not valid");
        return value == null ? fallback : Long.parseLong(value);
    }

    private VersionedDataset datasetWithId(String id) {
        return datasets.stream()
                .filter(dataset -> dataset.hasId(id))
                .findFirst()
                .orElseThrow(() ->
                        new ProxyErrorException(400, "There is no dataset with the dataset_id " + Failure.quote(id)));
    }

    private void select(RoutingContext context) {
        Buffer body =
                context.body().isEmpty() ? Buffer.buffer() : context.body().buffer();
        vertx.executeBlocking(() -> parseSelect(body), false)
                .onFailure(context::fail)
                .onSuccess(select -> {
                    // Records go only to the requester's address. Otherwise a client could make the nodes flood another
                    // host.
                    if (!Address.parse(context.request().remoteAddress().hostAddress())
                            .equals(Optional.of(select.returnAddress()))) {
                        context.fail(new ProxyErrorException(
                                400,
                                "Records are sent only to the requester's address, and " + select.returnAddress()
                                        + " is a different address"));
                    } else if (runningSelects >= MAX_SELECTS) {
                        context.fail(new ProxyErrorException(429, MAX_SELECTS + " selects are running"));
                    } else if (select.batches().isEmpty()) {
                        context.response().setStatusCode(204).end();
                    } else {
                        startNodes(select);
                        ObjectNode accepted = Json.object().put("streams", NODES);
                        reply(
                                context,
                                select.missingIds().isEmpty()
                                        ? accepted
                                        : accepted.set("missing_batches", Json.array(select.missingIds())));
                    }
                });
    }

    private SelectRequest parseSelect(Buffer body) {
        try {
            JsonNode request = Json.parse(body.getBytes());
            return SelectRequest.parse(
                    request, datasetWithId(request.path("dataset_id").asText()));
        } catch (IOException notJson) {
            throw new ProxyErrorException(400, "The body is not JSON");
        }
    }

    /** Starts a stream for each node. Consecutive time intervals are assigned to the nodes round-robin. */
    private void startNodes(SelectRequest select) {
        long batchSeconds = Math.max(1, select.version().dataset().batchSeconds());
        Map<Integer, List<DatasetSnapshot.Batch>> byNode = select.batches().stream()
                .collect(Collectors.groupingBy(batch -> Math.floorMod(batch.start() / batchSeconds, NODES)));
        runningSelects++;
        CompletableFuture<?>[] streams = IntStream.range(0, NODES)
                .mapToObj(node -> CompletableFuture.runAsync(
                        new NodeStream(select, node, byNode.getOrDefault(node, List.of()), System::nanoTime),
                        nodeThreads))
                .toArray(CompletableFuture<?>[]::new);
        Future.fromCompletionStage(CompletableFuture.allOf(streams), context).onComplete(all -> runningSelects--);
    }

    private static void reply(RoutingContext context, JsonNode body) {
        context.response()
                .putHeader(HttpHeaders.DATE, DateFormatter.format(Date.from(Instant.now())))
                .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                .end(body.toString());
    }

    private static void reject(RoutingContext context) {
        if (context.failure() instanceof ProxyErrorException rejection) {
            rejection.send(context.response());
        } else if (context.failure() instanceof VersionedDataset.UnavailableException unavailable) {
            new ProxyErrorException(unavailable.isTemporary ? 503 : 409, unavailable.reason).send(context.response());
        } else if (context.statusCode() / 100 == 4) {
            new ProxyErrorException(context.statusCode(), "The request is malformed or too large")
                    .send(context.response());
        } else if (!context.response().closed()) {
            new ProxyErrorException(500, Failure.from(context.failure()).getMessage()).send(context.response());
        }
    }
}
