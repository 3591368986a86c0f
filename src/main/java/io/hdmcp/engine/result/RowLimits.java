package io.hdmcp.engine.result;

/**
 * How much of a result is sent to its reader. The rows that follow are only counted.
 *
 * @param maxBytes for all the rows as one JSON array. If even the first row exceeds it, that row's cells are cut to fit.
 * @param maxRowBytes a longer row fails the query
 */
public record RowLimits(long maxRows, long maxBytes, long maxRowBytes) implements ResultOutput {
    public static final long NONE = Long.MAX_VALUE;
}
