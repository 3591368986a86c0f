package io.hdmcp.engine.process;

import static java.util.Objects.requireNonNull;

import io.hdmcp.engine.duckdb.OutOfResources;
import io.hdmcp.engine.result.RowBatch;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One run of a call in one engine process. The I/O threads of the {@link EngineProcess} complete it. */
final class Attempt {
    private static final AtomicLong IDS = new AtomicLong();

    final long id = IDS.incrementAndGet();
    final EngineCall<?> call;
    /** Whether the process held little memory when this attempt started, and has run no other task at the same time. */
    volatile boolean isAlone;

    volatile boolean hasIgnoredCancel;

    private final EngineProcess process;
    private final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
    private final AtomicBoolean isCancelled = new AtomicBoolean();
    private volatile @Nullable Throwable sinkFailure;

    /**
     * What the task returned or threw, or why its process ended first. If the process could not start, both {@code end}
     * and {@code failure} are set.
     */
    record Outcome(
            @Nullable Object result,
            @Nullable Throwable failure,
            @Nullable ProcessEnd end) {
        boolean hasFailedToStart() {
            return end != null && failure != null;
        }

        boolean ranOutOfResources() {
            return end == ProcessEnd.MEMORY || failure instanceof OutOfResources;
        }
    }

    Attempt(EngineCall<?> call, EngineProcess process) {
        this.call = call;
        this.process = process;
    }

    /**
     * Returns a future that succeeds on the caller's event loop once there is an {@link #outcome()}. Until then,
     * cancelling the query also cancels this attempt.
     */
    Future<Attempt> await() {
        call.requester().onStart().run();
        Future<Attempt> ended =
                Future.fromCompletionStage(outcome, Vertx.currentContext()).map(this);
        return call.requester().cancellation().onCancelDuring(ended, reason -> cancel());
    }

    Outcome outcome() {
        return outcome.join();
    }

    void cancel() {
        if (!isCancelled.getAndSet(true)) {
            process.cancel(this);
        }
    }

    /**
     * Returns whether the attempt was stopped by an external {@link #cancel}, in which case its outcome does not show
     * whether the call would succeed.
     */
    boolean wasCutShort() {
        return isCancelled.get()
                && sinkFailure == null
                && outcome().result() == null
                && !outcome().ranOutOfResources();
    }

    void acceptRows(RowBatch batch) {
        try {
            if (sinkFailure == null) {
                requireNonNull(call.rows()).accept(batch);
            }
        } catch (IOException | RuntimeException refused) {
            sinkFailure = refused;
            cancel();
        }
    }

    void complete(Outcome ended) {
        try {
            if (call.rows() != null && ended.result() == null) {
                call.rows().clear();
            }
        } catch (IOException | RuntimeException failed) {
            sinkFailure = failed;
        }
        outcome.complete(sinkFailure == null ? ended : new Outcome(null, sinkFailure, null));
    }
}
