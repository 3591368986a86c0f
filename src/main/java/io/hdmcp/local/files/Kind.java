package io.hdmcp.local.files;

import io.hdmcp.schema.FieldType;
import java.util.List;

/** What a column of text turns out to hold. In the SQL, {@code $} is one trimmed value that is not NULL. */
enum Kind {
    BOOLEAN(FieldType.BOOLEAN, "lower($) IN ('true', 'false')", "$::BOOLEAN"),
    ZEEK_BOOLEAN(FieldType.BOOLEAN, "$ IN ('T', 'F')", "$ = 'T'"),
    /** Not with a leading zero: 007 is a code, and would not come back as written. */
    INTEGER(FieldType.INT64, matches("[-+]?(0|[1-9]\\d*)") + " AND try_cast($ AS BIGINT) IS NOT NULL", "$::BIGINT"),
    WIDE_INTEGER(
            FieldType.INT128, matches("[-+]?(0|[1-9]\\d*)") + " AND try_cast($ AS HUGEINT) IS NOT NULL", "$::HUGEINT"),
    /** Not with an integer that a double would round. */
    DECIMAL(
            FieldType.DOUBLE,
            matches("(?i)[-+]?(((0|[1-9]\\d*)(\\.\\d*)?|\\.\\d+)(e[-+]?\\d+)?|inf|infinity)") + " AND NOT "
                    + matches("[-+]?\\d{16,}") + " AND try_cast($ AS DOUBLE) IS NOT NULL",
            "$::DOUBLE"),
    /** Year first only: 01/02/2026 could be either of two days. */
    TIME(
            FieldType.TIMESTAMP,
            matches(
                            "\\d{4}[-/]\\d\\d?[-/]\\d\\d?([T ]\\d\\d?:\\d\\d(:\\d\\d(\\.\\d+)?)?(Z|[-+]\\d\\d(:?\\d\\d)?| UTC)?)?")
                    + " AND try_cast($ AS TIMESTAMPTZ) IS NOT NULL",
            "epoch_us($::TIMESTAMPTZ)"),
    /** The SQL only rules out what cannot be one; {@link Address#parse} decides. */
    ADDRESS(FieldType.IPV6, matches("[0-9a-fA-F:.]+"), "$"),
    TEXT(FieldType.STRING, "true", "$"),
    /** With thousands separators or a decimal comma. Never served: 1,234 is two different numbers. */
    FORMATTED_NUMBER(FieldType.STRING, matches("[-+]?([1-9]\\d{0,2}([,.\\pZ]\\d{3})+|0|[1-9]\\d*)([.,]\\d+)?"), "$"),

    // Each unit's range of sizes is 1973 to 5138, so that a number can be in one only.
    UNIX_SECONDS(FieldType.TIMESTAMP, matches("\\d{1,11}(\\.\\d+)?"), micros(0)),
    UNIX_MILLISECONDS(FieldType.TIMESTAMP, matches("\\d{12,14}(\\.\\d+)?"), micros(3)),
    UNIX_MICROSECONDS(FieldType.TIMESTAMP, matches("\\d{15,17}(\\.\\d+)?"), micros(6)),
    UNIX_NANOSECONDS(FieldType.TIMESTAMP, matches("\\d{18,20}"), micros(9));

    /** In the order in which they are tried on any column. */
    static final List<Kind> GUESSES = List.of(BOOLEAN, INTEGER, WIDE_INTEGER, DECIMAL, TIME, ADDRESS);

    static final List<Kind> UNIX_TIMES = List.of(UNIX_SECONDS, UNIX_MILLISECONDS, UNIX_MICROSECONDS, UNIX_NANOSECONDS);

    final FieldType type;
    private final String test;
    private final String conversion;

    Kind(FieldType type, String test, String conversion) {
        this.type = type;
        this.test = test;
        this.conversion = conversion;
    }

    private static String matches(String pattern) {
        return "regexp_full_match($, '" + pattern + "')";
    }

    /** By digits and not through a double, which would round. {@code decimals} is the unit's place after a second. */
    private static String micros(int decimals) {
        return "((split_part($, '.', 1) || rpad(split_part($, '.', 2), 6, '0'))::HUGEINT // 1%s)::BIGINT"
                .formatted("0".repeat(decimals));
    }

    String fits(String column) {
        return test.replace("$", "trim(" + column + ")");
    }

    String converted(String column) {
        return this == TEXT ? column : conversion.replace("$", "trim(" + column + ")");
    }
}
