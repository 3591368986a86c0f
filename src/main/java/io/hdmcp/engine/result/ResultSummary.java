package io.hdmcp.engine.result;

import java.io.Serializable;
import java.util.List;

/**
 * Describes a query's result. The rows themselves go to a {@link RowSink}.
 *
 * @param hasTruncatedCells whether cells of the first row were truncated to fit {@link RowLimits#maxBytes}
 */
public record ResultSummary(List<Column> columns, long totalRows, boolean hasTruncatedCells) implements Serializable {
    public record Column(String name, String type) implements Serializable {}
}
