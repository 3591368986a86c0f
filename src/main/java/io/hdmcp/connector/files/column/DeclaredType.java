package io.hdmcp.connector.files.column;

import io.hdmcp.config.ReadOptions;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a file, its format or the user says about a column's type. */
public enum DeclaredType {
    UNKNOWN,
    /** Whoever separates with semicolons often writes decimal commas. */
    UNKNOWN_WITH_SEMICOLONS,
    /** JSON's numbers and booleans, and any strings among them. The user's decimal mark does not apply. */
    JSON_VALUE,
    /** A string may be a time or an address. It is no number, because "1.10" is not "1.1". */
    STRING,
    /** A string in a format that is known to keep its times and addresses in other columns. */
    PLAIN_STRING,
    /** Values of several kinds are normal here, so a single one that does not fit makes the column text. */
    MIXED,

    TEXT,
    BOOLEAN,
    INTEGER,
    DECIMAL,
    ADDRESS,
    /** Any usual spelling of a time, or Unix time in any unit. */
    TIME,
    UNIX_SECONDS,
    /** The day comes before the month, and the clock may have 12 hours with no AM or PM. */
    DAY_FIRST_12_HOUR_TIME;

    /** Whether the column has this type however many of its values do not fit. */
    public boolean isTrusted() {
        return compareTo(TEXT) >= 0;
    }

    public boolean isTime() {
        return compareTo(TIME) >= 0;
    }

    /** Whether the file itself says that the values are text, so that numbers among them are no surprise. */
    public boolean isString() {
        return this == STRING || this == PLAIN_STRING || this == MIXED || this == TEXT;
    }

    /** The types to try, in order. Text is what remains if none fits. */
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
