package io.hdmcp.stream;

import static io.hdmcp.failure.Code.BUSY;
import static io.hdmcp.failure.Code.CANCELLED;
import static io.hdmcp.failure.Code.INVALID_ARGUMENT;
import static io.hdmcp.failure.Code.NO_FETCH;
import static io.hdmcp.failure.Code.TOO_LARGE;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.access.Gate;
import io.hdmcp.access.Listener;
import io.hdmcp.config.Settings;
import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import io.hdmcp.query.Arguments;
import io.hdmcp.query.Queries;
import io.hdmcp.query.Requests;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.BodyHandler;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** The verticle behind the stream port, which is for people's tools and programs, and not for assistants. */
public final class StreamRouter extends VerticleBase {
    private static final int MAX_BODY_BYTES = 1 << 20;
    private static final int MAX_OPEN = 2000;
    private static final long KEEP_ALIVE_MILLIS = 5000;

    private final Listener listener;
    private final Queries queries;
    private final Spool.Space space;
    private final Map<String, QueryStream> open = new HashMap<>();
    private volatile int port;

    public StreamRouter(Listener listener, Queries queries, Settings.Memory memory) {
        this.listener = listener;
        this.queries = queries;
        this.space = new Spool.Space(memory.spillParent(), memory.spillBytes(), new AtomicLong());
    }

    @Override
    public Future<?> start() {
        Router router = listener.router(vertx);
        router.route().failureHandler(StreamRouter::refuse);
        router.get("/v1/catalog").handler(this::catalog);
        router.post("/v1/*").handler(BodyHandler.create(false).setBodyLimit(MAX_BODY_BYTES));
        router.post("/v1/query").handler(this::query);
        router.post("/v1/query/:id/answer").handler(this::answer);
        vertx.setPeriodic(KEEP_ALIVE_MILLIS, timer -> List.copyOf(open.values()).forEach(QueryStream::keepAlive));
        return listener.listen(vertx, router).onSuccess(server -> port = server.actualPort());
    }

    private void catalog(RoutingContext context) {
        ObjectNode parameters = Json.object();
        context.queryParams().forEach(parameter -> parameters.put(parameter.getKey(), parameter.getValue()));
        Cancellation cancellation = new Cancellation();
        context.response()
                .closeHandler(closed -> cancellation.cancel(new Failure(CANCELLED, "The client disconnected.")));
        queries.describe(
                        Requests.Describe.from(
                                Gate.callerOf(context), new Arguments(parameters, Requests.Describe.ARGUMENTS)),
                        cancellation)
                .onComplete(catalog -> send(context, 200, catalog), context::fail);
    }

    private void query(RoutingContext context) {
        JsonNode arguments = body(context);
        if (open.size() >= MAX_OPEN) {
            throw new Failure(BUSY, MAX_OPEN + " streams are open, which is the limit. Try again shortly.");
        }
        QueryStream stream = new QueryStream(context, queries, space);
        open.put(stream.id, stream);
        stream.run(arguments).onComplete(ended -> open.remove(stream.id));
    }

    private void answer(RoutingContext context) {
        Arguments arguments = new Arguments(body(context), List.of("proceed"));
        if (arguments.scalar("proceed") == null) {
            throw new Failure(INVALID_ARGUMENT, "proceed is missing. Pass true or false.");
        }
        boolean proceed = arguments.flag("proceed");
        QueryStream stream = open.get(context.pathParam("id"));
        if (stream == null || !stream.answer(Gate.callerOf(context), proceed)) {
            throw new Failure(NO_FETCH, "No such query is waiting for an answer. Run it again.");
        }
        send(context, 200, Json.object().put("proceed", proceed));
    }

    /** The type is also what stops a web page from posting here unasked. */
    private static JsonNode body(RoutingContext context) {
        if (!requireNonNullElse(context.request().getHeader(HttpHeaders.CONTENT_TYPE), "")
                .matches("(?i)application/json\\s*(;.*)?")) {
            throw new Failure(
                    INVALID_ARGUMENT, "The body's type is not JSON. Send the header Content-Type: application/json.");
        }
        try {
            return Json.parse(
                    context.body().isEmpty()
                            ? new byte[0]
                            : context.body().buffer().getBytes());
        } catch (IOException broken) {
            throw new Failure(INVALID_ARGUMENT, "The body is not JSON. Send one object.");
        }
    }

    private static void refuse(RoutingContext context) {
        if (context.response().closed() || context.response().headWritten()) {
            return;
        }
        Failure failure = switch (context.statusCode()) {
            case 413 -> new Failure(TOO_LARGE, "The body is larger than 1 MiB. Shorten the SQL.");
            case 400, 417 -> new Failure(INVALID_ARGUMENT, "The HTTP request is malformed. Check its URL and headers.");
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
        send(context, status, QueryStream.json(failure));
    }

    private static void send(RoutingContext context, int status, ObjectNode body) {
        context.response()
                .setStatusCode(status)
                .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                .end(Buffer.buffer(Json.bytes(body)));
    }

    /** Known once started. */
    public int port() {
        return port;
    }
}
