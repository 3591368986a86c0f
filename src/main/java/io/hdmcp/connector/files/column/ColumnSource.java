package io.hdmcp.connector.files.column;

import io.hdmcp.model.FieldType;
import io.hdmcp.model.SqlNames;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How to get one column's value from a row of a {@link FileChunk}.
 *
 * @param textSql SQL for the value as text
 * @param candidateTypes what it may turn out to be, in the order of {@link InferredType}
 * @param typedSql SQL for the value as the first of those kinds, where the file has it so
 * @param isString whether the file says that it is text, so that numbers in it are no surprise
 */
public record ColumnSource(
        String name,
        String textSql,
        List<InferredType> candidateTypes,
        @Nullable String typedSql,
        boolean isString) {
    /** With its position, the name of a column that has none. */
    public static final String UNNAMED_PREFIX = "column";

    private static final Pattern QUANTITY_NAME = Pattern.compile(
            "(?i).*(bytes|octets|packets|pkts).*|(.*_)?([io]byt|[io]pkt|count|size|length|duration|rate|score)");

    public ColumnSource(String name, String textSql, List<InferredType> candidateTypes) {
        this(name, textSql, candidateTypes, null, candidateTypes.equals(List.of(InferredType.TEXT)));
    }

    /** Of what the file has as strings. A string stays one, as "1.10" is not "1.1", but exporters do quote their counters. */
    public static ColumnSource ofStrings(String name, String textSql, ReadOptions options) {
        return isQuantityName(name)
                ? new ColumnSource(name, textSql, InferredType.candidatesForText(options, false))
                : new ColumnSource(name, textSql, InferredType.candidatesForStrings(options), null, true);
    }

    public static boolean isQuantityName(String name) {
        return QUANTITY_NAME.matcher(name).matches();
    }

    public ColumnSource asText() {
        return new ColumnSource(name, textSql, List.of(InferredType.TEXT));
    }

    /** It must hold times, however they are written. */
    public ColumnSource asTime(ReadOptions options) {
        if (isTime()) {
            return this;
        }
        List<InferredType> times = candidateTypes.get(0).fieldType == FieldType.TIMESTAMP
                ? candidateTypes.subList(0, candidateTypes.size() - 1)
                : InferredType.timeCandidates(options);
        return new ColumnSource(
                name, textSql, times, candidateTypes.get(0).fieldType == FieldType.TIMESTAMP ? typedSql : null, false);
    }

    public boolean isTime() {
        return !candidateTypes.contains(InferredType.TEXT);
    }

    /** {@code written} is as the user or the file writes it. */
    boolean isNamed(String written) {
        return SqlNames.foldCase(name).equals(SqlNames.foldCase(SqlNames.identifier(written)));
    }
}
