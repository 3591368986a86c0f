package io.hdmcp.connector.files;

import static io.hdmcp.engine.address.NativeType.ADDRESS;
import static java.util.Objects.requireNonNullElse;

import io.hdmcp.connector.files.column.ColumnNames;
import io.hdmcp.connector.files.column.Evidence;
import io.hdmcp.connector.files.column.InferredType;
import io.hdmcp.connector.files.column.ListElements;
import io.hdmcp.connector.files.column.RawBatch;
import io.hdmcp.connector.files.column.RawColumn;
import io.hdmcp.connector.files.column.TextColumn;
import io.hdmcp.connector.files.column.TimeAmbiguities;
import io.hdmcp.connector.files.column.TypedColumn;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.RecordLayoutBuilder;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.address.Address;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Statistics of one column over a set of rows.
 *
 * @param type the widest type that the values, or a list's elements, could need
 * @param nonNullCount how many rows are not NULL
 * @param min the smallest integer or time
 * @param max the largest integer or time, the bits of the largest double, the length in bytes of the longest text, or 1
 *     if any address is IPv6
 * @param numericLookingCount how many text values look like a number or a date
 * @param hasNonNumericText whether any text value is neither plain digits, which may be an identifier, nor a marker for
 *     NULL
 * @param distinctValues the distinct text values, or null if there are too many or they are too long
 */
record ColumnStatistics(
        String name,
        FieldType type,
        boolean isList,
        long nonNullCount,
        long min,
        long max,
        long textBytes,
        long numericLookingCount,
        boolean hasNonNumericText,
        @Nullable Set<String> distinctValues,
        TimeAmbiguities clock) {
    private static final int SHORT_TEXT_BYTES = 32;
    private static final int LONGEST_FIXED_BYTES = 256;

    private static final Pattern NUMERIC = Pattern.compile(
            "(?!\\d+(\\.\\d+){3}$)[-+(−]?[$€£]?(\\d+|\\d{1,3}([,.'\\pZ]\\d{3}){1,12})([.,]\\d+)?([eE][-+]?\\d+)?[-)]?"
                    + "|((19|20)\\d\\d[-/.]\\d\\d[-/.]\\d\\d|\\d\\d?[-/.]\\d\\d?[-/.](19|20)\\d\\d)([T +].*)?");

    static ColumnStatistics of(RawColumn source, TypedColumn column, RawBatch batch) {
        long nonNullCount = 0;
        long min = Long.MAX_VALUE;
        long max = 0;
        long textBytes = 0;
        for (int row = 0; row < column.isPresent.length; row++) {
            if (column.isPresent[row]) {
                long size = switch (column.inferredType) {
                    case TEXT -> column.texts().length(row);
                    case ADDRESS -> new Address(column.high[row], column.low[row]).isIpv4() ? 0 : 1;
                    default -> column.low[row];
                };
                nonNullCount++;
                min = Math.min(min, size);
                max = Math.max(max, size);
                textBytes += column.inferredType == InferredType.TEXT ? size : 0;
            }
        }
        boolean isText = column.inferredType == InferredType.TEXT && column.list == null;
        boolean couldMislead =
                nonNullCount > 0 && isText && !source.declared().isString() && !ColumnNames.isLabel(source.name());
        ListElements list = column.list;
        // If the column's name suggests a quantity, values such as "1.2 M" and "0900" count as numbers too.
        boolean isQuantity = ColumnNames.isQuantity(source.name());
        return new ColumnStatistics(
                source.name(),
                requireNonNullElse(column.inferredType.fieldType, FieldType.STRING),
                list != null,
                list == null
                        ? nonNullCount
                        : IntStream.range(0, batch.rows())
                                .filter(row -> list.lists.length(row) > 0)
                                .count(),
                min,
                max,
                textBytes,
                couldMislead
                        ? IntStream.range(0, column.isPresent.length)
                                .filter(row -> isNumeric(column.texts(), row)
                                        || (isQuantity && startsWithDigit(column.texts(), row)))
                                .count()
                        : 0,
                couldMislead
                        && IntStream.range(0, column.isPresent.length)
                                .anyMatch(row -> isQuantity || isNonNumericText(column.texts(), row)),
                isText ? DistinctValues.of(column.texts()) : Set.of(),
                column.clock.found(index -> new Evidence(
                        column.inferredType,
                        batch.locationOf(column.rowOf(index)),
                        column.texts().text(index))));
    }

    private static boolean isNumeric(TextColumn texts, int row) {
        return texts.length(row) > 0
                && texts.bytes[texts.starts[row]] < 'A'
                && NUMERIC.matcher(texts.text(row)).matches();
    }

    private static boolean startsWithDigit(TextColumn texts, int row) {
        return texts.length(row) > 0 && Character.isDigit(texts.text(row).codePointAt(0));
    }

    private static boolean isNonNumericText(TextColumn texts, int row) {
        return !texts.text(row).chars().allMatch(Character::isDigit) && !texts.isNullMarker(row);
    }

    ColumnStatistics merge(ColumnStatistics other) {
        return new ColumnStatistics(
                name,
                type == FieldType.STRING && nonNullCount == 0 ? other.type : type,
                isList || other.isList,
                nonNullCount + other.nonNullCount,
                Math.min(min, other.min),
                Math.max(max, other.max),
                textBytes + other.textBytes,
                numericLookingCount + other.numericLookingCount,
                hasNonNumericText || other.hasNonNumericText,
                DistinctValues.union(distinctValues, other.distinctValues),
                clock.merge(other.clock));
    }

    /**
     * Whether this text column holds mostly numbers or dates. Such a column gives wrong answers, because max() and
     * ORDER BY would put 9 after 1000.
     */
    boolean isMostlyNumericText() {
        return 2 * numericLookingCount > nonNullCount && hasNonNumericText;
    }

    /**
     * Builds a dataset in which each column has the narrowest type that holds its values. {@code rows} is the total
     * number of rows. {@code time} and the argument of {@code descriptionOf} are case-folded column names.
     */
    static Dataset layOut(
            String name,
            String description,
            List<ColumnStatistics> columns,
            long rows,
            @Nullable String time,
            UnaryOperator<String> descriptionOf) {
        RecordLayoutBuilder layout = new RecordLayoutBuilder((int)
                columns.stream().filter(column -> column.nonNullCount < rows).count());
        Map<String, FieldType> elementTypes = new HashMap<>();
        Field timeField = null;
        for (ColumnStatistics column : columns) {
            FieldType type = column.isList ? FieldType.TEXT : column.narrowestType(rows);
            Field field = layout.add(
                    column.name,
                    type,
                    type == FieldType.STRING ? (int) Math.max(1, column.max) : type.bytes(),
                    column.nonNullCount < rows,
                    null,
                    descriptionOf.apply(SqlNames.foldCase(column.name)));
            if (column.isList) {
                elementTypes.put(column.name, column.type);
            }
            timeField = SqlNames.foldCase(column.name).equals(time) ? field : timeField;
        }
        return layout.dataset(name, description, timeField, timeField == null ? 0 : FileSnapshot.RANGE_STEP_SECONDS)
                .with(
                        description,
                        field -> Optional.ofNullable(elementTypes.get(field.name()))
                                .map(field::asListOf)
                                .orElse(field));
    }

    private FieldType narrowestType(long rows) {
        return switch (type) {
            case IPV6 -> max == 0 ? FieldType.IPV4 : type;
            case INT64 ->
                Stream.of(FieldType.UINT8, FieldType.UINT16, FieldType.UINT32)
                        .filter(narrow -> min >= 0 && max >> (narrow.bytes() * Byte.SIZE) == 0)
                        .findFirst()
                        .orElse(type);
            // TEXT has a variable length, so that a few long values do not set the width of every HD record.
            case STRING ->
                max > Math.min(LONGEST_FIXED_BYTES, SHORT_TEXT_BYTES + 2 * textBytes / Math.max(1, rows))
                        ? FieldType.TEXT
                        : type;
            default -> type;
        };
    }
}
