package io.hdmcp.connector.files.column;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The elements of a list column, flattened into one column. A value that is not a list counts as a list of one element.
 */
public final class ListElements {
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .build();

    /** The column as it was read. */
    public final TextColumn lists;

    final TextColumn elements;
    /** The index of each row's first element, followed by the total number of elements. */
    final int[] offsets;

    private ListElements(TextColumn lists, TextColumn elements, int[] offsets) {
        this.lists = lists;
        this.elements = elements;
        this.offsets = offsets;
    }

    static ListElements of(TextColumn column) {
        List<String> elements = new ArrayList<>();
        int[] offsets = new int[column.rows() + 1];
        for (int row = 0; row < column.rows(); row++) {
            if (column.lists.get(row)) {
                addElements(column, row, elements);
            } else if (column.length(row) > 0) {
                elements.add(column.text(row));
            }
            offsets[row + 1] = elements.size();
        }
        return new ListElements(column, TextColumn.of(elements), offsets);
    }

    /** An object or a list within the list is kept as JSON text. */
    private static void addElements(TextColumn column, int row, List<String> elements) {
        int start = column.starts[row];
        try (JsonParser json = JSON.createParser(column.bytes, start, column.length(row))) {
            json.nextToken();
            for (JsonToken token = json.nextToken(); token != JsonToken.END_ARRAY; token = json.nextToken()) {
                if (token.isStructStart()) {
                    int from = (int) json.currentTokenLocation().getByteOffset();
                    int last = (int) json.skipChildren().currentTokenLocation().getByteOffset();
                    elements.add(new String(column.bytes, start + from, last + 1 - from, UTF_8));
                } else {
                    elements.add(token == JsonToken.VALUE_NULL ? "" : json.getText());
                }
            }
        } catch (IOException writtenByUs) {
            throw new UncheckedIOException(writtenByUs);
        }
    }

    int rowOf(int element) {
        // Empty lists repeat an offset, so the search is for the last row that begins at or before the element.
        int low = 0;
        for (int high = offsets.length - 1; high - low > 1; ) {
            int middle = (low + high) >>> 1;
            if (offsets[middle] <= element) {
                low = middle;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
