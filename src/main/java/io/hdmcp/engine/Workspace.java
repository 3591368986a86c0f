package io.hdmcp.engine;

import static io.hdmcp.failure.Code.CANCELLED;

import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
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
public final class Workspace {
    /** An interrupt that comes before a statement has begun is forgotten, so it is repeated. */
    private static final long INTERRUPT_EVERY_MILLIS = 25;

    private final Vertx vertx;
    private final Workers workers;
    private final Callable<Tables> connect;

    private Future<?> lastJob = Future.succeededFuture();
    private boolean closed;
    /** Written by the worker that runs the first job. */
    private volatile @Nullable Tables tables;

    /** Blocking work on the tables. */
    public interface Job<T> {
        T run(Tables tables) throws SQLException, IOException;
    }

    Workspace(Vertx vertx, Workers workers, Callable<Tables> connect) {
        this.vertx = vertx;
        this.workers = workers;
        this.connect = connect;
    }

    /** Cancelling skips a job that is waiting, and interrupts one that is running. */
    public <T> Future<T> run(Cancellation cancellation, Job<T> job) {
        if (closed) {
            return Future.failedFuture(new Failure(CANCELLED, "The fetch has been dropped. Fetch again."));
        }
        Future<T> outcome = lastJob.transform(previous -> {
            Future<T> running = workers.run(() -> runOnWorker(cancellation, job));
            return cancellation.during(running, why -> interruptUntilDone(running));
        });
        lastJob = outcome;
        return outcome;
    }

    private <T> T runOnWorker(Cancellation cancellation, Job<T> job) throws Exception {
        cancellation.check();
        Tables connected = tables;
        if (connected == null) {
            connected = connect.call();
            tables = connected;
        }
        try {
            return job.run(connected);
        } catch (SQLException failed) {
            throw EngineErrors.translate(failed);
        } finally {
            // An interrupted statement fails in many ways, and none of them says why it was stopped.
            cancellation.check();
        }
    }

    private void interruptUntilDone(Future<?> running) {
        vertx.setPeriodic(0, INTERRUPT_EVERY_MILLIS, timer -> {
            Tables connected = tables;
            // The next job starts from this event loop after this one completes, so it cannot be hit.
            if (running.isComplete()) {
                vertx.cancelTimer(timer);
            } else if (connected != null) {
                connected.interrupt();
            }
        });
    }

    /** Frees the tables once the jobs already queued have ended. */
    public Future<?> close() {
        if (!closed) {
            closed = true;
            lastJob = lastJob.transform(previous -> workers.run(this::disconnect));
        }
        return lastJob;
    }

    private boolean disconnect() throws SQLException {
        Tables connected = tables;
        if (connected != null) {
            connected.close();
        }
        return true;
    }
}
