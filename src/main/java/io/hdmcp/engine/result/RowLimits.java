package io.hdmcp.engine.result;

/**
 * How much of a result is sent to its reader. The remaining rows are only counted.
 *
 * @param maxBytes the limit on all the rows as one JSON array. If the first row alone exceeds it, that row's cells are
 *     truncated to fit.
 * @param maxRowBytes the limit on one row. A larger row fails the query.
 */
public record RowLimits(long maxRows, long maxBytes, long maxRowBytes) implements ResultOutput {
    public static final long NONE = Long.MAX_VALUE;
}
