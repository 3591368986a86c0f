package io.hdmcp.query.plan;

import static java.util.Objects.requireNonNullElse;

import io.hdmcp.connector.Connector;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.Grouping;
import io.hdmcp.sql.pushdown.AggregatePushdown;
import io.hdmcp.sql.pushdown.ShortLists;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is fetched of one dataset.
 *
 * @param whole every record and column of the window
 * @param isPushed whether the connector has been offered what the statement needs
 * @param columns those that {@code selection} brings
 * @param aggregation the grouping, or why there is none; null if the window is small, or the connector cannot aggregate
 */
public record DatasetRead(
        Dataset dataset,
        Connector.Selection whole,
        Connector.Selection selection,
        boolean isPushed,
        List<Field> columns,
        @Nullable AggregatePushdown aggregation) {
    /** No value but a text is wider than this in a segment, and a text's padding is not stored. */
    private static final int MAX_VALUE_BYTES = 16;

    static DatasetRead of(Dataset dataset, Connector.Selection whole) {
        return new DatasetRead(dataset, whole, whole, false, dataset.fields(), null);
    }

    /** Unchanged if the connector always sends whole records. */
    DatasetRead withColumns(List<Field> wanted) {
        // Without a column there would be no rows to count.
        List<Field> some = wanted.isEmpty()
                ? List.of(
                        requireNonNullElse(dataset.timeField(), dataset.fields().get(0)))
                : wanted;
        return selection
                .applyProjection(some)
                .map(projected -> new DatasetRead(dataset, whole, projected, isPushed, some, aggregation))
                .orElse(this);
    }

    /** The same ungrouped read, with better estimates. It applies the filter again, so call it on a worker. */
    DatasetRead withWhole(Connector.Selection measured) {
        return new DatasetRead(
                        dataset,
                        measured,
                        measured.applyFilter(selection.filter()),
                        isPushed,
                        dataset.fields(),
                        aggregation)
                .withColumns(columns);
    }

    public @Nullable Grouping grouping() {
        return aggregation instanceof AggregatePushdown.Possible possible ? possible.grouping() : null;
    }

    /** Whether it is expected to be a list whose rows can narrow the fetch of another dataset. */
    boolean isShortList() {
        return selection.filter().passesAll()
                && grouping() == null
                && whole.estimate().records() <= ShortLists.MAX_ROWS;
    }

    /** The size of a record, or of its fetched columns, as the store sends it. It leaves out the length of texts. */
    public long sentRecordBytes() {
        return columns.equals(dataset.fields())
                ? dataset.recordBytes()
                : columns.stream().mapToLong(Field::bytes).sum();
    }

    /** The disk that a record is expected to take, before compression. */
    public long estimatedRecordBytes() {
        return selection.isReadInPlace()
                ? 0
                : columns.stream()
                        .mapToLong(field -> Math.min(field.bytes(), MAX_VALUE_BYTES))
                        .sum();
    }

    /** The disk that its segments are expected to take, or 0 if a filter or grouping makes that unknown. */
    public double estimatedBytes() {
        return selection.estimate().filtered()
                ? 0
                : (double) selection.estimate().records() * estimatedRecordBytes();
    }
}
