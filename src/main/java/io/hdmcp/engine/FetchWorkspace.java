package io.hdmcp.engine;

import static io.hdmcp.model.error.ErrorCode.NO_FETCH;
import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.hdmcp.engine.duckdb.DuckDbErrors;
import io.hdmcp.engine.duckdb.DuckDbSession;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.FairQueue;
import io.hdmcp.runtime.TenantShare;
import io.hdmcp.runtime.Timers;
import io.hdmcp.segment.ColumnBatches;
import io.hdmcp.segment.Segment;
import io.hdmcp.segment.SegmentTable;
import io.hdmcp.segment.SegmentWriter;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One fetch's private part of the engine. Its jobs queue here, outside the pool, and run one at a time, which is all
 * that a connection can take. One event loop owns it.
 */
public final class FetchWorkspace {
    /** An interrupt that comes before a statement has begun is forgotten, so it is repeated. */
    private static final long INTERRUPT_INTERVAL_MILLIS = 25;

    private static final Logger LOG = LoggerFactory.getLogger(FetchWorkspace.class);
    private static final TenantShare HOUSEKEEPING = new TenantShare("", 255);

    private final Vertx vertx;
    private final WorkerPool workers;
    private final SegmentWriter writer;
    private final SessionFactory connect;
    private final Context owner;
    private final FairQueue queue;
    private @Nullable Future<?> closing;

    /** Written by the worker that runs the first job. */
    private volatile @Nullable DuckDbSession session;

    /** Blocking work on the tables. */
    public interface Job<T> {
        T run(DuckDbSession session) throws SQLException, IOException;
    }

    interface SessionFactory {
        DuckDbSession open(Runnable evictFromMemory) throws SQLException;
    }

    FetchWorkspace(Vertx vertx, WorkerPool workers, SegmentWriter writer, SessionFactory connect) {
        this.vertx = vertx;
        this.workers = workers;
        this.writer = writer;
        this.connect = connect;
        this.owner = vertx.getOrCreateContext();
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

    /**
     * Writes the rows that lie in the window as a segment of the dataset, and gives its size on disk. Segments are written
     * side by side, because that needs no connection of ours, and join the table in the order of these calls.
     */
    public Future<Long> append(
            TenantShare share,
            Cancellation cancellation,
            Runnable onStart,
            Dataset dataset,
            ColumnBatches columns,
            TimeWindow window) {
        Future<Segment> written = workers.run(
                share, cancellation, onStart, () -> write(columns, SegmentTable.conditionSql(dataset, window)));
        Cancellation never = new Cancellation();
        return queue.run(
                share,
                never,
                () -> written.compose(segment -> {
                    if (closing != null) {
                        return vertx.executeBlocking(() -> {
                            segment.release();
                            return 0L;
                        });
                    }
                    requireNonNull(session).tables().add(dataset, segment);
                    return Future.succeededFuture(segment.summary().bytes());
                }));
    }

    private Segment write(ColumnBatches columns, String condition) throws SQLException {
        try {
            return writer.write(columns, condition);
        } catch (IOException unwritable) {
            LOG.warn("Could not write a segment to HD_MCP_SPILL_DIR: {}", unwritable.toString());
            String reason =
                    unwritable instanceof FileSystemException named ? named.getReason() : unwritable.getMessage();
            throw new Failure(
                    TOO_LARGE,
                    "The fetch could not be written to HD_MCP_SPILL_DIR ("
                            + requireNonNullElse(reason, "it is not writable")
                            + "). Use a shorter window, or have the operator make room there.");
        }
    }

    private <T> T runOnWorker(Cancellation cancellation, Job<T> job) throws Exception {
        cancellation.throwIfCancelled();
        DuckDbSession connected = session;
        if (connected == null) {
            connected = connect.open(this::evictFromMemory);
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

    /** Any thread may call it. If the fetch has been dropped meanwhile, its memory is already free. */
    private void evictFromMemory() {
        owner.runOnContext(now -> run(HOUSEKEEPING, new Cancellation(), () -> {}, connected -> {
            connected.tables().dropCopies();
            return true;
        }));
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
