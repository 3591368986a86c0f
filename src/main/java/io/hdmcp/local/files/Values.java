package io.hdmcp.local.files;

import static io.hdmcp.engine.capi.Type.ADDRESS;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.util.Objects.requireNonNull;

import io.hdmcp.schema.Address;
import java.math.BigInteger;
import java.util.Arrays;
import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

/** One column of some rows, as values of one kind. */
final class Values {
    final Kind inferredType;
    final boolean[] isPresent;
    /** An integer, a double's bits, microseconds since 1970, or the low half of 128 bits. */
    final long[] low;

    final long[] high;
    /** The first row with a time that clocks showed twice, or -1. */
    int ambiguousTimeRow = -1;

    /** Null for what the file has as numbers. */
    private final @Nullable Texts texts;

    private Values(Kind inferredType, int rows, @Nullable Texts texts) {
        this.inferredType = inferredType;
        this.texts = texts;
        this.isPresent = new boolean[rows];
        this.low = new long[inferredType == Kind.TEXT || inferredType.fieldType == null ? 0 : rows];
        this.high = new long[inferredType == Kind.ADDRESS || inferredType == Kind.WIDE_INTEGER ? rows : 0];
    }

    /** They have yet to be {@link #parse}. */
    Values(Kind inferredType, Texts texts) {
        this(inferredType, texts.rows(), texts);
    }

    static Values empty(Kind inferredType) {
        return new Values(inferredType, 0, null);
    }

    /** {@code column} has 64 bits for each value. */
    static Values of(Kind inferredType, FieldVector column) {
        Values values = new Values(inferredType, column.getValueCount(), null);
        column.getDataBuffer()
                .nioBuffer(0, values.low.length * Long.BYTES)
                .order(LITTLE_ENDIAN)
                .asLongBuffer()
                .get(values.low);
        Arrays.fill(values.isPresent, true);
        for (int row = column.getNullCount() == 0 ? values.low.length : 0; row < values.low.length; row++) {
            values.isPresent[row] = !column.isNull(row);
        }
        return values;
    }

    boolean hasTexts() {
        return texts != null;
    }

    Texts texts() {
        return requireNonNull(texts);
    }

    /** Gives the first row from {@code first} on that does not fit, or the number of rows. In the time column, a number is a time too. */
    int parse(int first, TimeText times, boolean isTimeColumn) {
        Texts texts = texts();
        UsualForms.ValueReader fast = fastParser(times, isTimeColumn);
        times.sawAmbiguousTime = false;
        for (int row = first; row < isPresent.length; row++) {
            if (texts.length(row) > 0) {

                long value = fast.read(texts.bytes, texts.starts[row], texts.ends[row]);
                if (value != UsualForms.NOT_PARSED) {
                    low[row] = value;
                }
                isPresent[row] = value != UsualForms.NOT_PARSED
                        || inferredType == Kind.TEXT
                        || parseWithFullRules(row, texts.text(row), times, isTimeColumn);
                if (times.sawAmbiguousTime && ambiguousTimeRow < 0) {
                    ambiguousTimeRow = row;
                }
                if (!isPresent[row] && (inferredType == Kind.EMPTY || !texts.isNullMarker(row))) {
                    return row;
                }
            }
        }
        return isPresent.length;
    }

    private UsualForms.ValueReader fastParser(TimeText times, boolean isTimeColumn) {
        return switch (inferredType) {
            case INTEGER, POINT_INTEGER, COMMA_INTEGER, WIDE_INTEGER -> UsualForms::integer;
            case DECIMAL, POINT_DECIMAL -> UsualForms::decimal;
            case UNIX_SECONDS ->
                (text, from, to) -> to - from > 10 && text[from + 10] == '.'
                        ? UsualForms.unixMicros(text, from, to)
                        : UsualForms.NOT_PARSED;
            case TIME, DAY_FIRST, MONTH_FIRST ->
                (text, from, to) -> isTimeColumn && to - from > 4 && text[from + 4] != '-'
                        ? UsualForms.unixMicros(text, from, to)
                        : UsualForms.isoMicros(text, from, to, times);
            case ADDRESS -> UsualForms::ipv4;
            default -> (text, from, to) -> UsualForms.NOT_PARSED;
        };
    }

    private boolean parseWithFullRules(int row, String text, TimeText times, boolean isTimeColumn) {
        Object value = switch (inferredType) {
            case EMPTY, NULL_MARKERS, TEXT -> null;
            case BOOLEAN -> booleanValue(text.equalsIgnoreCase("true"), text.equalsIgnoreCase("false"));
            case ZEEK_BOOLEAN -> booleanValue(text.equals("T"), text.equals("F"));
            case INTEGER -> NumberText.integer(text, Long.SIZE);
            case POINT_INTEGER -> NumberText.integer(NumberText.withoutSeparators(text, '.'), Long.SIZE);
            case COMMA_INTEGER -> NumberText.integer(NumberText.withoutSeparators(text, ','), Long.SIZE);
            case WIDE_INTEGER -> NumberText.integer(text, 2 * Long.SIZE);
            case AMBIGUOUS_NUMBER -> NumberText.isAmbiguous(text) ? 0 : null;
            case DECIMAL -> NumberText.decimal(text);
            case POINT_DECIMAL -> NumberText.decimal(NumberText.withoutSeparators(text, '.'));
            case COMMA_DECIMAL -> NumberText.decimal(NumberText.withoutSeparators(text, ','));
            case UNIX_SECONDS -> TimeText.seconds(text);
            case TIME, AMBIGUOUS_DATE, DAY_FIRST, MONTH_FIRST -> times.micros(text, inferredType, isTimeColumn);
            case ADDRESS -> Addresses.parse(text);
        };
        if (inferredType == Kind.WIDE_INTEGER && value instanceof BigInteger integer) {
            value = Address.of(integer);
        }
        if (value instanceof Address bits) {
            low[row] = bits.low();
            high[row] = bits.high();
        } else if (value instanceof Number number) {
            low[row] = number instanceof Double ? Double.doubleToRawLongBits(number.doubleValue()) : number.longValue();
        }
        return value != null;
    }

    private static @Nullable Integer booleanValue(boolean isTrue, boolean isFalse) {
        return isTrue || isFalse ? Integer.valueOf(isTrue ? 1 : 0) : null;
    }
}
