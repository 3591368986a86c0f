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
 * The number of records that a connector has in each time bucket.
 *
 * @param bucketSeconds the length of a bucket, or 0 if the length is unknown or does not apply
 */
public record RecordHistogram(long bucketSeconds, List<Bucket> buckets) {
    /** One time bucket. {@code start} is in Unix seconds. */
    public record Bucket(long start, long records) {}

    /** Returns a histogram that has only a total, for records that have not been counted by time. */
    public static RecordHistogram ofTotal(long records) {
        return new RecordHistogram(0, records == 0 ? List.of() : List.of(new Bucket(0, records)));
    }

    public long total() {
        return (long) buckets.stream().mapToDouble(Bucket::records).sum();
    }

    /** Estimates the records in the window. A bucket that is only partly inside the window counts in proportion. */
    public long recordsIn(TimeWindow window) {
        return bucketSeconds == 0
                ? total()
                : (long) buckets.stream()
                        .mapToDouble(bucket -> (double) bucket.records
                                * window.overlapSeconds(bucket.start, bucket.start + bucketSeconds)
                                / bucketSeconds)
                        .sum();
    }

    /** Returns a histogram of only the buckets in which a record could pass the filter. */
    public RecordHistogram restrictedTo(Filter filter, @Nullable Field time) {
        LongPredicate mayPass = mayPass(filter, time, bucketSeconds);
        return new RecordHistogram(
                bucketSeconds,
                buckets.stream().filter(bucket -> mayPass.test(bucket.start)).toList());
    }

    /** Returns a test of whether the bucket with a given start time could hold a record that passes the filter. */
    public static LongPredicate mayPass(Filter filter, @Nullable Field time, long bucketSeconds) {
        if (time == null || bucketSeconds == 0) {
            return start -> !filter.clauses().isEmpty();
        }
        ValueSet times = filter.valuesOf(time);
        return start -> !times.intersect(FieldDomain.timesBetween(time, start, start + bucketSeconds))
                .isEmpty();
    }
}
