package io.hdmcp.query.request;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.engine.result.ResultSummary;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Json;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.filter.Filter;
import java.util.List;

/** A query's result, apart from the rows that its sink took. Times are Unix seconds. */
public record QueryResult(
        ResultSummary summary,
        String queryId,
        String fetchId,
        TimeWindow window,
        List<FetchedTable> fetched,
        long now,
        long elapsedMillis,
        List<String> notes) {
    /**
     * One table of a fetch.
     *
     * @param received the records that came, with those of the first and last batch that lay outside the window
     */
    public record FetchedTable(Dataset dataset, long records, long received, Filter filter) {}

    public ArrayNode columnsJson() {
        ArrayNode columns = Json.array();
        summary.columns()
                .forEach(
                        column -> columns.addObject().put("name", column.name()).put("type", column.type()));
        return columns;
    }

    /** The result object without {@code columns} and {@code rows}. */
    public ObjectNode summaryJson(long rowCount, boolean truncated, List<String> extraNotes) {
        ObjectNode json = Json.object()
                .put("row_count", rowCount)
                .put("total_rows", summary.totalRows())
                .put("truncated", truncated)
                .put("fetch_id", fetchId)
                .put("query_id", queryId)
                .put("start_time", window.start())
                .put("end_time", window.end())
                .put("full_scan", window.isFullScan() && !fetched.isEmpty());
        ArrayNode tables = json.putArray("fetched");
        fetched.forEach(table -> tables.addObject()
                .put("dataset", table.dataset().name())
                .put("records", table.records())
                .put(
                        "filter",
                        table.filter().passesAll() ? null : table.filter().toString()));
        json.put("now", now).put("elapsed_ms", elapsedMillis);
        json.set("notes", Json.array(notes).addAll(Json.array(extraNotes)));
        return json;
    }
}
