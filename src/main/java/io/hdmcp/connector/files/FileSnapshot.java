package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNull;

import io.hdmcp.connector.flows.FlowMapping;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.segment.Segment;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The content of a dataset's files at one moment. The segments can be pinned until the next snapshot replaces this one.
 *
 * @param notes caveats to attach to every answer from this snapshot
 * @param distinctValues the distinct values of each text column that has only a few, by column name
 * @param flows null unless the files are in a known flow format
 * @param rejectSegments the segments of the dataset's table of rejects
 */
public record FileSnapshot(
        Dataset dataset,
        List<Segment> segments,
        List<String> notes,
        Map<String, List<String>> distinctValues,
        List<Segment> rejectSegments,
        List<UnreadCount> unread,
        SegmentLifetimes lifetimes,
        @Nullable FlowMapping flows) {
    /** Appended to a dataset's name to name its {@link #byStart} table. */
    static final String BY_START_SUFFIX = "_by_start";

    /** The most text that one row may hold. The local HD instance relies on this limit to fit a record in a frame. */
    public static final int MAX_ROW_TEXT_BYTES = 1_000_000;
    /** The time range of a dataset is reported in whole minutes. */
    static final long RANGE_STEP_SECONDS = 60;

    public long rows() {
        return segments.stream().mapToLong(Segment::rows).sum();
    }

    public List<Segment> segmentsIn(TimeWindow window) {
        return segments.stream().filter(segment -> segment.overlaps(window)).toList();
    }

    /**
     * Returns the segments that a fetch of the window needs. If the window excludes records that began earlier, which
     * is the default, some earlier segments are added so that the records still open at its start can be counted.
     */
    List<Segment> segmentsFor(TimeWindow window) {
        if (!dataset.segmentSpansMatchTimeField()) {
            return segments.stream()
                    .filter(segment -> lifetimes.mayBeActiveIn(segment, window))
                    .toList();
        }
        return window.includesActive()
                ? segments.stream()
                        .filter(segment -> segment.overlaps(window) || lifetimes.mayBeActiveIn(segment, window))
                        .toList()
                : Stream.concat(
                                segmentsIn(window).stream(),
                                dataset.lifetimeStartingAtTimeField().isPresent()
                                        ? lifetimes.likeliestStillOpen(window).stream()
                                        : Stream.empty())
                        .toList();
    }

    /**
     * Returns the same records as a table whose time column is each record's start. Returns empty if the records are
     * not flows with a lifetime, or if the start is already the time column. The flow view reads this table, because
     * some products, such as Suricata, log a flow long after it began.
     */
    Optional<FileSnapshot> byStart() {
        return dataset.lifetime()
                .filter(lifetime -> flows != null && !lifetime.start().equals(dataset.timeField()))
                .map(lifetime -> {
                    Dataset nullable = dataset.with(
                            dataset.description(),
                            field -> field.equals(lifetime.start()) ? field.asNullable() : field);
                    String name = dataset.name() + BY_START_SUFFIX;
                    Dataset table = new Dataset(
                            dataset.id(),
                            name,
                            dataset.description(),
                            dataset.recordBytes(),
                            nullable.fields(),
                            true,
                            lifetime.start().asNullable(),
                            dataset.batchSeconds(),
                            nullable.knownLifetime());
                    return new FileSnapshot(table, segments, notes, distinctValues, List.of(), unread, lifetimes, null);
                });
    }

    /** Returns how many rejected lines and values may belong to the window. */
    public long unreadIn(TimeWindow window) {
        TimeWindow logged = new TimeWindow(
                window.includesEarlierRecordsOf(dataset) ? null : window.start(),
                dataset.segmentSpansMatchTimeField() ? window.end() : Long.MAX_VALUE);
        return unread.stream()
                .filter(some -> some.mayBelongTo(logged))
                .mapToLong(UnreadCount::count)
                .sum();
    }

    /** Returns the table of lines and values that could not be read. */
    FileSnapshot rejects() {
        return new FileSnapshot(
                RejectLog.tableOf(dataset.name()),
                rejectSegments,
                List.of(),
                Map.of(),
                List.of(),
                List.of(),
                SegmentLifetimes.NONE,
                null);
    }

    /** Returns the time range of the segments, or null if they have no rows or no time column. */
    static @Nullable TimeWindow spanOf(List<Segment> segments) {
        return segments.stream()
                .map(segment -> segment.summary().span())
                .filter(Objects::nonNull)
                .reduce((one, other) -> new TimeWindow(
                        Math.min(requireNonNull(one.start()), requireNonNull(other.start())),
                        Math.max(one.end(), other.end())))
                .map(span -> span.widenedTo(RANGE_STEP_SECONDS))
                .orElse(null);
    }

    /** Whether SQL that was checked against {@code planned}, an earlier form of the dataset, means the same here. */
    boolean canBeReadAs(Dataset planned) {
        Function<@Nullable Field, String> signature =
                field -> field == null ? "" : field.name() + " " + field.typeName();
        return signature.apply(planned.timeField()).equals(signature.apply(dataset.timeField()))
                && dataset.fields().stream()
                        .map(signature)
                        .collect(Collectors.toSet())
                        .containsAll(planned.fields().stream().map(signature).toList());
    }
}
