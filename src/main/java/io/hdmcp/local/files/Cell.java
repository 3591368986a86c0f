package io.hdmcp.local.files;

import io.hdmcp.schema.FieldType;
import io.hdmcp.schema.Names;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How to get one column's value from a row of a {@link Piece}.
 *
 * @param text SQL for the value as text
 * @param kinds what it may turn out to be, in the order of {@link Kind}
 * @param typed SQL for the value as the first of those kinds, where the file has it so
 * @param isString whether the file says that it is text, so that numbers in it are no surprise
 */
record Cell(
        String name,
        String text,
        List<Kind> kinds,
        @Nullable String typed,
        boolean isString) {
    /** With its position, the name of a column that has none. */
    static final String UNNAMED = "column";

    private static final Pattern QUANTITY = Pattern.compile(
            "(?i).*(bytes|octets|packets|pkts).*|(.*_)?([io]byt|[io]pkt|count|size|length|duration|rate|score)");

    Cell(String name, String text, List<Kind> kinds) {
        this(name, text, kinds, null, kinds.equals(List.of(Kind.TEXT)));
    }

    /** Of what the file has as strings. A string stays one, as "1.10" is not "1.1", but exporters do quote their counters. */
    static Cell ofStrings(String name, String text, ReadOptions options) {
        return namesQuantity(name)
                ? new Cell(name, text, Kind.forText(options, false))
                : new Cell(name, text, Kind.forStrings(options), null, true);
    }

    static boolean namesQuantity(String name) {
        return QUANTITY.matcher(name).matches();
    }

    Cell asText() {
        return new Cell(name, text, List.of(Kind.TEXT));
    }

    /** It must hold times, however they are written. */
    Cell asTime(ReadOptions options) {
        if (isTime()) {
            return this;
        }
        List<Kind> times =
                kinds.get(0).type == FieldType.TIMESTAMP ? kinds.subList(0, kinds.size() - 1) : Kind.times(options);
        return new Cell(name, text, times, kinds.get(0).type == FieldType.TIMESTAMP ? typed : null, false);
    }

    boolean isTime() {
        return !kinds.contains(Kind.TEXT);
    }

    /** {@code written} is as the user or the file writes it. */
    boolean isNamed(String written) {
        return Names.key(name).equals(Names.key(Names.identifier(written)));
    }
}
