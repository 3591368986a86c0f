package io.hdmcp.model;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Lays fields out end to end, with the NULL bits in the record's first bytes. */
public final class RecordLayoutBuilder {
    private final List<Field> fields = new ArrayList<>();
    private int nextNullBit;
    private int bytes;

    public RecordLayoutBuilder(int nullableFields) {
        this.bytes = (nullableFields + 7) / 8;
    }

    public Field add(String name, FieldType type, String description) {
        return add(name, type, type.bytes(), false, null, description);
    }

    public Field add(
            String name,
            FieldType type,
            int width,
            boolean nullable,
            @Nullable TimeUnit offsetUnit,
            String description) {
        return add(name, type, width, nullable, offsetUnit, 0, description);
    }

    public Field add(
            String name,
            FieldType type,
            int width,
            boolean nullable,
            @Nullable TimeUnit offsetUnit,
            int scale,
            String description) {
        Field field = new Field(
                name,
                type,
                bytes,
                width,
                nullable ? nextNullBit++ : Field.NEVER_NULL,
                offsetUnit,
                scale,
                null,
                description);
        fields.add(field);
        bytes += width;
        return field;
    }

    /** Builds the dataset, which is a time series only if {@code time} is not null. */
    public Dataset dataset(String name, String description, @Nullable Field time, long batchSeconds) {
        return new Dataset(name, name, description, bytes, List.copyOf(fields), time != null, time, batchSeconds);
    }
}
