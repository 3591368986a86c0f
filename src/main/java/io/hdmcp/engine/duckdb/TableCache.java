package io.hdmcp.engine.duckdb;

import io.hdmcp.model.SqlType;
import io.hdmcp.segment.SegmentTable;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * Budgets the engine memory that holds copies of small tables. A copy cuts the time of a small query by a third. When
 * the cache is full, the copies that have been idle longest are evicted. If no copy is idle, the new table is read from
 * its segments. Thread-safe.
 */
public final class TableCache {
    /** A larger table is not copied, because reading its segments is just as fast. */
    private static final long MAX_TABLE_BYTES = 32_000_000;
    /** An engine with less memory than this needs all of it for queries. */
    private static final long UNCACHED_MEMORY_BYTES = 128_000_000;
    /** The size of a column's initial blocks, which DuckDB allocates even for a few records. */
    private static final long COLUMN_BYTES = 32 * 1024;

    /**
     * A copy that was used more recently than this is not evicted. Otherwise, with more active fetches than fit in the
     * cache, every query would evict one table and copy another.
     */
    private static final Duration MIN_IDLE_TIME = Duration.ofSeconds(5);

    private final LongSupplier nanoTime;
    /** The shares that hold memory and have not been evicted. */
    private final Set<Share> leastRecentlyUsedFirst = new LinkedHashSet<>();

    private final long capacityBytes;
    /** Can be negative while evicted copies are waiting to be dropped. */
    private long freeBytes;

    private long evictedBytes;

    public TableCache(long engineBytes, LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        this.capacityBytes = Math.max(0, engineBytes - UNCACHED_MEMORY_BYTES) / 4;
        this.freeBytes = capacityBytes;
    }

    /**
     * Creates a fetch's share. {@code evict} must not block. It must arrange for the fetch to drop its copies and then
     * call {@link Share#release}.
     */
    public Share newShare(Runnable evict) {
        return new Share(evict);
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
            case HUGEINT, UHUGEINT, BIGNUM, DECIMAL, VARCHAR, ADDRESS, LIST -> 16;
        };
    }

    /**
     * Evicts idle copies, and returns whether there is room. An evicted copy's memory counts as free immediately,
     * because its drop may be queued for seconds behind the queries that need the memory.
     */
    private boolean makeRoom(long neededBytes) {
        for (Iterator<Share> shares = leastRecentlyUsedFirst.iterator(); freeBytes + evictedBytes < neededBytes; ) {
            Share share = shares.hasNext() ? shares.next() : null;
            if (share == null
                    || nanoTime.getAsLong() - share.usedNanos < MIN_IDLE_TIME.toNanos()
                    || evictedBytes > capacityBytes / 2) {
                return false;
            }
            shares.remove();
            share.isEvicted = true;
            evictedBytes += share.bytes;
            share.evict.run();
        }
        return true;
    }

    /** The part of the cache that one fetch holds. */
    public final class Share {
        private final Runnable evict;
        private long bytes;
        private long usedNanos;
        private boolean isEvicted;

        private Share(Runnable evict) {
            this.evict = evict;
        }

        boolean tryReserve(long tableBytes) {
            if (tableBytes > MAX_TABLE_BYTES) {
                return false;
            }
            synchronized (TableCache.this) {
                if (isEvicted || !makeRoom(tableBytes)) {
                    return false;
                }
                freeBytes -= tableBytes;
                bytes += tableBytes;
                leastRecentlyUsedFirst.add(this);
                markUsed();
                return true;
            }
        }

        void markUsed() {
            synchronized (TableCache.this) {
                usedNanos = nanoTime.getAsLong();
                if (leastRecentlyUsedFirst.remove(this)) {
                    leastRecentlyUsedFirst.add(this);
                }
            }
        }

        void release() {
            synchronized (TableCache.this) {
                leastRecentlyUsedFirst.remove(this);
                freeBytes += bytes;
                evictedBytes -= isEvicted ? bytes : 0;
                isEvicted = false;
                bytes = 0;
            }
        }
    }
}
