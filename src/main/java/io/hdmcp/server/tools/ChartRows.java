package io.hdmcp.server.tools;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.hdmcp.engine.result.ResultSummary;
import io.hdmcp.engine.result.RowBatch;
import io.hdmcp.engine.result.RowBatcher;
import io.hdmcp.engine.result.RowLimits;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.request.QueryResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Keeps up to 20,000 rows of a result for the chart, and passes the first rows to the model's {@link RowBudget}. */
final class ChartRows implements RowSink {
    private static final int MAX_ROWS = 20_000;
    private static final int MAX_BYTES = 1_000_000;
    private static final String VIEW_ROWS_KEY = "io.hdmcp/rows";

    private final RowBudget forModel;
    private final List<String> batches = new ArrayList<>();
    private int rowCount;
    private RowBatcher modelRows;
    private boolean modelHasRoom = true;

    ChartRows(RowBudget forModel) {
        this.forModel = forModel;
        this.modelRows = new RowBatcher(forModel.output(), forModel::accept);
    }

    @Override
    public RowLimits output() {
        return new RowLimits(MAX_ROWS, MAX_BYTES, RowLimits.NONE);
    }

    @Override
    public void accept(RowBatch batch) throws IOException {
        String json = new String(batch.json(), UTF_8);
        batches.add(json);
        rowCount += batch.rows();
        if (modelHasRoom) {
            for (JsonNode row : Json.parse("[" + json + "]")) {
                modelHasRoom = modelHasRoom && modelRows.add((ArrayNode) row);
            }
            modelRows.flush();
        }
    }

    @Override
    public void clear() {
        batches.clear();
        rowCount = 0;
        forModel.clear();
        modelRows = new RowBatcher(forModel.output(), forModel::accept);
        modelHasRoom = true;
    }

    ObjectNode render(QueryResult answer) {
        ObjectNode result = forModel.render(answer, modelRows.hasTruncatedCells());
        long total = answer.summary().totalRows();
        if (rowCount < total) {
            result.withArrayProperty("notes")
                    .add("No chart was drawn, because a chart takes " + MAX_ROWS
                            + " rows and 1 MB at most. The person sees a table of the first " + rowCount
                            + " rows. Use longer buckets or fewer series.");
        } else {
            List<ResultSummary.Column> columns = answer.summary().columns();
            result.withArrayProperty("notes")
                    .add(
                            "The chart has all " + total + " rows, and plots the last column, "
                                    + Failure.quote(
                                            columns.get(columns.size() - 1).name())
                                    + ". The person sees a table instead if that is not a number, or if there are over 60 series with a time column or 500 without one.");
        }
        result.putObject(QueryResult.VIEW_DATA_KEY)
                .putRawValue(VIEW_ROWS_KEY, new RawValue("[" + String.join(",", batches) + "]"));
        return result;
    }
}
