package io.hdmcp.connector.files.column;

import io.hdmcp.model.FieldType;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a column turns out to hold: the first of these that fits all its values. DuckDB's casts cannot tell, as they
 * round 1.5 to an integer, read 007 as 7, and drop a time's offset.
 */
public enum InferredType {
    EMPTY(null),
    /** Nothing but markers for NULL so far. */
    NULL_MARKERS(null),
    BOOLEAN(FieldType.BOOLEAN),
    ZEEK_BOOLEAN(FieldType.BOOLEAN),
    INTEGER(FieldType.INT64),
    /** The POINT and COMMA kinds have that decimal mark, and may have thousands separators. */
    POINT_INTEGER(FieldType.INT64),
    COMMA_INTEGER(FieldType.INT64),
    WIDE_INTEGER(FieldType.INT128),
    /** Never served: where semicolons separate, 1.234 and 1,234 are each two different numbers. */
    AMBIGUOUS_NUMBER(FieldType.DOUBLE),
    DECIMAL(FieldType.DOUBLE),
    POINT_DECIMAL(FieldType.DOUBLE),
    COMMA_DECIMAL(FieldType.DOUBLE),
    /** Since 1970, however few. */
    UNIX_SECONDS(FieldType.TIMESTAMP),
    /** Where day and month cannot be mistaken. */
    TIME(FieldType.TIMESTAMP),
    /** Never served: 01/02/2026 is either of two days. */
    AMBIGUOUS_DATE(FieldType.TIMESTAMP),
    DAY_FIRST(FieldType.TIMESTAMP),
    MONTH_FIRST(FieldType.TIMESTAMP),
    ADDRESS(FieldType.IPV6),
    TEXT(FieldType.STRING);

    public static final List<InferredType> INTEGERS = List.of(INTEGER, WIDE_INTEGER, DECIMAL, TEXT);
    public static final List<InferredType> DECIMALS = List.of(DECIMAL, TEXT);

    /** The widest type of its values, or null if it has none. */
    public final @Nullable FieldType fieldType;

    InferredType(@Nullable FieldType fieldType) {
        this.fieldType = fieldType;
    }

    /** False if none of its values can be read as {@code wider}, so that a column with both is text. */
    public boolean mayBeReadAs(InferredType wider) {
        Set<FieldType> numbers = Set.of(FieldType.INT64, FieldType.INT128, FieldType.DOUBLE);
        return fieldType == null
                || wider.fieldType == null
                || wider == TEXT
                || fieldType == wider.fieldType
                || (numbers.contains(fieldType) && numbers.contains(wider.fieldType));
    }

    /** Where nothing is declared. Whoever separates with semicolons often writes decimal commas. */
    public static List<InferredType> candidatesForText(ReadOptions options, boolean hasSemicolons) {
        Character mark = options.decimalMark();
        List<InferredType> numbers = mark == null
                ? hasSemicolons ? List.of(INTEGER, AMBIGUOUS_NUMBER, DECIMAL, COMMA_DECIMAL) : List.of(INTEGER, DECIMAL)
                : mark == '.' ? List.of(POINT_INTEGER, POINT_DECIMAL) : List.of(COMMA_INTEGER, COMMA_DECIMAL);
        return Stream.of(List.of(BOOLEAN, WIDE_INTEGER), numbers, candidatesForStrings(options))
                .flatMap(List::stream)
                .sorted()
                .toList();
    }

    /** Where the file has types for numbers, but none for addresses. */
    static List<InferredType> candidatesForStrings(ReadOptions options) {
        return Stream.of(List.of(EMPTY, NULL_MARKERS), timeCandidates(options), List.of(ADDRESS, TEXT))
                .flatMap(List::stream)
                .toList();
    }

    static List<InferredType> timeCandidates(ReadOptions options) {
        return options.dateOrder() == null
                ? List.of(TIME, AMBIGUOUS_DATE, DAY_FIRST, MONTH_FIRST)
                : List.of(options.dateOrder() == ReadOptions.DateOrder.DMY ? DAY_FIRST : MONTH_FIRST);
    }
}
