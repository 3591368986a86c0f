package io.hdmcp.query.fetch;

import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;
import static java.util.Objects.requireNonNullElse;

import io.hdmcp.connector.Connector;
import io.hdmcp.connector.RecordSink;
import io.hdmcp.engine.duckdb.RowCounts;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.plan.DatasetRead;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.segment.ColumnBatches;
import io.hdmcp.segment.Segment;
import io.hdmcp.segment.SegmentTable;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/** Loads some of a plan's datasets into a workspace as segments, within the disk budget. */
final class FetchLoader {
    private final FetchCache fetchCache;
    private final FetchCache.Entry cacheEntry;
    private final RunningQuery running;
    private final TimeWindow window;
    private final List<TableSink> tables;
    /** The disk space taken by the tables that this fetch has already loaded. */
    private final long earlierBytes;

    private boolean hasFailed;
    private boolean isEmptied;

    FetchLoader(
            FetchCache fetchCache,
            FetchCache.Entry cacheEntry,
            RunningQuery running,
            TimeWindow window,
            List<DatasetRead> reads,
            long earlierBytes) {
        this.fetchCache = fetchCache;
        this.cacheEntry = cacheEntry;
        this.running = running;
        this.window = window;
        this.earlierBytes = earlierBytes;
        this.tables = reads.stream().map(TableSink::new).toList();
    }

    /**
     * Loads the tables. A fetch whose estimate exceeds the disk budget is refused before any transfer. The budget is
     * checked again after each chunk, because the estimate may be too low.
     */
    Future<List<QueryResult.FetchedTable>> load(List<String> notes) {
        Future<?> loaded = Future.succeededFuture().andThen(begun -> reserve(TableSink::expectedBytes));
        List<String> transferNotes = new ArrayList<>();
        for (TableSink table : tables) {
            loaded = loaded.compose(previous -> table.selection.transfer(table)).map(transferNotes::addAll);
        }
        return loaded.recover(this::discardAll)
                .compose(all -> {
                    running.cancellation().throwIfCancelled();
                    reserve(table -> table.bytes);
                    // Most of a file's notes are already known from the catalog, but the file may have changed since.
                    transferNotes.stream().filter(note -> !notes.contains(note)).forEach(notes::add);
                    List<SegmentTable> loadedTables = tables.stream()
                            .map(table -> new SegmentTable(table.dataset, List.of(), window, table.read.grouping()))
                            .toList();
                    return running.submit(requester -> cacheEntry.workspace.createTables(requester, loadedTables));
                })
                .map(this::reportTables);
    }

    /** The number of records that are read in place is not known until their tables exist. */
    private List<QueryResult.FetchedTable> reportTables(List<RowCounts> counts) {
        List<QueryResult.FetchedTable> fetched = new ArrayList<>();
        for (TableSink table : tables) {
            RowCounts counted = counts.get(fetched.size());
            long records = table.read.grouping() == null ? counted.inWindow() : table.groupedRecords;
            long received = table.selection.isReadInPlace() ? records : table.received;
            fetched.add(new QueryResult.FetchedTable(
                    table.dataset,
                    records,
                    received,
                    table.selection.filter(),
                    table.read.columns(),
                    table.read.grouping(),
                    table.unread,
                    counted.stillOpen()));
            running.timeline.onRecords(table.dataset, received, List.of());
        }
        return fetched;
    }

    /** Leaves the workspace empty, so that the fetch can be tried again with another plan. */
    private <T> Future<T> discardAll(Throwable cause) {
        hasFailed = true;
        return Future.join(tables.stream().map(TableSink::discard).toList()).transform(discarded -> {
            isEmptied = discarded.succeeded();
            return Future.failedFuture(cause);
        });
    }

    /** Whether the load failed and left the workspace empty. Otherwise a retry would duplicate the remaining rows. */
    boolean mayBeRepeated() {
        return isEmptied;
    }

    /** Returns the disk space that the whole fetch takes once this load has succeeded. */
    long totalBytes() {
        return earlierBytes + tables.stream().mapToLong(table -> table.bytes).sum();
    }

    private void reserve(ToDoubleFunction<TableSink> bytes) {
        double needed = earlierBytes + tables.stream().mapToDouble(bytes).sum();
        if (needed > fetchCache.budgetBytes()) {
            throw tooLarge(needed);
        }
        fetchCache.reserve(cacheEntry, (long) needed);
    }

    private Failure tooLarge(double neededBytes) {
        String limit = fetchCache.budgetBytes() / 1_000_000 + " MB on disk (HD_MCP_SPILL). ";
        if (tables.stream().anyMatch(table -> table.read.grouping() != null)) {
            return new Failure(
                    TOO_LARGE,
                    "The groups that the store sends take more than a fetch may hold, " + limit
                            + "Use a shorter window, or group by fewer columns.");
        }
        if (tables.stream().anyMatch(table -> table.selection.estimate().filtered())) {
            return new Failure(
                    TOO_LARGE,
                    "The records that pass the filter take more than a fetch may hold, " + limit
                            + "Use a shorter window or a narrower WHERE.");
        }
        long seconds = longestWindowThatFits();
        return new Failure(
                TOO_LARGE,
                "The window needs about " + (long) Math.ceil(neededBytes / 1e6) + " MB, and a fetch may hold " + limit
                        + (seconds == 0
                                ? "Use a shorter window"
                                : "Use a window of " + seconds + " seconds or less with the same end")
                        + ", or a WHERE that can be pushed to the store; explain_hd_query shows what is pushed.");
    }

    /**
     * Returns the length in seconds of the longest window with the same end that fits the disk budget. The search uses
     * the connector's record counts, because records are seldom spread evenly over time. It leaves a 10% margin for
     * batches that are still growing.
     */
    private long longestWindowThatFits() {
        long fits = 0;
        for (long tooLong = window.end() - requireNonNullElse(window.start(), 0L); tooLong - fits > 1; ) {
            long seconds = (fits + tooLong) / 2;
            if (tables.stream()
                            .mapToDouble(table -> table.bytesFrom(window.end() - seconds))
                            .sum()
                    <= 0.9 * fetchCache.budgetBytes()) {
                fits = seconds;
            } else {
                tooLong = seconds;
            }
        }
        return fits;
    }

    private final class TableSink implements RecordSink {
        final Dataset dataset;
        final Connector.Selection selection;
        final DatasetRead read;
        long received;
        long groupedRecords;
        long unread;
        long bytes;

        TableSink(DatasetRead read) {
            this.dataset = read.dataset();
            this.selection = read.selection();
            this.read = read;
        }

        double expectedBytes() {
            return Math.max((double) bytes, read.estimatedBytes());
        }

        double bytesFrom(long start) {
            double recordBytes = Math.max((double) read.estimatedRecordBytes(), (double) bytes / Math.max(1, received));
            return recordBytes * selection.estimatedRecordsSince(start);
        }

        @Override
        public Future<Void> accept(ColumnBatches columns) {
            if (hasFailed) {
                return Future.failedFuture("The fetch has already failed");
            }
            long rows = columns.maxRows();
            return running.submit(requester -> cacheEntry.workspace.append(requester, dataset, columns, window))
                    .map(segmentBytes -> {
                        // A chunk that finishes after its fetch has ended must not reserve space for a dropped entry.
                        running.cancellation().throwIfCancelled();
                        received += rows;
                        bytes += segmentBytes;
                        reserve(TableSink::expectedBytes);
                        return null;
                    });
        }

        @Override
        public void setGroupedRecords(long records) {
            groupedRecords = records;
        }

        @Override
        public void setUnread(long count) {
            unread = count;
        }

        @Override
        public Future<Boolean> pin(Supplier<List<Segment>> segments) {
            return running.submit(requester -> cacheEntry.workspace.pin(requester, dataset, segments));
        }

        @Override
        public Future<Void> discard() {
            return running.submit(requester -> cacheEntry.workspace.discard(requester, dataset))
                    .onSuccess(emptied -> {
                        received = 0;
                        bytes = 0;
                    })
                    .mapEmpty();
        }
    }
}
