package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.joining;

import io.hdmcp.connector.files.column.FileChunk;
import io.hdmcp.connector.files.column.InferredType;
import io.hdmcp.model.Field;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.runtime.Jdbc;
import io.hdmcp.segment.ColumnBatches;
import io.hdmcp.segment.Segment;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBResultSet;
import org.jspecify.annotations.Nullable;

/** Has DuckDB read one chunk of a file, and writes its rows as a segment. Where a column's type changes, another begins. */
final class ChunkImport {
    /** Larger batches leave the processor's cache, and their arrays make the heap grow. */
    private static final int BATCH_VALUES = 100_000;
    /** Each column of a batch has a fixed cost, which a file with hundreds of columns would otherwise pay too often. */
    private static final int MIN_BATCH_ROWS = 1024;

    private static final Pattern CSV_ERROR = Pattern.compile("CSV Error on Line: (\\d+)");
    private static final Pattern WRONG_WIDTH = Pattern.compile("Expected Number of Columns: (\\d+) Found: (\\d+)");

    private final ImportContext context;
    private final ChunkTyper typer;
    private final FileChunk chunk;
    private final int columnCount;
    private final String query;
    private long rowsRead;
    private @Nullable TypedBatch next;

    ChunkImport(ImportContext context, ChunkTyper typer, FileChunk chunk) {
        this.context = context;
        this.typer = typer;
        this.chunk = chunk;
        List<String> columns = typer.columnSql();
        this.columnCount = columns.size();
        this.query = IntStream.range(0, columnCount)
                .mapToObj(i -> columns.get(i) + " AS v" + i)
                .collect(joining(", ", "SELECT ", " FROM " + chunk.fromSql()));
    }

    void run(Consumer<ImportedSegment> segments) throws IOException, SQLException {
        Runnable releaseMemory = context.reserveMemory(columnCount);
        try (DuckDBConnection duckdb = context.connect()) {
            // A whole chunk with many sparse columns would not fit in memory.
            Jdbc.execute(duckdb, "SET jdbc_stream_results = true");
            try (BufferAllocator memory = new RootAllocator();
                    Statement statement = duckdb.createStatement();
                    ArrowReader texts = open(statement, memory)) {
                next = requireNonNullElseGet(readBatch(texts), typer::emptyBatch);
                while (next != null) {
                    segments.accept(new SegmentRows(next, texts).write());
                }
            }
        } finally {
            releaseMemory.run();
        }
    }

    private ArrowReader open(Statement statement, BufferAllocator memory) {
        try {
            return (ArrowReader) statement
                    .executeQuery(query)
                    .unwrap(DuckDBResultSet.class)
                    .arrowExportStream(memory, Math.max(MIN_BATCH_ROWS, BATCH_VALUES / columnCount));
        } catch (SQLException unreadable) {
            throw findCause(unreadable);
        }
    }

    /** Returns null after the last. */
    private @Nullable TypedBatch readBatch(ArrowReader texts) throws IOException {
        try {
            if (!texts.loadNextBatch()) {
                if (rowsRead != chunk.rows()) {
                    throw findCause(null);
                }
                return null;
            }
        } catch (IOException unreadable) {
            throw findCause(unreadable);
        }
        TypedBatch batch = typer.parse(texts.getVectorSchemaRoot().getFieldVectors(), rowsRead);
        rowsRead += batch.rows;
        return batch;
    }

    /** The rows of one segment: a first batch, and the following batches for as long as they fit its column types. */
    private final class SegmentRows implements ColumnBatches {
        private final TypedBatch first;
        private final ArrowReader texts;
        private final List<ColumnStatistics> statistics = new ArrayList<>();
        private final LongSummaryStatistics times = new LongSummaryStatistics();

        SegmentRows(TypedBatch first, ArrowReader texts) {
            this.first = first;
            this.texts = texts;
        }

        ImportedSegment write() throws IOException, SQLException {
            Segment segment = context.writer().write(this, "true");
            List<InferredType> types = first.types();
            return new ImportedSegment(
                    segment,
                    first.location,
                    first.timeColumn == null ? null : first.timeColumn.name(),
                    IntStream.range(0, columnCount)
                            .mapToObj(i -> new ImportedSegment.Column(
                                    statistics.get(i),
                                    first.sources.get(i).candidateTypes(),
                                    types.get(i),
                                    typer.ownTypeOf(first.sources.get(i))))
                            .toList());
        }

        @Override
        public List<Field> fields() {
            return first.fields();
        }

        @Override
        public long maxRows() {
            return chunk.rows();
        }

        @Override
        public boolean fillNext(VectorSchemaRoot columns) throws IOException {
            TypedBatch batch = next;
            if (batch == null || !batch.fitsAfter(first)) {
                return false;
            }
            batch.copyTo(columns);
            times.combine(batch.times);
            if (statistics.isEmpty()) {
                statistics.addAll(batch.statistics);
            } else {
                IntStream.range(0, columnCount)
                        .forEach(i -> statistics.set(i, statistics.get(i).merge(batch.statistics.get(i))));
            }
            next = batch.rows == 0 ? null : readBatch(texts);
            return batch.rows > 0;
        }

        @Override
        public @Nullable TimeWindow span() {
            return times.getCount() == 0 ? null : new TimeWindow(times.getMin(), times.getMax() + 1);
        }
    }

    /** The driver loses the message of a streamed statement that fails, so the chunk is read again to get it. */
    private SetupException findCause(@Nullable Exception streamed) {
        try (Connection duckdb = context.connect()) {
            Jdbc.execute(duckdb, "SELECT count(COLUMNS(*)) FROM (" + query + ")");
        } catch (SQLException unreadable) {
            return translateError(unreadable);
        }
        return streamed != null
                ? translateError(streamed)
                : error(
                        0,
                        " or below: " + chunk.rows() + " rows were read as " + rowsRead
                                + ". Check for a quote that is out of place.");
    }

    /** DuckDB's account has the line of our chunk, and advice on options that the user does not have. */
    private SetupException translateError(Exception unreadable) {
        String message = context.folder
                .withoutPaths(String.valueOf(unreadable.getMessage()))
                .replaceFirst("(?s)\\s*Possible (fixes|Solution).*", "");
        Matcher csv = CSV_ERROR.matcher(message);
        if (!csv.find()) {
            return error(0, " or below: " + Failure.quote(message) + ".");
        }
        Matcher width = WRONG_WIDTH.matcher(message);
        String cause = width.find()
                ? "it has " + (Integer.parseInt(width.group(2)) < Integer.parseInt(width.group(1)) ? "fewer" : "more")
                        + " values than the " + width.group(1) + " that the header names. Mend or remove it."
                : message.contains("Invalid unicode")
                        ? "it is not UTF-8 text. Save the file as UTF-8."
                        : "a quote is out of place. Inside quotes, write one as \"\".";
        return error(Long.parseLong(csv.group(1)) - 1, ": " + cause);
    }

    private SetupException error(long row, String what) {
        return new SetupException(chunk.locationOfRow().apply(row) + what);
    }
}
