package io.hdmcp.source;

import io.hdmcp.filter.Domain;
import io.hdmcp.filter.Filter;
import io.hdmcp.filter.Values;
import io.hdmcp.schema.Field;
import io.hdmcp.schema.Window;
import java.util.List;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * How many records a store has in each span of time.
 *
 * @param bucketSeconds the length of a span, or 0 where that is unknown or does not apply
 */
public record Spans(long bucketSeconds, List<Span> buckets) {
    /** Its start is in Unix seconds. */
    public record Span(long start, long records) {}

    public long total() {
        return (long) buckets.stream().mapToDouble(Span::records).sum();
    }

    /** A span that the window cuts counts in proportion. */
    public long recordsIn(Window window) {
        return bucketSeconds == 0
                ? total()
                : (long) buckets.stream()
                        .mapToDouble(bucket -> (double) bucket.records
                                * window.overlapSeconds(bucket.start, bucket.start + bucketSeconds)
                                / bucketSeconds)
                        .sum();
    }

    /** Those in which a record could pass. */
    public Spans restrictedTo(Filter filter, @Nullable Field time) {
        LongPredicate mayPass = mayPass(filter, time, bucketSeconds);
        return new Spans(
                bucketSeconds,
                buckets.stream().filter(bucket -> mayPass.test(bucket.start)).toList());
    }

    /** Of the start of a span that is so many {@code bucketSeconds} long. */
    public static LongPredicate mayPass(Filter filter, @Nullable Field time, long bucketSeconds) {
        if (time == null || bucketSeconds == 0) {
            return start -> !filter.clauses().isEmpty();
        }
        Values times = filter.valuesOf(time);
        return start -> !times.intersect(Domain.timesBetween(time, start, start + bucketSeconds))
                .isEmpty();
    }
}
