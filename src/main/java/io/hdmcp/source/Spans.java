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
 * @param seconds the length of a span, or 0 where that is unknown or does not apply
 */
public record Spans(long seconds, List<Span> all) {
    /** Its start is in Unix seconds. */
    public record Span(long start, long records) {}

    public long total() {
        return (long) all.stream().mapToDouble(Span::records).sum();
    }

    /** A span that the window cuts counts in proportion. */
    public long recordsIn(Window window) {
        return seconds == 0
                ? total()
                : (long) all.stream()
                        .mapToDouble(span -> (double) span.records
                                * window.overlapSeconds(span.start, span.start + seconds)
                                / seconds)
                        .sum();
    }

    /** Those in which a record could pass. */
    public Spans passing(Filter filter, @Nullable Field time) {
        LongPredicate mayPass = mayPass(filter, time, seconds);
        return new Spans(
                seconds, all.stream().filter(span -> mayPass.test(span.start)).toList());
    }

    /** Of the start of a span that is so many {@code seconds} long. */
    public static LongPredicate mayPass(Filter filter, @Nullable Field time, long seconds) {
        if (time == null || seconds == 0) {
            return start -> !filter.clauses().isEmpty();
        }
        Values times = filter.valuesOf(time);
        return start ->
                !times.intersect(Domain.during(time, start, start + seconds)).isEmpty();
    }
}
