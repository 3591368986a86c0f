package io.hdmcp.connector;

import io.hdmcp.model.TimeWindow;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The record count and time span of a dataset.
 *
 * @param span from the start of the first batch to the end of the last; null if the dataset is empty or has no times
 * @param distinctValues the distinct values of each column that is known to have only a few, by column name
 */
public record DatasetExtent(long records, @Nullable TimeWindow span, Map<String, List<String>> distinctValues) {
    public DatasetExtent(long records, @Nullable TimeWindow span) {
        this(records, span, Map.of());
    }
}
