package io.hdmcp.connector;

import io.hdmcp.model.TimeWindow;
import org.jspecify.annotations.Nullable;

/**
 * How much a dataset holds.
 *
 * @param span from the start of its first batch to the end of its last; null if it is empty or has no times
 */
public record DatasetExtent(long records, @Nullable TimeWindow span) {}
