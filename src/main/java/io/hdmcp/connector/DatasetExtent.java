package io.hdmcp.connector;

import io.hdmcp.model.TimeWindow;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How much a dataset holds.
 *
 * @param span from the start of its first batch to the end of its last; null if it is empty or has no times
 * @param fewValues by name, the values of those columns that are known to have only a few
 */
public record DatasetExtent(long records, @Nullable TimeWindow span, Map<String, List<String>> fewValues) {
    public DatasetExtent(long records, @Nullable TimeWindow span) {
        this(records, span, Map.of());
    }
}
