package io.hdmcp.query.request;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.engine.result.ResultSummary;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.Json;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.filter.Filter;
import io.hdmcp.sql.pushdown.ShortLists;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A query's result without its rows, which go to the request's row sink. Times are Unix seconds. */
public record QueryResult(
        ResultSummary summary,
        String queryId,
        String fetchId,
        String connectorName,
        TimeWindow window,
        List<FetchedTable> fetched,
        long now,
        boolean usesCurrentTime,
        long elapsedMillis,
        List<String> notes) {
    /** The key under which a tool's result has data for its MCP App, which the model must not be given. */
    public static final String VIEW_DATA_KEY = "_meta";
    /**
     * One table of a fetch.
     *
     * @param records the number of records that the table holds, individually or aggregated into groups
     * @param received the number of groups received or, without a grouping, of records received, including the records
     *     of the first and last batch that lay outside the window
     * @param grouping how the store grouped the records, or null if the table holds individual records
     * @param unread the number of lines or values that could not be read and may belong to the window
     * @param stillOpen the number of records that are left out because they began before the window, although they are
     *     known to have been open during it
     */
    public record FetchedTable(
            Dataset dataset,
            long records,
            long received,
            Filter filter,
            List<Field> columns,
            @Nullable Grouping grouping,
            long unread,
            long stillOpen)
            implements Serializable {
        /**
         * Returns the tables whose rows may narrow the filter of a table that they are joined with. Only a short table
         * with all its rows qualifies. If two filtered tables narrowed each other, a join could pass the coverage check
         * although both lacked a matching pair of rows.
         */
        public static List<Dataset> shortListsAmong(List<FetchedTable> tables) {
            return tables.stream()
                    .filter(table ->
                            table.filter.passesAll() && table.grouping == null && table.records <= ShortLists.MAX_ROWS)
                    .map(FetchedTable::dataset)
                    .toList();
        }

        public boolean hasWholeRecords() {
            return grouping == null && columns.size() == dataset.fields().size();
        }

        /** Returns the notes to include in every result that is computed from this table. */
        public Stream<String> notes() {
            return Stream.concat(unreadNote().stream(), stillOpenNote().stream());
        }

        private Optional<String> stillOpenNote() {
            return stillOpen == 0
                    ? Optional.empty()
                    : Optional.of(
                            "At least " + (stillOpen == 1 ? "1 record" : stillOpen + " records") + " of '"
                                    + dataset.id()
                                    + "' began before this window and had not ended by its start. The window leaves such records out; window_by: active includes them.");
        }

        private Optional<String> unreadNote() {
            return unread == 0
                    ? Optional.empty()
                    : Optional.of("'" + dataset.name() + "' has "
                            + (unread == 1 ? "1 line or value" : unread + " lines or values")
                            + " that could not be read and may belong to this window. Such a line is left out, and such a value is NULL. The table "
                            + dataset.id().strip() + "_rejects lists them.");
        }

        ObjectNode toJson() {
            ObjectNode json = Json.object()
                    .put("dataset", dataset.name())
                    .put("records", records)
                    .put("filter", filter.passesAll() ? null : filter.toString());
            if (unread > 0) {
                json.put("unread", unread);
            }
            if (grouping != null) {
                json.put("grouping", grouping.toString()).put("groups", received);
            }
            if (!hasWholeRecords()) {
                json.set("columns", Json.array(columns.stream().map(Field::name).toList()));
            }
            return json;
        }
    }

    public ArrayNode columnsJson() {
        return columnsJson(summary.columns());
    }

    public static ArrayNode columnsJson(List<ResultSummary.Column> described) {
        ArrayNode columns = Json.array();
        described.forEach(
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
        if (window.includesActive()) {
            json.put("window_by", "active");
        }
        ArrayNode tables = json.putArray("fetched");
        fetched.forEach(table -> tables.add(table.toJson()));
        json.put("now", now).put("elapsed_ms", elapsedMillis);
        json.set("notes", Json.array(notes).addAll(Json.array(extraNotes)));
        return json;
    }
}
