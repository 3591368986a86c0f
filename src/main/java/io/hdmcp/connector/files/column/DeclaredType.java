package io.hdmcp.connector.files.column;

import io.hdmcp.config.ReadOptions;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a file, its format or the user declares about a column's type. The constants before {@link #TEXT} only guide
 * type inference. The others fix the type, and a value that does not fit it is a stray.
 */
public enum DeclaredType {
    /** Nothing is declared, so the type is inferred from the values. */
    UNKNOWN,
    /** Like {@link #UNKNOWN}, in a semicolon-separated file. Such files often use decimal commas. */
    UNKNOWN_WITH_SEMICOLONS,
    /** JSON numbers and booleans, and any strings in the same column. The user's decimal mark does not apply. */
    JSON_VALUE,
    /** A string that may be inferred as a time or an address, but never as a number, because "1.10" is not "1.1". */
    STRING,
    /** A string that is never inferred as a time or an address, because its format keeps those in other columns. */
    PLAIN_STRING,
    /** A column that normally mixes kinds of value, so a single value that does not fit makes the whole column text. */
    MIXED,

    TEXT,
    BOOLEAN,
    INTEGER,
    DECIMAL,
    ADDRESS,
    /** A time in any common notation, or a Unix time in any unit. */
    TIME,
    /** A Unix time in seconds, however small the number is. */
    UNIX_SECONDS,
    /** A time whose day comes before its month, and which may use a 12-hour clock with no AM or PM. */
    DAY_FIRST_12_HOUR_TIME;

    /** Whether the column keeps this type regardless of how many of its values do not fit. */
    public boolean isTrusted() {
        return compareTo(TEXT) >= 0;
    }

    public boolean isTime() {
        return compareTo(TIME) >= 0;
    }

    /** Whether the column is declared to hold text, so that numbers mixed with other values are expected. */
    public boolean isString() {
        return this == STRING || this == PLAIN_STRING || this == MIXED || this == TEXT;
    }

    /** Returns the types to try, in order. A column that fits none of them is text. */
    List<InferredType> candidates(ReadOptions options) {
        Character mark = options.decimalMark();
        return switch (this) {
            case TEXT, PLAIN_STRING -> List.of();
            case BOOLEAN -> List.of(InferredType.LETTER_BOOLEAN);
            case INTEGER -> List.of(InferredType.INTEGER, InferredType.WIDE_INTEGER);
            case DECIMAL -> List.of(InferredType.DECIMAL);
            case ADDRESS -> List.of(InferredType.ADDRESS);
            case TIME -> times(options);
            case UNIX_SECONDS -> List.of(InferredType.UNIX_SECONDS);
            case DAY_FIRST_12_HOUR_TIME ->
                options.dateOrder() == null ? List.of(InferredType.DAY_FIRST) : times(options);
            case STRING ->
                Stream.concat(times(options).stream(), Stream.of(InferredType.ADDRESS))
                        .toList();
            case UNKNOWN, UNKNOWN_WITH_SEMICOLONS, JSON_VALUE, MIXED ->
                Stream.of(
                                List.of(InferredType.BOOLEAN, InferredType.WIDE_INTEGER, InferredType.ADDRESS),
                                numbers(this == JSON_VALUE ? null : mark),
                                times(options))
                        .flatMap(List::stream)
                        .sorted()
                        .toList();
        };
    }

    private List<InferredType> numbers(@Nullable Character mark) {
        if (mark != null) {
            return mark == '.'
                    ? List.of(InferredType.POINT_INTEGER, InferredType.POINT_DECIMAL)
                    : List.of(InferredType.COMMA_INTEGER, InferredType.COMMA_DECIMAL);
        }
        return this == UNKNOWN_WITH_SEMICOLONS
                ? List.of(
                        InferredType.INTEGER,
                        InferredType.AMBIGUOUS_NUMBER,
                        InferredType.DECIMAL,
                        InferredType.COMMA_DECIMAL)
                : List.of(InferredType.INTEGER, InferredType.DECIMAL);
    }

    private static List<InferredType> times(ReadOptions options) {
        return options.dateOrder() == null
                ? List.of(
                        InferredType.TIME,
                        InferredType.AMBIGUOUS_DATE,
                        InferredType.DAY_FIRST,
                        InferredType.MONTH_FIRST)
                : List.of(
                        options.dateOrder() == ReadOptions.DateOrder.DMY
                                ? InferredType.DAY_FIRST
                                : InferredType.MONTH_FIRST);
    }
}
