package io.hdmcp.engine.result;

import java.util.List;

/** What an evaluation gave, apart from the rows that its {@link RowSink} took. */
public record ResultSummary(List<Column> columns, long totalRows) {
    public record Column(String name, String type) {}
}
