package io.hdmcp.query;

import static io.hdmcp.model.error.ErrorCode.BUSY;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.doctor.DoctorReport;
import io.hdmcp.query.export.Export;
import io.hdmcp.query.history.QueryState;
import io.hdmcp.query.request.QueryProgress;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.request.Requests;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.Topic;
import io.hdmcp.runtime.TypedEventBus;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The coordinator as the endpoints see it. Use it from any event loop; answers and progress come back on the same one.
 */
public final class CoordinatorClient {
    static final Topic<Call<Requests.Query>, QueryResult> ANSWER = new Topic<>("query.answer");
    static final Topic<Call<Requests.ToolQuery>, ObjectNode> RENDER = new Topic<>("query.render");
    static final Topic<Call<Requests.ToolQuery>, ObjectNode> RENDER_OR_MOVE = new Topic<>("query.render-or-move");
    static final Topic<Call<Requests.ToolQuery>, ObjectNode> SUBMIT = new Topic<>("query.submit");
    static final Topic<Call<Requests.Describe>, ObjectNode> DESCRIBE = new Topic<>("query.describe");
    static final Topic<Call<Requests.Download>, Export> DOWNLOAD = new Topic<>("query.download");
    static final Topic<Call<Requests.Status>, Optional<QueryState>> STATE = new Topic<>("query.state");
    static final Topic<Call<Requests.Diagnose>, DoctorReport> DIAGNOSE = new Topic<>("query.diagnose");
    static final Topic<Call<Requests.Status>, ObjectNode> STATUS = new Topic<>("query.status");
    static final Topic<Call<Requests.Log>, ObjectNode> LOG = new Topic<>("query.log");
    static final Topic<Call<Requests.Validate>, Void> VALIDATE = new Topic<>("query.guard");
    static final Topic<Call<Requests.CheckAccess>, Void> CHECK_ACCESS = new Topic<>("query.access");
    static final Topic<Boolean, Void> DRAIN = new Topic<>("query.drain");
    static final Topic<Boolean, Void> CANCEL_ALL = new Topic<>("query.abandon");
    static final Topic<Call<Failure>, Void> CANCEL = new Topic<>("query.cancel");

    static final Consumer<QueryProgress> NO_PROGRESS_LISTENER = progress -> {};

    private static final long START_TIMEOUT_SECONDS = 30;

    /** The number ties a cancel to its request. One with a {@code streamId} takes that as its id, and has longer. */
    record Call<T>(
            long number,
            T body,
            Consumer<QueryProgress> progressListener,
            @Nullable String streamId) {
        Call<T> withProgressListener(Consumer<QueryProgress> listener) {
            return new Call<>(number, body, listener, streamId);
        }
    }

    private final Vertx vertx;
    private final TypedEventBus bus;
    private final CompletableFuture<?> started;
    private final AtomicLong callCounter = new AtomicLong();

    /** Requests wait a while for the coordinator to have {@code started}, and fail as that does. */
    public CoordinatorClient(Vertx vertx, TypedEventBus bus, CompletableFuture<?> started) {
        this.vertx = vertx;
        this.bus = bus;
        this.started = started;
    }

    public Future<QueryResult> execute(
            Requests.Query request, Cancellation cancellation, Consumer<QueryProgress> progressListener) {
        return send(ANSWER, request, cancellation, onCallersContext(progressListener));
    }

    /** With {@code mayMoveToBackground}, a query that takes long goes on there, and this fails with {@link MovedToBackground}. */
    public Future<ObjectNode> render(
            Requests.ToolQuery request,
            boolean mayMoveToBackground,
            Cancellation cancellation,
            Consumer<QueryProgress> progressListener) {
        return send(
                mayMoveToBackground ? RENDER_OR_MOVE : RENDER,
                request,
                cancellation,
                onCallersContext(progressListener));
    }

    public Future<QueryResult> stream(
            String id, Requests.Query request, Cancellation cancellation, Consumer<QueryProgress> progressListener) {
        return send(
                ANSWER,
                new Call<>(callCounter.incrementAndGet(), request, onCallersContext(progressListener), id),
                cancellation);
    }

    public Future<Export> download(Requests.Download request) {
        return send(DOWNLOAD, request, new Cancellation(), NO_PROGRESS_LISTENER);
    }

    /** Empty for a query that is not in the background. */
    public Future<Optional<QueryState>> state(Requests.Status request) {
        return send(STATE, request, new Cancellation(), NO_PROGRESS_LISTENER);
    }

    public Future<ObjectNode> describe(Requests.Describe request, Cancellation cancellation) {
        return send(DESCRIBE, request, cancellation, NO_PROGRESS_LISTENER);
    }

    /** Once it has answered, {@code cancellation} no longer reaches the query. */
    public Future<ObjectNode> submit(Requests.ToolQuery request, Cancellation cancellation) {
        return send(SUBMIT, request, cancellation, NO_PROGRESS_LISTENER);
    }

    public Future<DoctorReport> diagnose(Requests.Diagnose request, Cancellation cancellation) {
        return send(DIAGNOSE, request, cancellation, NO_PROGRESS_LISTENER);
    }

    /** {@code cancellation} ends the wait, and not the query. */
    public Future<ObjectNode> status(Requests.Status request, Cancellation cancellation) {
        return cancellation.race(send(STATUS, request, cancellation, NO_PROGRESS_LISTENER));
    }

    public Future<ObjectNode> log(Requests.Log request, Cancellation cancellation) {
        return send(LOG, request, cancellation, NO_PROGRESS_LISTENER);
    }

    public Future<Void> validate(Requests.Validate request, Cancellation cancellation) {
        return send(VALIDATE, request, cancellation, NO_PROGRESS_LISTENER);
    }

    public Future<Void> checkAccess(Caller caller) {
        return send(CHECK_ACCESS, new Requests.CheckAccess(caller), new Cancellation(), NO_PROGRESS_LISTENER);
    }

    /** Takes no more background queries, and succeeds when the results of those there are have been collected, or left. */
    public Future<Void> drain() {
        return bus.request(DRAIN, true);
    }

    /** Cancels every query. */
    public Future<Void> cancelAll() {
        return bus.request(CANCEL_ALL, true);
    }

    private Consumer<QueryProgress> onCallersContext(Consumer<QueryProgress> progressListener) {
        Context context = vertx.getOrCreateContext();
        return progress -> context.runOnContext(now -> progressListener.accept(progress));
    }

    private <Q, R> Future<R> send(
            Topic<Call<Q>, R> topic, Q request, Cancellation cancellation, Consumer<QueryProgress> progressListener) {
        return send(topic, new Call<>(callCounter.incrementAndGet(), request, progressListener, null), cancellation);
    }

    private <Q, R> Future<R> send(Topic<Call<Q>, R> topic, Call<Q> call, Cancellation cancellation) {
        return awaitStart(cancellation)
                .compose(ready -> cancellation.onCancelDuring(
                        bus.request(topic, call),
                        reason -> bus.request(CANCEL, new Call<>(call.number(), reason, NO_PROGRESS_LISTENER, null))));
    }

    private Future<?> awaitStart(Cancellation cancellation) {
        if (started.isDone() && !started.isCompletedExceptionally()) {
            return Future.succeededFuture();
        }
        return cancellation.race(Future.fromCompletionStage(started, vertx.getOrCreateContext())
                .timeout(START_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .recover(cause -> Future.failedFuture(
                        cause instanceof TimeoutException
                                ? new Failure(BUSY, "The service is still starting. Try again shortly.")
                                : cause)));
    }
}
