package io.hdmcp.model;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One column of a dataset, and its position in a record.
 *
 * @param nullBit the bit of the record that marks this field NULL, or {@link #NEVER_NULL}
 * @param offsetUnit for a time that is stored as an offset from the start of its batch, the unit of that offset
 * @param scale for a decimal, the number of digits after the point
 * @param elementType for a list, the type of its elements. HD records have no list type, so a list is stored as JSON
 *     text.
 */
public record Field(
        String name,
        FieldType type,
        int position,
        int bytes,
        int nullBit,
        @Nullable TimeUnit offsetUnit,
        int scale,
        @Nullable FieldType elementType,
        String description)
        implements Serializable {
    public static final int NEVER_NULL = -1;
    public static final int DECIMAL_DIGITS = 38;

    private static final Pattern SAMPLING_RATE = Pattern.compile("(?i)sampl(e|ing)_?(rate|interval)");

    public Field(
            String name,
            FieldType type,
            int position,
            int bytes,
            int nullBit,
            @Nullable TimeUnit offsetUnit,
            String description) {
        this(name, type, position, bytes, nullBit, offsetUnit, 0, null, description);
    }

    public Field asListOf(FieldType elements) {
        return new Field(name, type, position, bytes, nullBit, offsetUnit, scale, elements, description);
    }

    public Field withDescription(String other) {
        return new Field(name, type, position, bytes, nullBit, offsetUnit, scale, elementType, other);
    }

    /**
     * Returns a nullable copy. The copy's null bit may be arbitrary, so use it only for a dataset that is never laid
     * out as records.
     */
    public Field asNullable() {
        return new Field(
                name, type, position, bytes, Math.max(0, nullBit), offsetUnit, scale, elementType, description);
    }

    /** Returns a field that describes one element of this list. */
    public Field element() {
        FieldType elements = requireNonNull(elementType);
        return new Field(name, elements, 0, elements.bytes(), 0, null, "");
    }

    /** Returns the type's name as it appears in a query result. */
    public String typeName() {
        if (elementType != null) {
            return element().typeName() + "[]";
        }
        return type == FieldType.DECIMAL
                ? "DECIMAL(" + DECIMAL_DIGITS + "," + scale + ")"
                : sqlType().name();
    }

    public String engineType() {
        if (elementType != null) {
            return element().engineType() + "[]";
        }
        return sqlType() == SqlType.ADDRESS ? SqlType.ADDRESS_STORAGE_TYPE : typeName();
    }

    public boolean isNullable() {
        return nullBit != NEVER_NULL;
    }

    public SqlType sqlType() {
        if (elementType != null) {
            return SqlType.LIST;
        }
        if (offsetUnit == null) {
            return type.sqlType();
        }
        return offsetUnit == TimeUnit.NANOSECONDS ? SqlType.TIMESTAMP_NS : SqlType.TIMESTAMP;
    }

    /**
     * Returns the number of units in a second. This is 1 for anything but a timestamp, because integer times are
     * seconds.
     */
    public long ticksPerSecond() {
        return switch (sqlType()) {
            case TIMESTAMP -> 1_000_000;
            case TIMESTAMP_NS -> 1_000_000_000;
            default -> 1;
        };
    }

    /** Returns whether the field's name marks it as a sampling rate. */
    public boolean isSamplingRate() {
        return SAMPLING_RATE.matcher(name).matches();
    }

    public boolean isTimestamp() {
        return sqlType() == SqlType.TIMESTAMP || sqlType() == SqlType.TIMESTAMP_NS;
    }
}
