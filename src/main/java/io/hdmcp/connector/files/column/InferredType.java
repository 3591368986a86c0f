package io.hdmcp.connector.files.column;

import io.hdmcp.model.FieldType;
import org.jspecify.annotations.Nullable;

/**
 * The ways to parse a column's values. Within a {@link Family}, a column gets the first type that fits its values, so
 * the order matters. DuckDB's casts cannot test the fit, because they round 1.5 to an integer, read 007 as 7, and drop
 * a time's offset.
 */
public enum InferredType {
    EMPTY(Family.NONE, null),
    /** The column has held only NULL markers, such as "n/a", so far. */
    NULL_MARKERS(Family.NONE, null),
    BOOLEAN(Family.BOOLEAN, FieldType.BOOLEAN),
    /** Also accepts T and F. Used only if the column is declared as boolean. */
    LETTER_BOOLEAN(Family.BOOLEAN, FieldType.BOOLEAN),
    INTEGER(Family.NUMBER, FieldType.INT64),
    /** The POINT and COMMA types use the decimal mark in their name, and allow thousands separators. */
    POINT_INTEGER(Family.NUMBER, FieldType.INT64),
    COMMA_INTEGER(Family.NUMBER, FieldType.INT64),
    WIDE_INTEGER(Family.NUMBER, FieldType.INT128),
    /**
     * Numbers such as 1.234 or 1,234 in a semicolon-separated file, where the mark could be a decimal mark or a
     * thousands separator. A column that ends up with this type is refused.
     */
    AMBIGUOUS_NUMBER(Family.NUMBER, FieldType.DOUBLE),
    DECIMAL(Family.NUMBER, FieldType.DOUBLE),
    POINT_DECIMAL(Family.NUMBER, FieldType.DOUBLE),
    COMMA_DECIMAL(Family.NUMBER, FieldType.DOUBLE),
    /** Seconds since 1970, however small the number is. */
    UNIX_SECONDS(Family.TIME, FieldType.TIMESTAMP),
    /** Times whose day and month cannot be confused. */
    TIME(Family.TIME, FieldType.TIMESTAMP),
    /**
     * Dates such as 01/02/2026, whose day and month could be swapped. A column that ends up with this type is refused.
     */
    AMBIGUOUS_DATE(Family.TIME, FieldType.TIMESTAMP),
    DAY_FIRST(Family.TIME, FieldType.TIMESTAMP),
    MONTH_FIRST(Family.TIME, FieldType.TIMESTAMP),
    ADDRESS(Family.ADDRESS, FieldType.IPV6),
    TEXT(Family.TEXT, FieldType.STRING);

    /**
     * A group of related types. One value can widen a column's type within its family, as 0.5 does among integers, but
     * the family is decided by counting values.
     */
    public enum Family {
        NONE,
        BOOLEAN,
        NUMBER,
        TIME,
        ADDRESS,
        TEXT
    }

    public final Family family;
    /** The widest field type that the values may need, or null if the column has no values. */
    public final @Nullable FieldType fieldType;

    InferredType(Family family, @Nullable FieldType fieldType) {
        this.family = family;
        this.fieldType = fieldType;
    }

    public String inWords() {
        return switch (family) {
            case BOOLEAN -> "true or false";
            case NUMBER -> fieldType == FieldType.DOUBLE ? "a number" : "a whole number";
            case TIME -> "a time";
            case ADDRESS -> "an IP address";
            case NONE, TEXT -> "text";
        };
    }

    public boolean isAmbiguous() {
        return this == AMBIGUOUS_NUMBER || this == AMBIGUOUS_DATE;
    }
}
