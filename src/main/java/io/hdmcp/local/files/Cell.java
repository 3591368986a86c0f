package io.hdmcp.local.files;

import io.hdmcp.schema.FieldType;
import io.hdmcp.schema.Names;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How to get one column's value from a row of a {@link Piece}.
 *
 * @param textSql SQL for the value as text
 * @param candidateTypes what it may turn out to be, in the order of {@link Kind}
 * @param typedSql SQL for the value as the first of those kinds, where the file has it so
 * @param isString whether the file says that it is text, so that numbers in it are no surprise
 */
record Cell(
        String name,
        String textSql,
        List<Kind> candidateTypes,
        @Nullable String typedSql,
        boolean isString) {
    /** With its position, the name of a column that has none. */
    static final String UNNAMED_PREFIX = "column";

    private static final Pattern QUANTITY_NAME = Pattern.compile(
            "(?i).*(bytes|octets|packets|pkts).*|(.*_)?([io]byt|[io]pkt|count|size|length|duration|rate|score)");

    Cell(String name, String textSql, List<Kind> candidateTypes) {
        this(name, textSql, candidateTypes, null, candidateTypes.equals(List.of(Kind.TEXT)));
    }

    /** Of what the file has as strings. A string stays one, as "1.10" is not "1.1", but exporters do quote their counters. */
    static Cell ofStrings(String name, String textSql, ReadOptions options) {
        return isQuantityName(name)
                ? new Cell(name, textSql, Kind.candidatesForText(options, false))
                : new Cell(name, textSql, Kind.candidatesForStrings(options), null, true);
    }

    static boolean isQuantityName(String name) {
        return QUANTITY_NAME.matcher(name).matches();
    }

    Cell asText() {
        return new Cell(name, textSql, List.of(Kind.TEXT));
    }

    /** It must hold times, however they are written. */
    Cell asTime(ReadOptions options) {
        if (isTime()) {
            return this;
        }
        List<Kind> times = candidateTypes.get(0).fieldType == FieldType.TIMESTAMP
                ? candidateTypes.subList(0, candidateTypes.size() - 1)
                : Kind.timeCandidates(options);
        return new Cell(
                name, textSql, times, candidateTypes.get(0).fieldType == FieldType.TIMESTAMP ? typedSql : null, false);
    }

    boolean isTime() {
        return !candidateTypes.contains(Kind.TEXT);
    }

    /** {@code written} is as the user or the file writes it. */
    boolean isNamed(String written) {
        return Names.foldCase(name).equals(Names.foldCase(Names.identifier(written)));
    }
}
