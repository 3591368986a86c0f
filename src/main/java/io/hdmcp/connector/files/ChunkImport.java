package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.RawBatch;
import io.hdmcp.model.Field;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.segment.ColumnBatches;
import io.hdmcp.segment.Segment;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/**
 * Writes the rows of one chunk as a segment, and its rejects (unreadable lines and values) as another. A new segment
 * begins wherever the columns or their types change.
 */
final class ChunkImport {
    private final ImportContext context;
    private final ChunkTyper typer;
    private final Chunk chunk;
    private final RejectLog rejects;

    private @Nullable TypedBatch next;

    ChunkImport(ImportContext context, ChunkTyper typer, Chunk chunk) {
        this.context = context;
        this.typer = typer;
        this.chunk = chunk;
        this.rejects = new RejectLog(chunk, context.shownToUser(chunk.file().toString()));
    }

    /** Imports the chunk into {@code result}. {@code owner} receives the first pin of each segment. */
    void run(ImportedChunk result, Consumer<Segment> owner) throws IOException, SQLException {
        int reservedColumns = chunk.expectedColumns();
        Runnable releaseMemory = context.reserveMemory(reservedColumns);
        try {
            for (next = readBatch(); next != null; ) {
                TypedBatch first = next;
                if (first.columns.size() > reservedColumns) {
                    reservedColumns = first.columns.size();
                    releaseMemory.run();
                    releaseMemory = context.reserveMemory(reservedColumns);
                }
                ImportedSegment written = new SegmentRows(first).write();
                owner.accept(written.segment());
                result.segments().add(written);
            }
        } finally {
            releaseMemory.run();
        }
        rejects.write(context.writer()).ifPresent(written -> {
            owner.accept(written.segment());
            result.rejects().add(written);
        });
    }

    /** Returns null after the last batch. */
    private @Nullable TypedBatch readBatch() throws IOException {
        RawBatch batch = chunk.next(rejects::add);
        return batch == null ? null : typer.parse(batch, rejects::add);
    }

    /** The rows of one segment: a first batch, and the following batches for as long as they fit its columns. */
    private final class SegmentRows implements ColumnBatches {
        private final TypedBatch first;
        private final List<ImportedSegment.Column> columns = new ArrayList<>();
        private final Map<String, Long> timeVotes = new HashMap<>();
        private final LongSummaryStatistics times = new LongSummaryStatistics();
        private final LongSummaryStatistics lines = new LongSummaryStatistics();

        SegmentRows(TypedBatch first) {
            this.first = first;
        }

        ImportedSegment write() throws IOException, SQLException {
            Segment segment = context.writer().write(this, "true");
            return new ImportedSegment(segment, lines.getMin(), lines.getMax(), first.timeColumn, timeVotes, columns);
        }

        @Override
        public List<Field> fields() {
            return first.fields();
        }

        @Override
        public long maxRows() {
            return chunk.maxRows();
        }

        @Override
        public boolean fillNext(VectorSchemaRoot vectors) throws IOException {
            for (TypedBatch batch = next; batch != null && batch.fitsAfter(first); batch = next) {
                count(batch);
                if (batch.rows > 0) {
                    // Copy before reading on, because reading the next batch overwrites this batch's text values.
                    batch.copyTo(vectors);
                }
                next = readBatch();
                if (batch.rows > 0) {
                    return true;
                }
            }
            return false;
        }

        private void count(TypedBatch batch) {
            times.combine(batch.times);
            lines.combine(batch.lines);
            batch.timeVotes.forEach((column, rows) -> timeVotes.merge(column, rows, Long::sum));
            if (columns.isEmpty()) {
                columns.addAll(batch.columns);
            } else {
                IntStream.range(0, columns.size())
                        .forEach(i -> columns.set(i, columns.get(i).merge(batch.columns.get(i))));
            }
        }

        @Override
        public @Nullable TimeWindow span() {
            return times.getCount() == 0 ? null : new TimeWindow(times.getMin(), times.getMax() + 1);
        }
    }
}
