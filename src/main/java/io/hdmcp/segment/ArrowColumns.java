package io.hdmcp.segment;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hdmcp.model.SqlType;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

/** How each type of field is laid out in Arrow. Integers keep their width, and are widened when a segment is read. */
public final class ArrowColumns {
    private ArrowColumns() {}

    static String nameOf(int index) {
        return "c" + index;
    }

    static Schema schemaOf(List<io.hdmcp.model.Field> fields) {
        return new Schema(IntStream.range(0, fields.size())
                .mapToObj(i -> arrowField(nameOf(i), fields.get(i)))
                .toList());
    }

    private static Field arrowField(String name, io.hdmcp.model.Field field) {
        return new Field(
                name,
                typeOf(field),
                field.elementType() == null ? null : List.of(arrowField("element", field.element())));
    }

    private static FieldType typeOf(io.hdmcp.model.Field field) {
        SqlType type = field.sqlType();
        return switch (type == SqlType.HUGEINT && field.bytes() == Long.BYTES ? SqlType.BIGINT : type) {
            case BIGINT, BOOLEAN ->
                FieldType.nullable(new ArrowType.Int(
                        field.bytes() * Byte.SIZE, field.type().isSigned()));
            case FLOAT -> FieldType.nullable(new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE));
            case DOUBLE -> FieldType.nullable(new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE));
            // A BIGNUM is passed as decimal text.
            case VARCHAR, BIGNUM -> FieldType.nullable(ArrowType.Utf8.INSTANCE);
            case TIMESTAMP -> FieldType.nullable(new ArrowType.Timestamp(TimeUnit.MICROSECOND, null));
            case TIMESTAMP_NS -> FieldType.nullable(new ArrowType.Timestamp(TimeUnit.NANOSECOND, null));
            case DECIMAL ->
                FieldType.nullable(new ArrowType.Decimal(io.hdmcp.model.Field.DECIMAL_DIGITS, field.scale(), 128));
            case LIST -> FieldType.nullable(ArrowType.List.INSTANCE);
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

    /**
     * Allocates room for {@code rows} values and returns the data buffer. Fixed-width values start as not NULL, and the
     * caller must write every one to the buffer. This bypasses Arrow's setters, which check bounds and set a validity
     * bit for each value.
     */
    public static ByteBuffer allocate(FieldVector column, int rows) {
        if (column instanceof BaseFixedWidthVector fixed) {
            try (ArrowBuf data = fixed.getAllocator().buffer((long) rows * fixed.getTypeWidth())) {
                fixed.loadFieldBuffers(
                        new ArrowFieldNode(rows, 0),
                        List.of(fixed.getAllocator().getEmpty(), data));
            }
        } else {
            ((VarCharVector) column).allocateNew(rows);
        }
        return column.getDataBuffer()
                .nioBuffer(0, (int) column.getDataBuffer().capacity())
                .order(LITTLE_ENDIAN);
    }

    /** Arrow's UUID is big-endian. */
    public static void putAddress(ByteBuffer values, int row, long high, long low) {
        values.putLong(row * 16, Long.reverseBytes(high)).putLong(row * 16 + 8, Long.reverseBytes(low));
    }
}
