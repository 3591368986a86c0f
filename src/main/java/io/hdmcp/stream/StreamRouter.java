package io.hdmcp.stream;

import static io.hdmcp.failure.Code.BUSY;
import static io.hdmcp.failure.Code.CANCELLED;
import static io.hdmcp.failure.Code.INVALID_ARGUMENT;
import static io.hdmcp.failure.Code.TIMEOUT;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.access.Gate;
import io.hdmcp.access.Listener;
import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import io.hdmcp.query.Arguments;
import io.hdmcp.query.Queries;
import io.hdmcp.query.Requests;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;

/** The verticle behind the stream port, which is for programs that are not assistants. */
public final class StreamRouter extends VerticleBase {
    private final Listener listener;
    private final Queries queries;
    private volatile int port;

    public StreamRouter(Listener listener, Queries queries) {
        this.listener = listener;
        this.queries = queries;
    }

    @Override
    public Future<?> start() {
        Router router = listener.router(vertx);
        router.get("/v1/catalog").handler(this::catalog);
        return listener.listen(vertx, router).onSuccess(server -> port = server.actualPort());
    }

    private void catalog(RoutingContext context) {
        ObjectNode parameters = Json.object();
        context.queryParams().forEach(parameter -> parameters.put(parameter.getKey(), parameter.getValue()));
        Cancellation cancellation = new Cancellation();
        context.response()
                .closeHandler(closed -> cancellation.cancel(new Failure(CANCELLED, "The client disconnected.")));
        Future.succeededFuture(parameters)
                .map(values -> Requests.Describe.from(
                        Gate.callerOf(context), new Arguments(values, Requests.Describe.ARGUMENTS)))
                .compose(request -> queries.describe(request, cancellation))
                .onComplete(catalog -> send(context, 200, catalog), cause -> sendFailure(context, Failure.from(cause)));
    }

    private static void sendFailure(RoutingContext context, Failure failure) {
        int status = switch (failure.code()) {
            case INVALID_ARGUMENT -> 400;
            case BUSY -> 503;
            case TIMEOUT -> 504;
            default -> 500;
        };
        send(context, status, Json.object().put("code", failure.code().name()).put("message", failure.getMessage()));
    }

    private static void send(RoutingContext context, int status, ObjectNode body) {
        context.response()
                .setStatusCode(status)
                .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                .end(body.toString());
    }

    /** Known once started. */
    public int port() {
        return port;
    }
}
