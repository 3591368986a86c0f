package io.hdmcp.connector.files;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.UPSTREAM;
import static java.util.Objects.requireNonNull;

import io.hdmcp.connector.Catalog;
import io.hdmcp.connector.Connector;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.connector.FetchObserver;
import io.hdmcp.connector.RecordSink;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.filter.Filter;
import io.hdmcp.segment.Segment;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/** The imported segments of one dataset that overlap a window. */
final class FileSelection implements Connector.Selection {
    /** Pinning fails only if a segment is damaged or was replaced at that very moment, so a few attempts suffice. */
    private static final int MAX_PIN_ATTEMPTS = 5;

    private final Vertx vertx;
    private final FetchContext context;
    private final FileFollower follower;
    private final Dataset dataset;
    private final TimeWindow window;
    private final Connector.Estimate estimate;

    FileSelection(Vertx vertx, FetchContext context, FileFollower follower, Dataset dataset, TimeWindow window) {
        this.vertx = vertx;
        this.context = context;
        this.follower = follower;
        this.dataset = dataset;
        this.window = window;
        List<Segment> segments = snapshotOf(dataset, follower.status()).segmentsIn(window);
        long rows = (long) Math.ceil(segments.stream()
                .mapToDouble(segment -> segment.rows() * segment.estimatedShareIn(window))
                .sum());
        this.estimate = new Connector.Estimate(segments.size(), rows, rows, false);
    }

    /**
     * Returns the current snapshot of the table {@code planned}. Fails if the dataset has become unusable, or if its
     * columns have changed incompatibly since {@code planned} was taken from the catalog.
     */
    static FileSnapshot snapshotOf(Dataset planned, FileFollower.Status status) {
        FileSnapshot snapshot = status.snapshot();
        if (snapshot == null) {
            throw new Failure(
                    UPSTREAM,
                    "Dataset " + Failure.quote(planned.name()) + " cannot be used: "
                            + Catalog.asSentenceFragment(status.problem()) + ". Tell the operator.");
        }
        if (planned.name().equals(snapshot.dataset().name() + RejectLog.TABLE_SUFFIX)) {
            return snapshot.rejects();
        }
        if (!planned.name().equals(snapshot.dataset().name())) {
            snapshot = snapshot.byStart().orElse(snapshot);
        }
        if (!snapshot.canBeReadAs(planned)) {
            throw new Failure(
                    BUSY, "The columns of " + Failure.quote(planned.name()) + " have just changed. Try again.");
        }
        return snapshot;
    }

    static Future<Void> awaitNextStatus(
            Vertx vertx, FetchContext context, FileFollower follower, FileFollower.Status current) {
        FetchObserver observer = context.observer();
        Runnable endWait = observer.beginWait("the import of '" + follower.name() + "'");
        observer.setTimeoutAdvice(
                "The import is still running, so try again, or use submit_hd_query, which waits longer.");
        return context.cancellation()
                .race(Future.fromCompletionStage(current.replaced(), vertx.getOrCreateContext()))
                .andThen(ended -> {
                    endWait.run();
                    observer.setTimeoutAdvice("");
                });
    }

    @Override
    public Connector.Estimate estimate() {
        return estimate;
    }

    @Override
    public boolean isReadInPlace() {
        return true;
    }

    @Override
    public Filter filter() {
        return Filter.ALL;
    }

    @Override
    public Connector.Selection applyFilter(Filter wanted) {
        return this;
    }

    /**
     * This is used only to suggest a window that fits on disk. Files take no disk space in a fetch, so it need not be
     * exact.
     */
    @Override
    public long estimatedRecordsSince(long start) {
        return estimate.records();
    }

    @Override
    public Connector.Selection sample() {
        return this;
    }

    @Override
    public String describeRoute() {
        return "hd-mcp from the import cache";
    }

    @Override
    public Future<List<String>> transfer(RecordSink sink) {
        return pin(sink, 1);
    }

    private Future<List<String>> pin(RecordSink sink, int attempt) {
        AtomicReference<FileFollower.Status> used = new AtomicReference<>();
        return sink.pin(() -> snapshotOf(dataset, used.updateAndGet(none -> follower.status()))
                        .segmentsFor(window))
                .compose(isPinned -> {
                    FileFollower.Status status = requireNonNull(used.get());
                    if (isPinned) {
                        sink.setUnread(snapshotOf(dataset, status).unreadIn(window));
                        return Future.succeededFuture(snapshotOf(dataset, status).notes().stream()
                                .map(note -> Catalog.asSentenceFragment(note) + ".")
                                .toList());
                    }
                    if (attempt == MAX_PIN_ATTEMPTS) {
                        throw new Failure(
                                UPSTREAM,
                                "The import of " + Failure.quote(dataset.name())
                                        + " keeps being damaged. Have the operator check the disk under HD_MCP_CACHE_DIR.");
                    }
                    // The follower imports a damaged segment again.
                    return awaitNextStatus(vertx, context, follower, status)
                            .compose(replaced -> pin(sink, attempt + 1));
                });
    }
}
