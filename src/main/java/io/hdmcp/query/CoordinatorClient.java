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
 * The interface through which the endpoints call the coordinator. It may be used from any event loop, and delivers
 * answers and progress on the calling event loop.
 */
public final class CoordinatorClient {
    static final Topic<Call<Requests.Query>, QueryResult> ANSWER = new Topic<>("query.answer");
    static final Topic<Call<Requests.ToolQuery>, ObjectNode> RENDER = new Topic<>("query.render");
    static final Topic<Call<Requests.ToolQuery>, ObjectNode> RENDER_OR_BACKGROUND =
            new Topic<>("query.render-or-background");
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

    /**
     * A request on its way to the coordinator.
     *
     * @param number identifies the call, so that a later cancellation can find its query
     * @param streamId if not null, becomes the query's id, and the query gets the longer background deadline
     */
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

    /**
     * Each request waits a limited time for {@code started} to complete, and fails if the coordinator's start fails.
     */
    public CoordinatorClient(Vertx vertx, TypedEventBus bus, CompletableFuture<?> started) {
        this.vertx = vertx;
        this.bus = bus;
        this.started = started;
    }

    public Future<QueryResult> execute(
            Requests.Query request, Cancellation cancellation, Consumer<QueryProgress> progressListener) {
        return send(ANSWER, request, cancellation, onCallersContext(progressListener));
    }

    /**
     * Runs a query and returns its tool result. If {@code mayMoveToBackground} is set, a slow query continues in the
     * background, and the future fails with {@link MovedToBackground}.
     */
    public Future<ObjectNode> render(
            Requests.ToolQuery request,
            boolean mayMoveToBackground,
            Cancellation cancellation,
            Consumer<QueryProgress> progressListener) {
        return send(
                mayMoveToBackground ? RENDER_OR_BACKGROUND : RENDER,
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

    /** Returns the state of a background query, or empty if the query is not a background query. */
    public Future<Optional<QueryState>> state(Requests.Status request) {
        return send(STATE, request, new Cancellation(), NO_PROGRESS_LISTENER);
    }

    public Future<ObjectNode> describe(Requests.Describe request, Cancellation cancellation) {
        return send(DESCRIBE, request, cancellation, NO_PROGRESS_LISTENER);
    }

    /** Starts a background query. After the future has completed, {@code cancellation} has no effect on the query. */
    public Future<ObjectNode> submit(Requests.ToolQuery request, Cancellation cancellation) {
        return send(SUBMIT, request, cancellation, NO_PROGRESS_LISTENER);
    }

    public Future<DoctorReport> diagnose(Requests.Diagnose request, Cancellation cancellation) {
        return send(DIAGNOSE, request, cancellation, NO_PROGRESS_LISTENER);
    }

    /** Returns a query's status. {@code cancellation} ends only the wait for the status, and not the query. */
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

    /**
     * Stops accepting background queries. The future succeeds when every background query has ended, and its result has
     * been collected or the wait for that has timed out.
     */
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
