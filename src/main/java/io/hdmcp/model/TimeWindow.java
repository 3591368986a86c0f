package io.hdmcp.model;

import java.io.Serializable;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The span {@code [start, end)} in Unix seconds.
 *
 * @param start null in a full scan
 * @param includesActive whether the window also includes records that began before it and were still active at its
 *     start
 */
public record TimeWindow(@Nullable Long start, long end, boolean includesActive) implements Serializable {
    public TimeWindow(@Nullable Long start, long end) {
        this(start, end, false);
    }

    public boolean isFullScan() {
        return start == null;
    }

    /** Returns whether, for this dataset, the window includes records that began before its start. */
    public boolean includesEarlierRecordsOf(Dataset dataset) {
        return includesActive && start != null && dataset.lifetime().isPresent();
    }

    /** The smallest window around this one whose bounds are multiples of {@code seconds}. */
    public TimeWindow widenedTo(long seconds) {
        Long widenedStart = start == null ? null : Long.valueOf(start - Math.floorMod(start, seconds));
        return new TimeWindow(widenedStart, end + Math.floorMod(-end, seconds), includesActive);
    }

    /** Returns how many seconds of {@code [from, to)} lie inside this window. */
    public long overlapSeconds(long from, long to) {
        return Math.max(0, Math.min(to, end) - (start == null ? from : Math.max(from, start)));
    }

    @Override
    public String toString() {
        return (start == null ? "the beginning" : Instant.ofEpochSecond(start)) + " to " + Instant.ofEpochSecond(end);
    }
}
