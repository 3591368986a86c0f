package io.hdmcp.engine.duckdb;

import io.hdmcp.model.SqlType;
import io.hdmcp.segment.SegmentTable;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * The part of the engine's memory that holds copies of small tables, which saves a third of a small query. When it is
 * full, the copies that have lain idle longest make room. If none is idle, a table is read from its segments. Any thread may use it.
 */
public final class TableCache {
    /** A larger table is read as quickly from its segments. */
    private static final long MAX_TABLE_BYTES = 32_000_000;
    /** An engine with less memory than this needs all of it for queries. */
    private static final long UNCACHED_MEMORY_BYTES = 128_000_000;
    /** A column's first blocks, which even a few records take. */
    private static final long COLUMN_BYTES = 32 * 1024;

    /**
     * A copy that was used more recently than this is not evicted. Otherwise, with more active fetches than fit in the
     * cache, every query would evict one table and copy another.
     */
    private static final Duration MIN_IDLE_TIME = Duration.ofSeconds(5);

    private final LongSupplier nanoTime;
    /** The shares that hold memory and have not been asked for it back. */
    private final Set<Share> leastRecentlyUsedFirst = new LinkedHashSet<>();

    private final long capacityBytes;
    /** Negative while copies that have been evicted are waiting to be dropped. */
    private long freeBytes;

    private long evictedBytes;

    public TableCache(long engineBytes, LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        this.capacityBytes = Math.max(0, engineBytes - UNCACHED_MEMORY_BYTES) / 4;
        this.freeBytes = capacityBytes;
    }

    /** {@code evict} must not block. It arranges for the fetch to drop its copies, and then {@link Share#release} them. */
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

    /** An evicted copy counts as gone at once, because its drop may queue for seconds behind the queries that need the room. */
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

    /** What one fetch holds. */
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
