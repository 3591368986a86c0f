package io.hdmcp.server.tools;

import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.QueryResult;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Keeps as many of a result's first rows as a model's context can spare, and says what it left out. */
final class RowBudget implements RowSink {
    static final int DEFAULT_ROWS = 50;
    static final int MAX_ROWS = 500;
    static final int MAX_BYTES = 32_000;

    /** Less than this leaves no room for the mark on a cut cell. */
    private static final int MIN_CELL_BYTES = 16;

    private static final String TRUNCATION_MARK = "...[cut]";

    private final int maxRows;
    private final ArrayNode rows = Json.array();
    /** The opening bracket, and each row with the comma or bracket after it. */
    private int bytes = 1;

    private boolean hasTruncatedCell;

    RowBudget(Arguments arguments) {
        long asked = arguments
                .integer("max_rows", 1, Long.MAX_VALUE, "a whole number from 1 to " + MAX_ROWS)
                .orElse(DEFAULT_ROWS);
        this.maxRows = (int) Math.min(asked, MAX_ROWS);
    }

    @Override
    public boolean accept(ArrayNode row) {
        int rowBytes = size(row) + 1;
        if (rowBytes <= MAX_BYTES - bytes) {
            bytes += rowBytes;
            rows.add(row);
            return rows.size() < maxRows;
        }
        // Cells are cut only to show something at all.
        if (rows.isEmpty()) {
            rows.add(truncateToFit(row));
            hasTruncatedCell = true;
        }
        return false;
    }

    @Override
    public long maxCellCharacters() {
        return MAX_BYTES;
    }

    /** Small cells stay whole, and the large ones share what is left. */
    private static ArrayNode truncateToFit(ArrayNode row) {
        int[] sizes = row.valueStream().mapToInt(RowBudget::size).toArray();
        List<Integer> smallestFirst = IntStream.range(0, sizes.length)
                .boxed()
                .sorted(Comparator.comparingInt(cell -> sizes[cell]))
                .toList();
        int left = MAX_BYTES - "[[]]".length() - sizes.length;
        for (int i = 0; i < sizes.length; i++) {
            int cell = smallestFirst.get(i);
            int share = left / (sizes.length - i);
            if (sizes[cell] > share) {
                row.set(cell, truncate(row.get(cell), share));
            }
            left -= Math.min(sizes[cell], share);
        }
        return row;
    }

    private static TextNode truncate(JsonNode cell, int maxBytes) {
        if (maxBytes < MIN_CELL_BYTES) {
            throw new Failure(TOO_LARGE, "Even one row has too many columns to show in 32 KB. Select fewer.");
        }
        String text = cell.isTextual() ? cell.textValue() : cell.toString();
        int kept = Math.min(text.length(), maxBytes - TRUNCATION_MARK.length() - 2);
        while (true) {
            int end = kept > 0 && Character.isHighSurrogate(text.charAt(kept - 1)) ? kept - 1 : kept;
            TextNode shortened = TextNode.valueOf(text.substring(0, end) + TRUNCATION_MARK);
            int size = size(shortened);
            if (size <= maxBytes) {
                return shortened;
            }
            // Escapes and UTF-8 make some characters longer than a byte.
            kept = (int) ((long) kept * maxBytes / size);
        }
    }

    private static int size(JsonNode node) {
        return Json.bytes(node).length;
    }

    /** The result object. */
    ObjectNode render(QueryResult answer) {
        List<String> notes = new ArrayList<>();
        long total = answer.summary().totalRows();
        if (rows.size() < total) {
            String limit = rows.size() < maxRows
                    ? "rows are limited to 32 KB"
                    : "max_rows is " + maxRows + ", and " + MAX_ROWS + " at most";
            notes.add(
                    "Only the first " + rows.size() + " of " + total + " rows are shown (" + limit
                            + "). Aggregate, filter, select fewer columns, or page with ORDER BY, LIMIT and OFFSET, using execute_raw_sql_query on this fetch_id.");
        }
        if (hasTruncatedCell) {
            notes.add("Cells that end in " + TRUNCATION_MARK
                    + " were cut to fit 32 KB. Select part of one with substr or a list slice.");
        }
        ObjectNode result = Json.object();
        result.set("columns", answer.columnsJson());
        result.set("rows", rows);
        return result.setAll(answer.summaryJson(rows.size(), !notes.isEmpty(), notes));
    }
}
