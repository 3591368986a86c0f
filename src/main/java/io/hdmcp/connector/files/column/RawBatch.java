package io.hdmcp.connector.files.column;

import io.hdmcp.model.SqlNames;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A batch of rows from one file, before their values are parsed.
 *
 * @param lineOfRow returns a row's line number in the file
 * @param textOfRow returns a row's original text
 * @param locationOfLine returns the file and line number, as the start of a message
 * @param timeColumn the time column according to the file's format: a name, "none", or null if the format does not say
 */
public record RawBatch(
        List<RawColumn> columns,
        int rows,
        IntToLongFunction lineOfRow,
        IntFunction<String> textOfRow,
        LongFunction<String> locationOfLine,
        @Nullable String timeColumn) {
    public String locationOf(int row) {
        return locationOfLine.apply(lineOfRow.applyAsLong(row));
    }

    public RawBatch withColumns(List<RawColumn> others) {
        return new RawBatch(others, rows, lineOfRow, textOfRow, locationOfLine, timeColumn);
    }

    public RawBatch without(BitSet dropped) {
        if (dropped.isEmpty()) {
            return this;
        }
        int[] kept = IntStream.range(0, rows).filter(row -> !dropped.get(row)).toArray();
        return new RawBatch(
                columns.stream()
                        .map(column -> new RawColumn(
                                column.name(),
                                column.declared(),
                                column.isList(),
                                column.texts().select(kept)))
                        .toList(),
                kept.length,
                row -> lineOfRow.applyAsLong(kept.length == 0 ? 0 : kept[row]),
                row -> textOfRow.apply(kept[row]),
                locationOfLine,
                timeColumn);
    }

    /** Finds a column by its name as the user or the file writes it, ignoring case. */
    public Optional<RawColumn> column(String written) {
        String name = SqlNames.foldCase(SqlNames.identifier(written));
        return columns.stream()
                .filter(column -> SqlNames.foldCase(column.name()).equals(name))
                .findFirst();
    }
}
