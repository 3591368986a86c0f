package io.hdmcp.connector;

import io.hdmcp.model.Field;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.filter.FieldDomain;
import io.hdmcp.model.filter.Filter;
import io.hdmcp.model.filter.ValueSet;
import java.util.List;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * How many records a connector has in each span of time.
 *
 * @param bucketSeconds the length of a span, or 0 where that is unknown or does not apply
 */
public record RecordHistogram(long bucketSeconds, List<Bucket> buckets) {
    /** Its start is in Unix seconds. */
    public record Bucket(long start, long records) {}

    /** For records whose times have not been counted. */
    public static RecordHistogram ofTotal(long records) {
        return new RecordHistogram(0, records == 0 ? List.of() : List.of(new Bucket(0, records)));
    }

    public long total() {
        return (long) buckets.stream().mapToDouble(Bucket::records).sum();
    }

    /** A span that the window cuts counts in proportion. */
    public long recordsIn(TimeWindow window) {
        return bucketSeconds == 0
                ? total()
                : (long) buckets.stream()
                        .mapToDouble(bucket -> (double) bucket.records
                                * window.overlapSeconds(bucket.start, bucket.start + bucketSeconds)
                                / bucketSeconds)
                        .sum();
    }

    /** Those in which a record could pass. */
    public RecordHistogram restrictedTo(Filter filter, @Nullable Field time) {
        LongPredicate mayPass = mayPass(filter, time, bucketSeconds);
        return new RecordHistogram(
                bucketSeconds,
                buckets.stream().filter(bucket -> mayPass.test(bucket.start)).toList());
    }

    /** Of the start of a span that is so many {@code bucketSeconds} long. */
    public static LongPredicate mayPass(Filter filter, @Nullable Field time, long bucketSeconds) {
        if (time == null || bucketSeconds == 0) {
            return start -> !filter.clauses().isEmpty();
        }
        ValueSet times = filter.valuesOf(time);
        return start -> !times.intersect(FieldDomain.timesBetween(time, start, start + bucketSeconds))
                .isEmpty();
    }
}
