package io.hdmcp.engine.duckdb;

import static io.hdmcp.engine.address.NativeType.ADDRESS;
import static io.hdmcp.engine.address.NativeType.BIGINT;
import static io.hdmcp.engine.address.NativeType.HUGEINT;
import static io.hdmcp.engine.address.NativeType.UHUGEINT;
import static io.hdmcp.engine.address.NativeType.VARCHAR;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlType;

/** The engine memory that held records take, near enough to budget by. */
public final class TableMemoryEstimate {
    /** A string of up to this length lies inside its 16-byte slot. */
    static final int INLINE_TEXT_BYTES = 12;

    /** A column's first blocks, which even a few records take. */
    private static final long COLUMN_BYTES = 32 * 1024;

    private TableMemoryEstimate() {}

    public static long tableBytes(Dataset dataset) {
        return COLUMN_BYTES * dataset.fields().size();
    }

    /** Without the text of long strings, which is counted as it arrives. */
    public static long recordBytes(Dataset dataset) {
        return dataset.fields().stream()
                .mapToLong(field -> slotBytes(field.sqlType()))
                .sum();
    }

    private static int slotBytes(SqlType type) {
        return switch (type) {
            case BOOLEAN -> 1;
            case FLOAT -> 4;
            case BIGINT, DOUBLE, TIMESTAMP, TIMESTAMP_NS -> 8;
            case HUGEINT, UHUGEINT, BIGNUM, DECIMAL, VARCHAR, ADDRESS -> 16;
        };
    }
}
