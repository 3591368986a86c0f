package io.hdmcp.query.fetch;

import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;
import static java.util.Objects.requireNonNullElse;

import io.hdmcp.connector.Connector;
import io.hdmcp.connector.RecordSink;
import io.hdmcp.engine.duckdb.TableMemoryEstimate;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.RecordChunk;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.plan.FetchPlan;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.run.RunningQuery;
import io.vertx.core.Future;
import java.util.List;

/** Loads a window's datasets into a workspace, within the memory budget. */
final class FetchLoader {
    private final FetchCache fetchCache;
    private final FetchCache.Entry cacheEntry;
    private final RunningQuery running;
    private final TimeWindow window;
    private final List<TableSink> tables;

    /** The plan's tables must exist. */
    FetchLoader(FetchCache fetchCache, FetchCache.Entry cacheEntry, RunningQuery running, FetchPlan plan) {
        this.fetchCache = fetchCache;
        this.cacheEntry = cacheEntry;
        this.running = running;
        this.window = plan.window();
        this.tables = plan.reads().stream()
                .map(read -> new TableSink(read.dataset(), read.selection()))
                .toList();
    }

    /** What will not fit is refused before a record moves; the estimate is only that, so each chunk is checked too. */
    Future<List<QueryResult.FetchedTable>> load(List<String> notes) {
        reserve();
        Future<?> loaded = Future.succeededFuture();
        for (TableSink table : tables) {
            loaded = loaded.compose(previous -> table.selection.transfer(table)).map(notes::addAll);
        }
        return loaded.map(all -> tables.stream()
                .map(table -> new QueryResult.FetchedTable(
                        table.dataset, table.records, table.received, table.selection.filter()))
                .toList());
    }

    private void reserve() {
        double needed = tables.stream().mapToDouble(TableSink::neededBytes).sum();
        if (needed > fetchCache.budgetBytes()) {
            throw tooLarge(needed);
        }
        fetchCache.reserve(cacheEntry, (long) needed);
    }

    private Failure tooLarge(double neededBytes) {
        String limit = fetchCache.budgetBytes() / 1_000_000 + " MB (half of HD_MCP_MEMORY). ";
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
                        + ", or a WHERE that can be pushed to the store; explain_hd_query shows what is.");
    }

    /**
     * By the connector's counts, as records are seldom spread evenly. It leaves room for batches that are still
     * growing.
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
        final long estimatedRecords;
        long records;
        long received;
        long bytes;

        TableSink(Dataset dataset, Connector.Selection selection) {
            this.dataset = dataset;
            this.selection = selection;
            Connector.Estimate estimate = selection.estimate();
            this.estimatedRecords = estimate.filtered() ? 0 : estimate.records();
        }

        double neededBytes() {
            return TableMemoryEstimate.tableBytes(dataset)
                    + Math.max((double) bytes, (double) estimatedRecords * TableMemoryEstimate.recordBytes(dataset));
        }

        double bytesFrom(long start) {
            double recordBytes = records == 0 ? TableMemoryEstimate.recordBytes(dataset) : (double) bytes / records;
            return TableMemoryEstimate.tableBytes(dataset) + recordBytes * selection.estimatedRecordsSince(start);
        }

        @Override
        public Future<Void> accept(RecordChunk chunk) {
            return running.runInEngine(cacheEntry.workspace, session -> session.insert(dataset, chunk, window))
                    .map(inserted -> {
                        // A chunk that ends after its fetch has must not reserve for a slot that is gone.
                        running.cancellation().throwIfCancelled();
                        records += inserted.records();
                        received += chunk.count();
                        bytes += inserted.bytes();
                        reserve();
                        return null;
                    });
        }

        @Override
        public Future<Void> discard() {
            return running.runInEngine(cacheEntry.workspace, session -> {
                        session.createTable(dataset);
                        return dataset;
                    })
                    .onSuccess(emptied -> {
                        records = 0;
                        received = 0;
                        bytes = 0;
                    })
                    .mapEmpty();
        }
    }
}
