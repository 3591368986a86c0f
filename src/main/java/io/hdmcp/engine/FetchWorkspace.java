package io.hdmcp.engine;

import static io.hdmcp.model.error.ErrorCode.NO_FETCH;

import io.hdmcp.engine.duckdb.DuckDbErrors;
import io.hdmcp.engine.duckdb.DuckDbSession;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.FairQueue;
import io.hdmcp.runtime.TenantShare;
import io.hdmcp.runtime.Timers;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * One fetch's private part of the engine. Its jobs queue here, outside the pool, and run one at a time, which is all
 * that a connection can take. One event loop owns it.
 */
public final class FetchWorkspace {
    /** An interrupt that comes before a statement has begun is forgotten, so it is repeated. */
    private static final long INTERRUPT_INTERVAL_MILLIS = 25;

    private static final TenantShare HOUSEKEEPING = new TenantShare("", 255);

    private final Vertx vertx;
    private final WorkerPool workers;
    private final Callable<DuckDbSession> connect;
    private final FairQueue queue;
    private @Nullable Future<?> closing;

    /** Written by the worker that runs the first job. */
    private volatile @Nullable DuckDbSession session;

    /** Blocking work on the tables. */
    public interface Job<T> {
        T run(DuckDbSession session) throws SQLException, IOException;
    }

    FetchWorkspace(Vertx vertx, WorkerPool workers, Callable<DuckDbSession> connect) {
        this.vertx = vertx;
        this.workers = workers;
        this.connect = connect;
        this.queue = new FairQueue(Timers.of(vertx), 1, 1);
    }

    /** Jobs of one share run in order. Cancelling skips a job that is waiting, and interrupts one that is running. */
    public <T> Future<T> run(TenantShare share, Cancellation cancellation, Runnable onStart, Job<T> job) {
        return queue.run(share, cancellation, () -> {
            if (closing != null) {
                throw new Failure(NO_FETCH, "The fetch has been dropped. Fetch again with execute_hd_query.");
            }
            Future<T> running = workers.run(share, cancellation, onStart, () -> runOnWorker(cancellation, job));
            return cancellation.onCancelDuring(running, reason -> interruptUntilDone(running));
        });
    }

    private <T> T runOnWorker(Cancellation cancellation, Job<T> job) throws Exception {
        cancellation.throwIfCancelled();
        DuckDbSession connected = session;
        if (connected == null) {
            connected = connect.call();
            session = connected;
        }
        try {
            return job.run(connected);
        } catch (SQLException failed) {
            throw DuckDbErrors.translate(failed);
        } finally {
            // An interrupted statement fails in many ways, and none of them says why it was stopped.
            cancellation.throwIfCancelled();
        }
    }

    private void interruptUntilDone(Future<?> running) {
        vertx.setPeriodic(0, INTERRUPT_INTERVAL_MILLIS, timer -> {
            DuckDbSession connected = session;
            // The next job starts from this event loop after this one completes, so it cannot be hit.
            if (running.isComplete()) {
                vertx.cancelTimer(timer);
            } else if (connected != null) {
                connected.interrupt();
            }
        });
    }

    /** Releases the segments once the running job has ended. Those that wait fail. */
    public Future<?> close() {
        if (closing == null) {
            Cancellation never = new Cancellation();
            closing =
                    queue.run(HOUSEKEEPING, never, () -> workers.run(HOUSEKEEPING, never, () -> {}, this::disconnect));
        }
        return closing;
    }

    private boolean disconnect() throws SQLException {
        DuckDbSession connected = session;
        if (connected != null) {
            connected.close();
        }
        return true;
    }
}
