package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNull;

import io.hdmcp.connector.files.column.RawBatch;
import io.hdmcp.connector.files.column.RawColumn;
import io.hdmcp.connector.files.column.Reject;
import io.hdmcp.connector.files.column.TextColumn;
import io.hdmcp.connector.files.column.TypedColumn;
import io.hdmcp.connector.files.format.ParquetFile;
import io.hdmcp.connector.files.format.RecordBuffer;
import io.hdmcp.connector.files.known.KnownFormat;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.runtime.Jdbc;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.util.AutoCloseables;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBResultSet;
import org.jspecify.annotations.Nullable;

/** A range of a Parquet file's rows, which DuckDB reads. Its rows are numbered from 1, in place of lines. */
final class ParquetChunk implements Chunk {

    private final ImportContext context;
    private final ParquetFile parquet;
    private final ParquetFile.Range range;
    private final KnownFormat known;

    /** The resources that {@link #open} has opened, most recent first. */
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();

    private @Nullable ArrowReader batches;
    private long rowsRead;

    ParquetChunk(ImportContext context, ParquetFile parquet, ParquetFile.Range range, KnownFormat known) {
        this.context = context;
        this.parquet = parquet;
        this.range = range;
        this.known = known;
    }

    @Override
    public Path file() {
        return parquet.path();
    }

    @Override
    public int expectedColumns() {
        return parquet.columns().size();
    }

    @Override
    public long maxRows() {
        return range.end() - range.first();
    }

    @Override
    public String locationOf(long row) {
        return file() + ", row " + row;
    }

    @Override
    public @Nullable RawBatch next(Consumer<Reject> rejects) throws IOException {
        if (batches != null && rowsRead == maxRows()) {
            return null;
        }
        List<FieldVector> vectors;
        try {
            batches = batches != null ? batches : open();
            if (!batches.loadNextBatch() && maxRows() > 0) {
                throw new EOFException("it has fewer rows than its footer says");
            }
            vectors = batches.getVectorSchemaRoot().getFieldVectors();
        } catch (IOException | SQLException unreadable) {
            throw findCause(unreadable);
        }
        int rows = maxRows() == 0 ? 0 : vectors.get(0).getValueCount();
        List<RawColumn> columns = IntStream.range(0, vectors.size())
                .mapToObj(i -> column(parquet.columns().get(i), rows == 0 ? null : vectors.get(i)))
                .toList();
        long first = range.first() + rowsRead + 1;
        rowsRead += rows;
        Map<String, String> names =
                columns.stream().collect(Collectors.toMap(column -> SqlNames.foldCase(column.name()), column -> ""));
        return new RawBatch(columns, rows, row -> first + row, row -> "", this::locationOf, known.timeColumn(names));
    }

    private RawColumn column(ParquetFile.Column column, @Nullable FieldVector vector) {
        RawColumn.Values values = vector == null
                ? TextColumn.of(List.of())
                : vector instanceof VarCharVector texts
                        ? TextColumn.of(texts, column.isList())
                        : TypedColumn.of(requireNonNull(column.binaryType()), vector);
        return new RawColumn(
                column.name(),
                known.typeOf(SqlNames.foldCase(column.name()), column.declared()),
                column.isList(),
                values);
    }

    private ArrowReader open() throws SQLException {
        DuckDBConnection duckdb = opened(context.connect());
        // Stream the result, because a whole range with many columns would not fit in memory.
        Jdbc.execute(duckdb, "SET jdbc_stream_results = true");
        BufferAllocator memory = opened(new RootAllocator());
        return opened((ArrowReader) opened(duckdb.createStatement())
                .executeQuery(parquet.selectSql(range))
                .unwrap(DuckDBResultSet.class)
                .arrowExportStream(memory, RecordBuffer.batchRows(expectedColumns())));
    }

    private <T extends AutoCloseable> T opened(T resource) {
        resources.push(resource);
        return resource;
    }

    /** The driver loses the message of a streamed statement that fails, so the range is read again to get it. */
    private SetupException findCause(Exception streamed) {
        Exception cause = streamed;
        try (Connection duckdb = context.connect()) {
            Jdbc.execute(duckdb, "SELECT count(COLUMNS(*)) FROM (" + parquet.selectSql(range) + ")");
        } catch (SQLException unreadable) {
            cause = unreadable;
        }
        return new SetupException(locationOf(range.first() + 1) + " or a later row: "
                + Failure.quote(context.folder.withoutPaths(String.valueOf(cause.getMessage()))) + ".");
    }

    @Override
    public void close() throws IOException {
        try {
            AutoCloseables.close(resources);
        } catch (Exception failed) {
            throw new IOException(failed);
        }
    }
}
