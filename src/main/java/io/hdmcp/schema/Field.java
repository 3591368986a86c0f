package io.hdmcp.schema;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One column of a dataset, and where it lies in a record.
 *
 * @param nullBit the bit of the record that marks this field NULL, or {@link #NEVER_NULL}
 * @param offsetUnit for a compressed time, the unit of its offset from the batch's start
 */
public record Field(
        String name,
        FieldType type,
        int position,
        int bytes,
        int nullBit,
        @Nullable TimeUnit offsetUnit,
        String purpose) {
    public static final int NEVER_NULL = -1;

    public boolean isNullable() {
        return nullBit != NEVER_NULL;
    }

    public SqlType sqlType() {
        if (offsetUnit == null) {
            return type.sqlType();
        }
        return offsetUnit == TimeUnit.NANOSECONDS ? SqlType.TIMESTAMP_NS : SqlType.TIMESTAMP;
    }

    public boolean isTimestamp() {
        return sqlType() == SqlType.TIMESTAMP || sqlType() == SqlType.TIMESTAMP_NS;
    }
}
