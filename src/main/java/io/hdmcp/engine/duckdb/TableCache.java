package io.hdmcp.engine.duckdb;

import io.hdmcp.model.SqlType;
import io.hdmcp.segment.SegmentTable;

/**
 * The part of the engine's memory that holds copies of small tables, which saves a third of a small query. When it is
 * full, tables are read from their segments. Any thread may use it.
 */
public final class TableCache {
    /** A larger table is read as quickly from its segments. */
    private static final long MAX_TABLE_BYTES = 32_000_000;
    /** An engine with less memory than this needs all of it for queries. */
    private static final long UNCACHED_MEMORY_BYTES = 128_000_000;
    /** A column's first blocks, which even a few records take. */
    private static final long COLUMN_BYTES = 32 * 1024;

    private long freeBytes;

    public TableCache(long engineBytes) {
        this.freeBytes = Math.max(0, engineBytes - UNCACHED_MEMORY_BYTES) / 4;
    }

    static long estimateBytes(SegmentTable table, long rows) {
        long textBytes = table.segments().stream()
                .mapToLong(segment -> segment.summary().textBytes())
                .sum();
        return (long) ((double) textBytes * rows / Math.max(1, table.segmentRows()))
                + table.dataset().fields().stream()
                        .mapToLong(field -> COLUMN_BYTES + rows * slotBytes(field.sqlType()))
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

    synchronized boolean tryReserve(long bytes) {
        boolean fits = bytes <= Math.min(MAX_TABLE_BYTES, freeBytes);
        freeBytes -= fits ? bytes : 0;
        return fits;
    }

    synchronized void release(long bytes) {
        freeBytes += bytes;
    }
}
