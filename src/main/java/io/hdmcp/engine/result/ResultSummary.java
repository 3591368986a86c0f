package io.hdmcp.engine.result;

import java.io.Serializable;
import java.util.List;

/**
 * What an evaluation gave, apart from the rows that its {@link RowSink} took.
 *
 * @param hasCutCells whether cells of the first row were cut to fit {@link RowLimits#maxBytes}
 */
public record ResultSummary(List<Column> columns, long totalRows, boolean hasCutCells) implements Serializable {
    public record Column(String name, String type) implements Serializable {}
}
