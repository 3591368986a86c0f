package io.hdmcp.bench;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.RecordLayoutBuilder;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.duckdb.DuckDBConnection;

/** The benchmark's synthetic flows: 32 bytes each, a thousand per second, from 4,096 sources. */
final class BenchRecords {
    static final long START = 1_767_225_600L;
    static final int PER_SECOND = 1000;

    private static final List<String> NAMES =
            List.of("ts", "src", "dst", "src_port", "dst_port", "protocol", "tcp_flags", "vlan", "packets", "bytes");
    private static final int[] WIDTHS = {8, 4, 4, 2, 2, 1, 1, 2, 4, 4};

    private BenchRecords() {}

    /** Returns the top-ten query. {@code n} makes each statement's text and result unique. */
    static String topTen(String table, Object n) {
        return "SELECT src, sum(bytes) AS total_%2$s, %2$s FROM %1$s GROUP BY src ORDER BY 2 DESC, src LIMIT 10"
                .formatted(table, n);
    }

    /** Returns a dataset whose record layout matches {@link #pack}. */
    static Dataset dataset(String name, long batchSeconds) {
        RecordLayoutBuilder layout = new RecordLayoutBuilder(0);
        var time = layout.add("ts", FieldType.TIMESTAMP, "");
        for (int i = 1; i < NAMES.size(); i++) {
            layout.add(NAMES.get(i), i <= 2 ? FieldType.IPV4 : FieldType.valueOf("UINT" + WIDTHS[i] * Byte.SIZE), "");
        }
        return layout.dataset(name, "", time, batchSeconds);
    }

    /** Returns SQL that generates {@code count} records, in the narrowest column types. */
    static String select(long count) {
        return """
                SELECT %d + range * 1000 AS ts, (167772160 + hash(range) %% 4096)::UINTEGER AS src,
                  (3221225984 + hash(range, 1) %% 65536)::UINTEGER AS dst, (hash(range, 2) %% 65536)::USMALLINT AS src_port,
                  (hash(range, 3) %% 1024)::USMALLINT AS dst_port, (6 + range %% 2 * 11)::UTINYINT AS protocol,
                  (range %% 32)::UTINYINT AS tcp_flags, (range %% 4096)::USMALLINT AS vlan,
                  (hash(range, 4) %% 100000)::UINTEGER AS packets, (hash(range, 5) %% 10000000)::UINTEGER AS bytes FROM range(%d)""".formatted(START * 1_000_000, count);
    }

    /** Like {@link #select}, but in the service's wider types, in which sums cannot overflow and IPv6 fits. */
    static String selectWidened(long count) {
        return "SELECT make_timestamp(ts) AS ts, (COLUMNS('^(src|dst)$')::UHUGEINT + 281470681743360)::UUID, COLUMNS(* EXCLUDE (ts, src, dst))::BIGINT FROM ("
                + select(count) + ")";
    }

    static void write(Statement duckdb, String records, Path file) throws SQLException {
        duckdb.execute(
                "CREATE OR REPLACE MACRO dotted(a) AS concat_ws('.', a >> 24, a >> 16 & 255, a >> 8 & 255, a & 255)");
        duckdb.execute("COPY (SELECT * REPLACE (dotted(src) AS src, dotted(dst) AS dst) FROM (" + records + ")) TO '"
                + file.toString().replace("'", "''") + "'");
    }

    /** Returns the largest per-source total in the first {@code count} records. Every answer is checked against it. */
    static long topTotal(Statement duckdb, long count) throws SQLException {
        try (ResultSet rows = duckdb.executeQuery(topTen("(" + select(count) + ")", 0))) {
            rows.next();
            return rows.getLong(2);
        }
    }

    static ByteBuffer pack(Statement duckdb, int count) throws SQLException {
        ByteBuffer records = ByteBuffer.allocate(count * 32 + 8).order(LITTLE_ENDIAN);
        try (ResultSet rows = duckdb.executeQuery(select(count))) {
            for (int at = 0; rows.next(); ) {
                for (int i = 0; i < WIDTHS.length; at += WIDTHS[i++]) {
                    records.putLong(at, rows.getLong(i + 1));
                }
            }
        }
        return records;
    }

    /**
     * Loads records at the lowest possible cost, as a baseline: the records in memory are transposed into Arrow columns
     * of the same widths, and one statement copies those into a table.
     */
    static void insert(DuckDBConnection duckdb, BufferAllocator memory, ByteBuffer records) throws Exception {
        int count = records.capacity() / 32;
        try (ArrowReader columns = new OneBatch(memory);
                ArrowArrayStream stream = ArrowArrayStream.allocateNew(memory);
                Statement insert = duckdb.createStatement()) {
            ByteBuffer[] values = columns.getVectorSchemaRoot().getFieldVectors().stream()
                    .map(column -> {
                        ((BaseFixedWidthVector) column).allocateNew(count);
                        column.getValidityBuffer()
                                .setOne(0L, column.getValidityBuffer().capacity());
                        return column.getDataBuffer()
                                .nioBuffer(0, (int) column.getDataBuffer().capacity())
                                .order(LITTLE_ENDIAN);
                    })
                    .toArray(ByteBuffer[]::new);
            for (int from = 0; from < count; from += 1024) {
                for (int i = 0, offset = 0; i < WIDTHS.length; offset += WIDTHS[i++]) {
                    transpose(records, offset, WIDTHS[i], values[i], from, Math.min(count, from + 1024));
                }
            }
            columns.getVectorSchemaRoot().setRowCount(count);
            Data.exportArrayStream(memory, columns, stream);
            duckdb.registerArrowStream("columns", stream);
            insert.execute("CREATE TEMP TABLE loaded AS FROM columns");
        }
    }

    private static void transpose(ByteBuffer records, int offset, int width, ByteBuffer column, int from, int to) {
        switch (width) {
            case 1 -> {
                for (int row = from; row < to; row++) {
                    column.put(row, records.get(row * 32 + offset));
                }
            }
            case 2 -> {
                for (int row = from; row < to; row++) {
                    column.putShort(row * 2, records.getShort(row * 32 + offset));
                }
            }
            case 4 -> {
                for (int row = from; row < to; row++) {
                    column.putInt(row * 4, records.getInt(row * 32 + offset));
                }
            }
            default -> {
                for (int row = from; row < to; row++) {
                    column.putLong(row * 8, records.getLong(row * 32 + offset));
                }
            }
        }
    }

    private static final class OneBatch extends ArrowReader {
        private int batches;

        OneBatch(BufferAllocator memory) {
            super(memory);
        }

        @Override
        public boolean loadNextBatch() {
            return batches++ == 0;
        }

        @Override
        protected Schema readSchema() {
            return new Schema(IntStream.range(0, WIDTHS.length)
                    .mapToObj(i -> Field.nullable(NAMES.get(i), new ArrowType.Int(WIDTHS[i] * 8, i == 0)))
                    .toList());
        }

        @Override
        public long bytesRead() {
            return 0;
        }

        @Override
        protected void closeReadSource() {}
    }
}
