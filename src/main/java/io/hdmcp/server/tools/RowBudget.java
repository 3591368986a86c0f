package io.hdmcp.server.tools;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.hdmcp.engine.result.CellTruncator;
import io.hdmcp.engine.result.RowBatch;
import io.hdmcp.engine.result.RowLimits;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.model.Json;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.QueryResult;
import java.util.ArrayList;
import java.util.List;

/** Keeps the first rows of a result, within limits that suit a model's context, and notes what was left out. */
final class RowBudget implements RowSink {
    static final int DEFAULT_ROWS = 50;
    static final int MAX_ROWS = 500;
    static final int MAX_BYTES = 32_000;

    private final int maxRows;
    private final List<String> batches = new ArrayList<>();
    private int rowCount;

    RowBudget(Arguments arguments) {
        long asked = arguments
                .integer("max_rows", 1, Long.MAX_VALUE, "a whole number from 1 to " + MAX_ROWS)
                .orElse(DEFAULT_ROWS);
        this.maxRows = (int) Math.min(asked, MAX_ROWS);
    }

    @Override
    public RowLimits output() {
        return new RowLimits(maxRows, MAX_BYTES, RowLimits.NONE);
    }

    @Override
    public void accept(RowBatch batch) {
        batches.add(new String(batch.json(), UTF_8));
        rowCount += batch.rows();
    }

    @Override
    public void clear() {
        batches.clear();
        rowCount = 0;
    }

    ObjectNode render(QueryResult answer) {
        return render(answer, answer.summary().hasTruncatedCells());
    }

    ObjectNode render(QueryResult answer, boolean hasTruncatedCells) {
        List<String> notes = new ArrayList<>();
        long total = answer.summary().totalRows();
        if (rowCount < total) {
            String limit = rowCount < maxRows
                    ? "rows are limited to 32 KB"
                    : "max_rows is " + maxRows + ", and can be " + MAX_ROWS + " at most";
            notes.add(
                    "Only the first " + rowCount + " of " + total + " rows are shown (" + limit
                            + "). Aggregate, filter, select fewer columns, or page with ORDER BY, LIMIT and OFFSET, using execute_raw_sql_query on this fetch_id. export_hd_query writes every row to a file.");
        }
        if (hasTruncatedCells) {
            notes.add("Cells that end in " + CellTruncator.MARK
                    + " were cut to fit 32 KB. Select part of one with substr or a list slice.");
        }
        ObjectNode result = Json.object();
        result.set("columns", answer.columnsJson());
        result.putRawValue("rows", new RawValue("[" + String.join(",", batches) + "]"));
        return result.setAll(answer.summaryJson(rowCount, !notes.isEmpty(), notes));
    }
}
