package io.hdmcp.engine.duckdb;

import static io.hdmcp.engine.address.NativeType.ADDRESS;
import static io.hdmcp.engine.address.NativeType.BIGINT;
import static io.hdmcp.engine.address.NativeType.HUGEINT;
import static io.hdmcp.engine.address.NativeType.UHUGEINT;
import static io.hdmcp.engine.address.NativeType.VARCHAR;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.RecordChunk;
import io.hdmcp.model.RecordSizes;
import io.hdmcp.model.SqlType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

/** One chunk of records as a stream of one Arrow batch, which is the fastest way into DuckDB. */
final class ArrowChunkReader extends ArrowReader {
    /** Few enough that the records stay in the CPU's cache while each column is taken from them. */
    private static final int BLOCK_RECORDS = 1024;

    private final Dataset dataset;
    private boolean delivered;

    ArrowChunkReader(BufferAllocator memory, Dataset dataset) {
        super(memory);
        this.dataset = dataset;
    }

    static String columnName(int index) {
        return "c" + index;
    }

    /** Turns the records into columns. Returns the bytes of text too long to lie in its slot. */
    long fill(RecordChunk chunk) throws IOException {
        VectorSchemaRoot batch = getVectorSchemaRoot();
        ByteBuffer fixed = RecordSizes.of(dataset).withoutTexts(chunk.records());
        List<ArrowColumnWriter> writers = new ArrayList<>();
        for (int i = 0; i < dataset.fields().size(); i++) {
            writers.add(new ArrowColumnWriter(dataset, dataset.fields().get(i), chunk, fixed, batch.getVector(i)));
        }
        int runStart = 0;
        for (RecordChunk.Run run : chunk.runs()) {
            int runEnd = runStart + run.count();
            for (int from = runStart; from < runEnd; from += BLOCK_RECORDS) {
                for (ArrowColumnWriter writer : writers) {
                    writer.write(from, Math.min(runEnd, from + BLOCK_RECORDS), run.batchStart());
                }
            }
            runStart = runEnd;
        }
        batch.setRowCount(runStart);
        return writers.stream().mapToLong(ArrowColumnWriter::longTextBytes).sum();
    }

    @Override
    public boolean loadNextBatch() {
        boolean first = !delivered;
        delivered = true;
        return first;
    }

    @Override
    protected Schema readSchema() {
        return new Schema(IntStream.range(0, dataset.fields().size())
                .mapToObj(
                        i -> new Field(columnName(i), arrowType(dataset.fields().get(i)), null))
                .toList());
    }

    private static FieldType arrowType(io.hdmcp.model.Field field) {
        SqlType type = field.sqlType();
        return switch (type == SqlType.HUGEINT && field.bytes() == Long.BYTES ? SqlType.BIGINT : type) {
            case BIGINT, BOOLEAN ->
                FieldType.nullable(new ArrowType.Int(
                        field.bytes() * Byte.SIZE, field.type().isSigned()));
            case FLOAT -> FieldType.nullable(new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE));
            case DOUBLE -> FieldType.nullable(new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE));
            // A BIGNUM travels as its decimal text, which the insert converts.
            case VARCHAR, BIGNUM -> FieldType.nullable(ArrowType.Utf8.INSTANCE);
            case TIMESTAMP -> FieldType.nullable(new ArrowType.Timestamp(TimeUnit.MICROSECOND, null));
            case TIMESTAMP_NS -> FieldType.nullable(new ArrowType.Timestamp(TimeUnit.NANOSECOND, null));
            case DECIMAL ->
                FieldType.nullable(new ArrowType.Decimal(io.hdmcp.model.Field.DECIMAL_DIGITS, field.scale(), 128));
            case ADDRESS -> fixedBinary16Type("arrow.uuid", "");
            case HUGEINT -> fixedBinary16Type("arrow.opaque", "{\"vendor_name\":\"DuckDB\",\"type_name\":\"hugeint\"}");
            case UHUGEINT ->
                fixedBinary16Type("arrow.opaque", "{\"vendor_name\":\"DuckDB\",\"type_name\":\"uhugeint\"}");
        };
    }

    private static FieldType fixedBinary16Type(String extension, String metadata) {
        return new FieldType(
                true,
                new ArrowType.FixedSizeBinary(16),
                null,
                Map.of("ARROW:extension:name", extension, "ARROW:extension:metadata", metadata));
    }

    @Override
    public long bytesRead() {
        return 0;
    }

    @Override
    protected void closeReadSource() {
        // The records are on the heap, and there is nothing else to close.
    }
}
