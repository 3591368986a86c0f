package io.hdmcp.segment;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.TimeWindow;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The rows of some segments that lie in a window, as a table with the columns of {@code dataset}.
 *
 * @param grouping null if the segments hold records. Otherwise they hold the groups into which the store has
 *     aggregated the records, and are read as {@link WeightedRows}
 */
public record SegmentTable(
        Dataset dataset,
        List<Segment> segments,
        TimeWindow window,
        @Nullable Grouping grouping) implements Serializable {
    public SegmentTable(Dataset dataset, List<Segment> segments, TimeWindow window) {
        this(dataset, segments, window, null);
    }

    public SegmentTable withSegments(List<Segment> others) {
        return new SegmentTable(dataset, others, window, grouping);
    }

    /** Where a segment lies in the window. Segments are read in this order, so that a log keeps its order. */
    private enum Position {
        CUT_BY_START,
        INSIDE,
        CUT_BY_END
    }

    /**
     * Returns a query that reads the rows in place. Rows are filtered by time only in segments that may lie partly
     * outside the window.
     */
    public String selectSql() {
        return grouping == null ? storedRowsSql() : new WeightedRows(grouping).selectSql(dataset, storedRowsSql());
    }

    private Map<String, String> storedTypes() {
        return grouping == null
                ? dataset.fields().stream()
                        .collect(Collectors.toMap(
                                Field::name, Field::engineType, (first, second) -> first, LinkedHashMap::new))
                : new WeightedRows(grouping).storedTypes();
    }

    private String storedRowsSql() {
        List<Segment> read = segments.stream()
                .filter(segment -> window.includesActive() || !spanApplies(segment) || segment.overlaps(window))
                .toList();
        if (read.isEmpty()) {
            return storedTypes().entrySet().stream()
                    .map(column -> "NULL::" + column.getValue() + " AS " + SqlNames.quoted(column.getKey()))
                    .collect(joining(", ", "SELECT ", " WHERE false"));
        }
        Map<Position, List<Segment>> groups =
                read.stream().collect(Collectors.groupingBy(this::positionOf, TreeMap::new, Collectors.toList()));
        return groups.values().stream()
                .map(group -> scanSql(group) + (isCut(group.get(0)) ? " WHERE " + conditionSql(dataset, window) : ""))
                .collect(joining(" UNION ALL "));
    }

    private Position positionOf(Segment segment) {
        if (!isCut(segment)) {
            return Position.INSIDE;
        }
        return segment.estimatedShareIn(new TimeWindow(null, window.end())) < 1
                ? Position.CUT_BY_END
                : Position.CUT_BY_START;
    }

    private boolean isCut(Segment segment) {
        return !spanApplies(segment) || segment.estimatedShareIn(window) < 1;
    }

    private boolean spanApplies(Segment segment) {
        return segment.summary().span() == null || dataset.segmentSpansMatchTimeField();
    }

    /**
     * Returns a query for two counts: the rows that lie in the window, and the rows that only
     * {@link TimeWindow#includesActive} would add.
     */
    public String countSql() {
        String inWindow = conditionSql(dataset, window);
        String ever = dataset.lifetimeStartingAtTimeField().isPresent()
                ? conditionSql(dataset, new TimeWindow(window.start(), window.end(), true))
                : inWindow;
        return "SELECT count(*) FILTER (%1$s), count(*) FILTER (NOT (%1$s)) %2$s WHERE %3$s"
                .formatted(inWindow, scanSql(segments), ever);
    }

    /**
     * Returns a table of the segments that may lie partly outside the window, whose rows must be read to be counted.
     */
    public SegmentTable boundarySegments() {
        return withSegments(segments.stream().filter(this::isCut).toList());
    }

    /** Returns the number of rows in all the segments, including rows outside the window. */
    public long segmentRows() {
        return segments.stream().mapToLong(Segment::rows).sum();
    }

    /**
     * Passing the schema lets DuckDB plan a query without opening any file, and makes a column that a segment lacks
     * read as NULL. DuckDB then needs the row count too, or it might build a join's hash table from the larger side.
     */
    private String scanSql(List<Segment> group) {
        return "FROM read_parquet([%s], schema = MAP {%s}, explicit_cardinality = %d, hive_partitioning = false)"
                .formatted(
                        group.stream()
                                .map(segment -> SqlNames.literal(segment.path().toString()))
                                .collect(joining(", ")),
                        storedTypes().entrySet().stream()
                                .map(column -> "%1$s: {name: %1$s, type: '%2$s', default_value: NULL}"
                                        .formatted(SqlNames.literal(column.getKey()), column.getValue()))
                                .collect(joining(", ")),
                        group.stream().mapToLong(Segment::rows).sum());
    }

    /** The SQL condition that a row of the dataset lies in the window. */
    public static String conditionSql(Dataset dataset, TimeWindow window) {
        Field time = dataset.timeField();
        if (time == null) {
            return "true";
        }
        Long start = window.start();
        String inWindow =
                compared(time, "<", window.end()) + (start == null ? "" : " AND " + compared(time, ">=", start));
        return dataset.lifetime()
                .filter(any -> window.includesEarlierRecordsOf(dataset))
                .map(lifetime -> "(%s) OR (%s AND %s >= %s)"
                        .formatted(
                                inWindow,
                                compared(lifetime.start(), "<", window.end()),
                                lifetime.endSql(""),
                                literal(time, requireNonNull(start))))
                .orElse(inWindow);
    }

    /** The cast makes a 128-bit integer compare as a number even where it is stored as text. */
    private static String compared(Field time, String operator, long seconds) {
        return SqlNames.quoted(time.name()) + "::" + time.engineType() + " " + operator + " " + literal(time, seconds);
    }

    private static String literal(Field time, long seconds) {
        return (time.isTimestamp() ? "make_timestamp(%d000000)" : "%d").formatted(seconds);
    }
}
