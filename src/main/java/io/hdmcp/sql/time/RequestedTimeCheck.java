package io.hdmcp.sql.time;

import static io.hdmcp.model.error.ErrorCode.NOT_FETCHED;

import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.filter.ValueSet;
import java.math.BigInteger;
import java.time.Instant;

/** Checks the times that one condition selects, in microseconds, against the query's window. */
record RequestedTimeCheck(TimeWindow window, long fetchedAt) {
    private static final long SECOND = 1_000_000;

    /**
     * Throws if the condition asks for times outside the window. Returns false if a requested range ends before the
     * start of a window that includes active flows, because that window may have some of those records but not all.
     */
    boolean isCovered(String column, ValueSet requested) {
        long start = window.start() == null ? Long.MIN_VALUE : window.start() * SECOND;
        long end = window.end() * SECOND;
        // A condition that is unbounded on both sides, such as ts <> x, only excludes some times.
        if (requested.isEmpty()
                || (isOpen(requested.first()) && isOpen(requested.last()) && overlaps(requested, start, end - 1))) {
            return true;
        }
        boolean isCovered = true;
        for (ValueSet.Range range : requested.ranges()) {
            long first = range.first().longValue();
            long last = range.last().longValue();
            boolean startsEarlier = !isOpen(range.first()) && first < start;
            // The extra second allows BETWEEN to name the window's own end, although that end is exclusive.
            boolean endsLater = !isOpen(range.last()) && last >= end + SECOND && window.end() < fetchedAt;
            if (startsEarlier || endsLater || first >= end || (last < start && !window.includesActive())) {
                throw new Failure(
                        NOT_FETCHED,
                        "The SQL asks for " + column + " from " + (isOpen(range.first()) ? "any time" : format(first))
                                + (isOpen(range.last()) ? " onwards" : " to " + format(last + SECOND - 2))
                                + ", but the window is " + window
                                + ". Call execute_hd_query with a window that covers it, or drop the time condition.");
            }
            isCovered &= last >= start;
        }
        return isCovered;
    }

    /**
     * Whether the window is long enough that the time between two of its records can be both less and greater than the
     * constant that it is compared with.
     */
    boolean allowsGapsOnBothSidesOf(TimeFunction.Split split) {
        long longest = window.start() == null ? Long.MAX_VALUE : (window.end() - window.start()) * SECOND;
        return overlaps(split.less(), -longest, longest) && overlaps(split.greater(), -longest, longest);
    }

    private static boolean overlaps(ValueSet times, long first, long last) {
        return !times.intersect(TimeFunction.between(first, last)).isEmpty();
    }

    private static boolean isOpen(BigInteger bound) {
        return bound.equals(TimeFunction.ALL_TIMES.first()) || bound.equals(TimeFunction.ALL_TIMES.last());
    }

    /** Formats a time to the second, which is the window's precision. */
    private static String format(long micros) {
        return Instant.ofEpochSecond(Math.floorDiv(micros, SECOND)).toString();
    }
}
