package io.hdmcp.schema;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Lays fields out end to end, with the NULL bits in the record's first bytes. */
public final class Layout {
    private final List<Field> fields = new ArrayList<>();
    private int nextNullBit;
    private int bytes;

    public Layout(int nullableFields) {
        this.bytes = (nullableFields + 7) / 8;
    }

    public Field add(String name, FieldType type, String purpose) {
        return add(name, type, type.bytes(), false, null, purpose);
    }

    public Field add(
            String name, FieldType type, int width, boolean nullable, @Nullable TimeUnit offsetUnit, String purpose) {
        return add(name, type, width, nullable, offsetUnit, 0, purpose);
    }

    public Field add(
            String name,
            FieldType type,
            int width,
            boolean nullable,
            @Nullable TimeUnit offsetUnit,
            int scale,
            String purpose) {
        Field field = new Field(
                name, type, bytes, width, nullable ? nextNullBit++ : Field.NEVER_NULL, offsetUnit, scale, purpose);
        fields.add(field);
        bytes += width;
        return field;
    }

    /** Without a {@code time} it is no time series. */
    public Dataset dataset(String name, String purpose, @Nullable Field time, long batchSeconds) {
        return new Dataset(name, name, purpose, bytes, List.copyOf(fields), time != null, time, batchSeconds);
    }
}
