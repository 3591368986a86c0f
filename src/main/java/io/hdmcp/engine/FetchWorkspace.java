package io.hdmcp.engine;

import static io.hdmcp.model.error.ErrorCode.NO_FETCH;

import io.hdmcp.engine.child.EngineTask;
import io.hdmcp.engine.duckdb.DuckDbSession;
import io.hdmcp.engine.duckdb.FetchTable;
import io.hdmcp.engine.duckdb.RowCounts;
import io.hdmcp.engine.process.EngineCall;
import io.hdmcp.engine.process.EngineSupervisor;
import io.hdmcp.engine.process.Requester;
import io.hdmcp.engine.result.RowBatch;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.FairQueue;
import io.hdmcp.runtime.TenantShare;
import io.hdmcp.runtime.Timers;
import io.hdmcp.segment.ColumnBatches;
import io.hdmcp.segment.Segment;
import io.hdmcp.segment.SegmentTable;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The segments, tables and DuckDB session of one fetch. Jobs queue here and run one at a time, because a connection
 * runs only one statement at a time. Jobs with the same {@link TenantShare} run in order, and a job that is cancelled
 * while it waits is skipped. One event loop owns each workspace.
 */
public final class FetchWorkspace {
    private static final AtomicLong SESSIONS = new AtomicLong();

    private final Vertx vertx;
    private final WorkerPool workers;
    private final EngineSupervisor supervisor;
    private final FetchSegments segments;
    private final FairQueue queue;
    private final long session = SESSIONS.incrementAndGet();
    private List<FetchTable> tables = List.of();
    private @Nullable Future<?> closing;

    private record CountRows(List<SegmentTable> sources) implements EngineTask<List<RowCounts>> {
        @Override
        public List<RowCounts> run(DuckDbSession session, Consumer<RowBatch> out) throws SQLException {
            List<RowCounts> counts = new ArrayList<>();
            for (SegmentTable source : sources) {
                counts.add(session.tables().countRows(source));
            }
            return counts;
        }
    }

    FetchWorkspace(Vertx vertx, WorkerPool workers, EngineSupervisor supervisor, FetchSegments segments) {
        this.vertx = vertx;
        this.workers = workers;
        this.supervisor = supervisor;
        this.segments = segments;
        this.queue = new FairQueue(Timers.of(vertx), 1, 1);
    }

    /** Runs the task in an engine process. If the task evaluates SQL, {@code rows} receives the result's rows. */
    public <R> Future<R> run(Requester requester, EngineTask<R> task, @Nullable RowSink rows) {
        return enqueue(requester, () -> supervisor.run(new EngineCall<>(requester, session, tables, task, rows)));
    }

    /** Runs a blocking job on one of the service's worker threads. */
    public <R> Future<R> runOnWorker(Requester requester, Callable<R> job) {
        return enqueue(requester, () -> workers.run(requester, job));
    }

    private <R> Future<R> enqueue(Requester requester, Supplier<Future<R>> job) {
        return queue.run(requester.share(), requester.cancellation(), () -> {
            if (closing != null) {
                throw new Failure(NO_FETCH, "The fetch has been dropped. Fetch again with execute_hd_query.");
            }
            return job.get();
        });
    }

    /**
     * Writes the rows in the window as a segment of the dataset, and returns the segment's size on disk. Segments are
     * written concurrently, but are added to the table in the order of these calls.
     */
    public Future<Long> append(Requester requester, Dataset dataset, ColumnBatches columns, TimeWindow window) {
        Field time = dataset.timeField();
        // A store that returns only some columns, such as ClickHouse, has already applied the window exactly. HD sends
        // whole batches, so its rows must be filtered here.
        String inWindow = time != null && columns.fields().contains(time) && !window.includesEarlierRecordsOf(dataset)
                ? SegmentTable.conditionSql(dataset, window)
                : "true";
        Future<Segment> written = workers.run(requester, () -> segments.write(columns, inWindow));
        Cancellation never = new Cancellation();
        return queue.run(
                requester.share(),
                never,
                () -> written.compose(segment -> {
                    if (closing != null) {
                        return vertx.executeBlocking(() -> {
                            segment.release();
                            return 0L;
                        });
                    }
                    segments.of(dataset).add(segment);
                    return Future.succeededFuture(segment.summary().bytes());
                }));
    }

    /** See {@link FetchSegments#pin}. */
    public Future<Boolean> pin(Requester requester, Dataset dataset, Supplier<List<Segment>> existing) {
        return runOnWorker(requester, () -> segments.pin(dataset, existing.get(), requester.cancellation()));
    }

    public Future<?> discard(Requester requester, Dataset dataset) {
        return runOnWorker(requester, Executors.callable(() -> segments.discard(dataset)));
    }

    /**
     * Attaches each dataset's segments to its table, so that later tasks can read it, and returns each table's count of
     * stored rows.
     */
    public Future<List<RowCounts>> createTables(Requester requester, List<SegmentTable> empty) {
        return enqueue(requester, () -> {
            List<SegmentTable> sources = empty.stream()
                    .map(table -> table.withSegments(List.copyOf(segments.of(table.dataset()))))
                    .toList();
            Future<List<RowCounts>> counted = sources.stream()
                            .allMatch(
                                    table -> table.boundarySegments().segments().isEmpty())
                    ? Future.succeededFuture(sources.stream()
                            .map(table -> new RowCounts(table.segmentRows(), 0))
                            .toList())
                    : supervisor.run(new EngineCall<>(requester, session, tables, new CountRows(sources), null));
            return counted.map(counts -> {
                tables = Stream.concat(
                                tables.stream(),
                                IntStream.range(0, counts.size())
                                        .mapToObj(i -> new FetchTable(
                                                sources.get(i), counts.get(i).inWindow())))
                        .toList();
                return counts;
            });
        });
    }

    /** Releases the segments once the running job has ended. Jobs that are still queued fail. */
    public Future<?> close() {
        if (closing == null) {
            Requester housekeeping = new Requester(new TenantShare("", 255), null, 0, new Cancellation(), () -> {});
            closing = queue.run(housekeeping.share(), housekeeping.cancellation(), () -> {
                supervisor.closeSession(session);
                return workers.run(housekeeping, Executors.callable(segments::releaseAll));
            });
        }
        return closing;
    }
}
