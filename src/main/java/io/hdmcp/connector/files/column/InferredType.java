package io.hdmcp.connector.files.column;

import io.hdmcp.model.FieldType;
import org.jspecify.annotations.Nullable;

/**
 * How a column's values are parsed. Within a {@link Family}, it is the first of these that fits them. DuckDB's casts cannot
 * tell, as they round 1.5 to an integer, read 007 as 7, and drop a time's offset.
 */
public enum InferredType {
    EMPTY(Family.NONE, null),
    /** Nothing but markers for NULL so far. */
    NULL_MARKERS(Family.NONE, null),
    BOOLEAN(Family.BOOLEAN, FieldType.BOOLEAN),
    /** Also T and F, where the file says that they are booleans. */
    LETTER_BOOLEAN(Family.BOOLEAN, FieldType.BOOLEAN),
    INTEGER(Family.NUMBER, FieldType.INT64),
    /** The POINT and COMMA types have that decimal mark, and may have thousands separators. */
    POINT_INTEGER(Family.NUMBER, FieldType.INT64),
    COMMA_INTEGER(Family.NUMBER, FieldType.INT64),
    WIDE_INTEGER(Family.NUMBER, FieldType.INT128),
    /** Never served: where semicolons separate, 1.234 and 1,234 are each two different numbers. */
    AMBIGUOUS_NUMBER(Family.NUMBER, FieldType.DOUBLE),
    DECIMAL(Family.NUMBER, FieldType.DOUBLE),
    POINT_DECIMAL(Family.NUMBER, FieldType.DOUBLE),
    COMMA_DECIMAL(Family.NUMBER, FieldType.DOUBLE),
    /** Since 1970, however few. */
    UNIX_SECONDS(Family.TIME, FieldType.TIMESTAMP),
    /** Where day and month cannot be mistaken. */
    TIME(Family.TIME, FieldType.TIMESTAMP),
    /** Never served: 01/02/2026 is either of two days. */
    AMBIGUOUS_DATE(Family.TIME, FieldType.TIMESTAMP),
    DAY_FIRST(Family.TIME, FieldType.TIMESTAMP),
    MONTH_FIRST(Family.TIME, FieldType.TIMESTAMP),
    ADDRESS(Family.ADDRESS, FieldType.IPV6),
    TEXT(Family.TEXT, FieldType.STRING);

    /** A single value can widen a type within its family, as 0.5 does among integers. Only a count of values changes the family. */
    public enum Family {
        NONE,
        BOOLEAN,
        NUMBER,
        TIME,
        ADDRESS,
        TEXT
    }

    public final Family family;
    /** The widest type of its values, or null if it has none. */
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
