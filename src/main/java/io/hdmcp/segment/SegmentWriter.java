package io.hdmcp.segment;

import static java.util.stream.Collectors.joining;

import io.hdmcp.model.Field;
import io.hdmcp.model.SqlNames;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Properties;
import java.util.stream.IntStream;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.duckdb.DuckDBConnection;
import org.jspecify.annotations.Nullable;

/**
 * Writes segments with a dedicated DuckDB instance, which callers' SQL can neither reach nor starve of memory.
 * Thread-safe. Each statement runs entirely on the calling thread.
 */
public final class SegmentWriter implements AutoCloseable {
    /** A row group is held in memory while it is written, so a table with many columns gets shorter ones. */
    private static final int ROW_GROUP_VALUES = 4_000_000;

    private static final int MAX_ROW_GROUP_ROWS = 400_000;
    private static final String OPTIONS =
            "FORMAT parquet,  COMPRESSION lz4_raw,  ROW_GROUP_SIZE_BYTES '64MB', USE_TMP_FILE false";

    /** How much work goes into making a segment quick to read. */
    public enum Effort {
        /** For a fetch, whose caller is waiting and will ask only a few questions. */
        LOW("PARQUET_VERSION v2, WRITE_BLOOM_FILTER false", 8192),
        /**
         * For an import. Each dictionary gets a Bloom filter, so a search for a rare value skips most row groups.
         * Parquet version 1 stores numbers that have no dictionary unpacked, which takes more disk but lets a search
         * skip over them.
         */
        HIGH("PARQUET_VERSION v1", 20_000);

        private final String options;

        private final int maxDictionaryEntries;

        Effort(String options, int maxDictionaryEntries) {
            this.maxDictionaryEntries = maxDictionaryEntries;
            this.options = options;
        }
    }

    private final ProcessFolder folder;
    private final Effort effort;
    private final BufferAllocator arrowMemory = new RootAllocator();
    private final DuckDBConnection root;

    public SegmentWriter(ProcessFolder folder, Effort effort) throws SQLException {
        NativeLibraries.load();
        this.folder = folder;
        this.effort = effort;
        Properties settings = new Properties();
        settings.setProperty("autoinstall_known_extensions", "false");
        settings.setProperty("temp_directory", "");
        settings.setProperty("enable_external_file_cache", "false");
        settings.setProperty("threads", "1");
        settings.setProperty("async_threads", "0");
        // ROW_GROUP_SIZE_BYTES requires this. With one thread, the rows keep their order anyway.
        settings.setProperty("preserve_insertion_order", "false");
        root = (DuckDBConnection) DriverManager.getConnection("jdbc:duckdb:", settings);
    }

    /** Opens a connection to the writer's DuckDB instance, for the service's own queries. */
    public DuckDBConnection connect() throws SQLException {
        return root.duplicate();
    }

    /** Writes the rows that meet {@code condition}, which is SQL. The caller holds the segment's first pin. */
    public Segment write(ColumnBatches batches, String condition) throws IOException, SQLException {
        Path path = folder.newPath(".parquet");
        try (DuckDBConnection connection = connect();
                BufferAllocator memory = arrowMemory.newChildAllocator("segment", 0, Long.MAX_VALUE);
                BatchReader reader = new BatchReader(memory, batches);
                ArrowArrayStream stream = ArrowArrayStream.allocateNew(memory);
                Statement statement = connection.createStatement()) {
            Data.exportArrayStream(memory, reader, stream);
            try {
                connection.registerArrowStream("batches", stream);
                long rows = statement.executeLargeUpdate(copySql(batches, condition, path));
                return Segment.justWritten(PrivateFiles.restrict(path), rows, reader.textBytes, batches.span());
            } catch (SQLException failed) {
                PrivateFiles.delete(path);
                reader.rethrowFailure();
                String message = String.valueOf(failed.getMessage());
                if (message.startsWith("IO Error")) {
                    throw new IOException(systemReason(message), failed);
                }
                throw failed;
            } finally {
                // DuckDB releases the stream only if it got as far as scanning it.
                if (stream.snapshot().release != 0) {
                    stream.release();
                }
            }
        }
    }

    /** Extracts the operating system's reason from the end of a DuckDB "IO Error" message. */
    public static String systemReason(String ioError) {
        return ioError.replaceFirst("(?s).*: ", "");
    }

    private String copySql(ColumnBatches batches, String condition, Path path) {
        List<Field> fields = batches.fields();
        int rowGroupRows = Math.min(MAX_ROW_GROUP_ROWS, ROW_GROUP_VALUES / fields.size());
        // DuckDB allocates each column's whole dictionary in advance, which for 2,000 columns would take gigabytes.
        long dictionaryEntries = Math.min(batches.maxRows(), Math.min(effort.maxDictionaryEntries, rowGroupRows / 5));
        String columns = IntStream.range(0, fields.size())
                .mapToObj(i -> ArrowColumns.nameOf(i) + storageCast(fields.get(i)) + " AS "
                        + SqlNames.quoted(fields.get(i).name()))
                .collect(joining(", "));
        return "COPY (FROM (SELECT %s FROM batches) WHERE %s) TO %s (%s, %s, ROW_GROUP_SIZE %d, DICTIONARY_SIZE_LIMIT %d)"
                .formatted(
                        columns,
                        condition,
                        SqlNames.literal(path.toString()),
                        OPTIONS,
                        effort.options,
                        rowGroupRows,
                        dictionaryEntries);
    }

    /** A 128-bit integer is stored as text, because Parquet has no such type and DuckDB would round it to a double. */
    private static String storageCast(Field field) {
        if (field.elementType() != null) {
            String cast = storageCast(field.element());
            return cast.isEmpty() ? "" : cast + "[]";
        }
        return switch (field.type()) {
            case INT128, UINT128 -> "::VARCHAR";
            case BOOLEAN -> "::BOOLEAN";
            default -> "";
        };
    }

    @Override
    public void close() throws SQLException {
        root.close();
        arrowMemory.close();
    }

    /**
     * Feeds the batches to DuckDB. The reader keeps any exception that it throws, because DuckDB would report only the
     * exception's text.
     */
    private static final class BatchReader extends ArrowReader {
        private final ColumnBatches batches;
        private long textBytes;
        private @Nullable Exception failure;

        BatchReader(BufferAllocator memory, ColumnBatches batches) {
            super(memory);
            this.batches = batches;
        }

        @Override
        public boolean loadNextBatch() throws IOException {
            try {
                VectorSchemaRoot batch = getVectorSchemaRoot();
                boolean isFilled = batches.fillNext(batch);
                for (FieldVector column : batch.getFieldVectors()) {
                    textBytes += isFilled ? variableBytes(column) : 0;
                }
                return isFilled;
            } catch (IOException | RuntimeException failed) {
                failure = failed;
                throw failed;
            }
        }

        private static long variableBytes(FieldVector column) {
            if (column instanceof ListVector lists) {
                return lists.getDataVector().getBufferSize();
            }
            return column instanceof VarCharVector texts ? texts.sizeOfValueBuffer() : 0;
        }

        void rethrowFailure() throws IOException {
            if (failure instanceof IOException failed) {
                throw failed;
            } else if (failure instanceof RuntimeException failed) {
                throw failed;
            }
        }

        @Override
        protected Schema readSchema() {
            return ArrowColumns.schemaOf(batches.fields());
        }

        @Override
        public long bytesRead() {
            return 0;
        }

        @Override
        protected void closeReadSource() {
            // The batches belong to the caller.
        }
    }
}
