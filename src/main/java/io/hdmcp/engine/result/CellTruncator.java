package io.hdmcp.engine.result;

import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Shortens the cells of a row that is too large to show whole. */
public final class CellTruncator {
    public static final String MARK = "...[cut]";
    /** A smaller cell has no room for {@link #MARK}. */
    private static final int MIN_CELL_BYTES = 16;

    private CellTruncator() {}

    /** Keeps small cells whole, and divides the remaining bytes equally among the large cells. */
    static ArrayNode cutToFit(ArrayNode row, int maxBytes) {
        int[] sizes = row.valueStream().mapToInt(CellTruncator::size).toArray();
        List<Integer> smallestFirst = IntStream.range(0, sizes.length)
                .boxed()
                .sorted(Comparator.comparingInt(cell -> sizes[cell]))
                .toList();
        int left = maxBytes - "[[]]".length() - sizes.length;
        for (int i = 0; i < sizes.length; i++) {
            int cell = smallestFirst.get(i);
            int share = left / (sizes.length - i);
            if (sizes[cell] > share) {
                row.set(cell, cut(row.get(cell), share));
            }
            left -= Math.min(sizes[cell], share);
        }
        return row;
    }

    private static TextNode cut(JsonNode cell, int maxBytes) {
        if (maxBytes < MIN_CELL_BYTES) {
            throw new Failure(TOO_LARGE, "Even one row has too many columns to show. Select fewer.");
        }
        String text = cell.isTextual() ? cell.textValue() : cell.toString();
        int kept = Math.min(text.length(), maxBytes - MARK.length() - 2);
        while (true) {
            int end = kept > 0 && Character.isHighSurrogate(text.charAt(kept - 1)) ? kept - 1 : kept;
            TextNode shortened = TextNode.valueOf(text.substring(0, end) + MARK);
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
}
