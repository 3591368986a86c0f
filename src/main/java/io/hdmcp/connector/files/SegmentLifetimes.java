package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNull;

import io.hdmcp.model.FieldType;
import io.hdmcp.model.Lifetime;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.segment.Segment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * For each segment, a time span that covers the lifetimes of all its records. Used for datasets whose records have a
 * start and an end.
 */
public record SegmentLifetimes(Map<Segment, TimeWindow> spans) {
    static final SegmentLifetimes NONE = new SegmentLifetimes(Map.of());

    /** A number of seconds that reaches past any window, but is small enough that adding to it cannot overflow. */
    private static final long NEVER = 1L << 40;

    /** Limits on the earlier segments and rows that are read to count the records still open at a window's start. */
    private static final int MAX_EARLIER_SEGMENTS = 32;

    private static final long MAX_EARLIER_ROWS = 1_000_000;

    static SegmentLifetimes of(List<ImportedSegment> segments, Lifetime lifetime) {
        Map<Segment, TimeWindow> spans = new HashMap<>();
        for (ImportedSegment segment : segments) {
            segment.statisticsOf(lifetime.start()).ifPresent(starts -> {
                long lastStart = secondsOf(starts.max());
                long lastEnd = segment.statisticsOf(lifetime.end())
                        .map(ends -> lifetime.isDuration() ? lastStart + 1 + longestOf(ends) : secondsOf(ends.max()))
                        .orElse(lastStart);
                spans.put(segment.segment(), new TimeWindow(secondsOf(starts.min()), Math.max(lastStart, lastEnd) + 1));
            });
        }
        return new SegmentLifetimes(spans);
    }

    private static long secondsOf(long micros) {
        return Math.floorDiv(micros, 1_000_000);
    }

    private static long longestOf(ColumnStatistics durations) {
        double seconds = durations.type() == FieldType.DOUBLE
                ? Double.longBitsToDouble(durations.max())
                : (double) durations.max();
        return seconds < NEVER ? (long) seconds : NEVER;
    }

    boolean mayBeActiveIn(Segment segment, TimeWindow window) {
        TimeWindow span = spans.get(segment);
        return span != null && window.overlapSeconds(requireNonNull(span.start()), span.end()) > 0;
    }

    /** Returns the segments before the window that most likely hold records that were still open during the window. */
    List<Segment> likeliestStillOpen(TimeWindow window) {
        List<Segment> chosen = new ArrayList<>();
        List<Segment> likeliestFirst = spans.entrySet().stream()
                .filter(entry ->
                        mayBeActiveIn(entry.getKey(), window) && !entry.getKey().overlaps(window))
                .sorted(Comparator.comparingLong(entry -> -entry.getValue().end()))
                .limit(MAX_EARLIER_SEGMENTS)
                .map(Map.Entry::getKey)
                .toList();
        long rows = 0;
        for (int i = 0; i < likeliestFirst.size() && rows < MAX_EARLIER_ROWS; i++) {
            chosen.add(likeliestFirst.get(i));
            rows += likeliestFirst.get(i).rows();
        }
        return chosen;
    }
}
