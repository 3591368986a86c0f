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
 * The plan for fetching one dataset.
 *
 * @param whole the selection of every record and column in the window
 * @param selection what is actually fetched, after any pushdown
 * @param isPushed whether pushdown has been attempted, even if the connector accepted none of it
 * @param columns the columns that {@code selection} returns
 * @param aggregation the grouping, or the reason why there is none; null if the window is small, or the connector
 *     cannot aggregate
 */
public record DatasetRead(
        Dataset dataset,
        Connector.Selection whole,
        Connector.Selection selection,
        boolean isPushed,
        List<Field> columns,
        @Nullable AggregatePushdown aggregation) {
    /**
     * The widest non-text value in a segment. Text columns are capped at this width too, because their declared width
     * includes padding, which is not stored.
     */
    private static final int MAX_VALUE_BYTES = 16;

    static DatasetRead of(Dataset dataset, Connector.Selection whole) {
        return new DatasetRead(dataset, whole, whole, false, dataset.fields(), null);
    }

    /**
     * Returns this read limited to the {@code wanted} columns, or unchanged if the connector only sends whole records.
     */
    DatasetRead withColumns(List<Field> wanted) {
        // At least one column is fetched, because otherwise there would be no rows to count.
        List<Field> some = wanted.isEmpty()
                ? List.of(
                        requireNonNullElse(dataset.timeField(), dataset.fields().get(0)))
                : wanted;
        return selection
                .applyProjection(some)
                .map(projected -> new DatasetRead(dataset, whole, projected, isPushed, some, aggregation))
                .orElse(this);
    }

    /**
     * Returns this ungrouped read with the better estimates of {@code measured}. Call this on a worker thread, because
     * it applies the filter again.
     */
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

    /** Whether the dataset is expected to be a short list, whose rows can narrow the fetch of another dataset. */
    boolean isShortList() {
        return selection.filter().passesAll()
                && grouping() == null
                && whole.estimate().records() <= ShortLists.MAX_ROWS;
    }

    /**
     * Returns the size of a record, or of its fetched columns, as the store sends it. The content of variable-length
     * text is not counted.
     */
    public long sentRecordBytes() {
        return columns.equals(dataset.fields())
                ? dataset.recordBytes()
                : columns.stream().mapToLong(Field::bytes).sum();
    }

    /** Returns the disk space that one record is expected to take, before compression. */
    public long estimatedRecordBytes() {
        return selection.isReadInPlace()
                ? 0
                : columns.stream()
                        .mapToLong(field -> Math.min(field.bytes(), MAX_VALUE_BYTES))
                        .sum();
    }

    /**
     * Returns the disk space that the segments are expected to take, or 0 if a filter or grouping makes that unknown.
     */
    public double estimatedBytes() {
        return selection.estimate().filtered()
                ? 0
                : (double) selection.estimate().records() * estimatedRecordBytes();
    }
}
