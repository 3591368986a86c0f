package io.hdmcp.query;

import static io.hdmcp.failure.Code.TOO_LARGE;

import io.hdmcp.engine.Footprint;
import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.RecordChunk;
import io.hdmcp.schema.Window;
import io.hdmcp.source.RecordSink;
import io.hdmcp.source.Source;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;

/** Loads a window's datasets into a workspace, within the memory budget. */
final class Loader {
    private final HeldFetches held;
    private final HeldFetches.Slot slot;
    private final Cancellation cancellation;
    private final Window window;
    private final List<Table> tables = new ArrayList<>();

    Loader(HeldFetches held, HeldFetches.Slot slot, Cancellation cancellation, Window window) {
        this.held = held;
        this.slot = slot;
        this.cancellation = cancellation;
        this.window = window;
    }

    /** The dataset's table must exist. */
    void add(Dataset dataset, Source.Selection selection) {
        tables.add(new Table(dataset, selection));
    }

    /** What will not fit is refused before a record moves; the estimate is only that, so each chunk is checked too. */
    Future<List<Answer.Fetched>> load(List<String> notes) {
        reserve();
        Future<?> loaded = Future.succeededFuture();
        for (Table table : tables) {
            loaded = loaded.compose(previous -> table.selection.transfer(table)).map(notes::addAll);
        }
        return loaded.map(all -> tables.stream()
                .map(table -> new Answer.Fetched(table.dataset, table.records))
                .toList());
    }

    private void reserve() {
        double needed = tables.stream().mapToDouble(Table::neededBytes).sum();
        if (needed > held.budgetBytes()) {
            throw new Failure(
                    TOO_LARGE,
                    "The window needs about %d MB, and a fetch may hold %d MB (half of HD_MCP_MEMORY). %s"
                            .formatted(
                                    (long) Math.ceil(needed / 1e6),
                                    held.budgetBytes() / 1_000_000,
                                    shorter(held.budgetBytes() / needed)));
        }
        held.reserve(slot, (long) needed);
    }

    private String shorter(double shareThatFits) {
        Long start = window.start();
        long seconds = start == null ? 0 : (long) ((window.end() - start) * shareThatFits * 0.9);
        return seconds == 0 ? "Use a shorter window." : "Use a window of " + seconds + " seconds or less.";
    }

    private final class Table implements RecordSink {
        final Dataset dataset;
        final Source.Selection selection;
        final long estimatedRecords;
        long records;
        long bytes;

        Table(Dataset dataset, Source.Selection selection) {
            this.dataset = dataset;
            this.selection = selection;
            this.estimatedRecords = selection.estimatedRecords();
        }

        double neededBytes() {
            return Footprint.tableBytes(dataset)
                    + Math.max((double) bytes, (double) estimatedRecords * Footprint.recordBytes(dataset));
        }

        @Override
        public Future<Void> accept(RecordChunk chunk) {
            return slot.workspace
                    .run(cancellation, engine -> engine.insert(dataset, chunk, window))
                    .map(inserted -> {
                        // A chunk that ends after its fetch has must not reserve for a slot that is gone.
                        cancellation.check();
                        records += inserted.records();
                        bytes += inserted.bytes();
                        reserve();
                        return null;
                    });
        }

        @Override
        public Future<Void> discard() {
            return slot.workspace
                    .run(cancellation, engine -> {
                        engine.create(dataset);
                        return dataset;
                    })
                    .onSuccess(emptied -> {
                        records = 0;
                        bytes = 0;
                    })
                    .mapEmpty();
        }
    }
}
