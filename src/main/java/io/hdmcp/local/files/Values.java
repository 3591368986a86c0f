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
    final Kind kind;
    final boolean[] isPresent;
    /** An integer, a double's bits, microseconds since 1970, or the low half of 128 bits. */
    final long[] low;

    final long[] high;
    /** The first row with a time that clocks showed twice, or -1. */
    int repeatedRow = -1;

    /** Null for what the file has as numbers. */
    private final @Nullable Texts texts;

    private Values(Kind kind, int rows, @Nullable Texts texts) {
        this.kind = kind;
        this.texts = texts;
        this.isPresent = new boolean[rows];
        this.low = new long[kind == Kind.TEXT || kind.type == null ? 0 : rows];
        this.high = new long[kind == Kind.ADDRESS || kind == Kind.WIDE_INTEGER ? rows : 0];
    }

    /** They have yet to be {@link #read}. */
    Values(Kind kind, Texts texts) {
        this(kind, texts.rows(), texts);
    }

    static Values none(Kind kind) {
        return new Values(kind, 0, null);
    }

    /** {@code column} has 64 bits for each value. */
    static Values of(Kind kind, FieldVector column) {
        Values values = new Values(kind, column.getValueCount(), null);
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
    int read(int first, TimeText times, boolean isTimeColumn) {
        Texts texts = texts();
        UsualForms.Reader usual = usualForm(times, isTimeColumn);
        times.hasMetRepeat = false;
        for (int row = first; row < isPresent.length; row++) {
            if (texts.length(row) > 0) {

                long value = usual.read(texts.bytes, texts.starts[row], texts.ends[row]);
                if (value != UsualForms.OTHER) {
                    low[row] = value;
                }
                isPresent[row] = value != UsualForms.OTHER
                        || kind == Kind.TEXT
                        || readAny(row, texts.text(row), times, isTimeColumn);
                if (times.hasMetRepeat && repeatedRow < 0) {
                    repeatedRow = row;
                }
                if (!isPresent[row] && (kind == Kind.EMPTY || !texts.isMarker(row))) {
                    return row;
                }
            }
        }
        return isPresent.length;
    }

    private UsualForms.Reader usualForm(TimeText times, boolean isTimeColumn) {
        return switch (kind) {
            case INTEGER, POINT_INTEGER, COMMA_INTEGER, WIDE_INTEGER -> UsualForms::integer;
            case DECIMAL, POINT_DECIMAL -> UsualForms::decimal;
            case SECONDS ->
                (text, from, to) -> to - from > 10 && text[from + 10] == '.'
                        ? UsualForms.unixMicros(text, from, to)
                        : UsualForms.OTHER;
            case TIME, DAY_FIRST, MONTH_FIRST ->
                (text, from, to) -> isTimeColumn && to - from > 4 && text[from + 4] != '-'
                        ? UsualForms.unixMicros(text, from, to)
                        : UsualForms.isoMicros(text, from, to, times);
            case ADDRESS -> UsualForms::ipv4;
            default -> (text, from, to) -> UsualForms.OTHER;
        };
    }

    private boolean readAny(int row, String text, TimeText times, boolean isTimeColumn) {
        Object value = switch (kind) {
            case EMPTY, MARKED, TEXT -> null;
            case BOOLEAN -> truth(text.equalsIgnoreCase("true"), text.equalsIgnoreCase("false"));
            case ZEEK_BOOLEAN -> truth(text.equals("T"), text.equals("F"));
            case INTEGER -> NumberText.integer(text, Long.SIZE);
            case POINT_INTEGER -> NumberText.integer(NumberText.ungrouped(text, '.'), Long.SIZE);
            case COMMA_INTEGER -> NumberText.integer(NumberText.ungrouped(text, ','), Long.SIZE);
            case WIDE_INTEGER -> NumberText.integer(text, 2 * Long.SIZE);
            case UNSURE_NUMBER -> NumberText.isUnsure(text) ? 0 : null;
            case DECIMAL -> NumberText.decimal(text);
            case POINT_DECIMAL -> NumberText.decimal(NumberText.ungrouped(text, '.'));
            case COMMA_DECIMAL -> NumberText.decimal(NumberText.ungrouped(text, ','));
            case SECONDS -> TimeText.seconds(text);
            case TIME, UNSURE_DATE, DAY_FIRST, MONTH_FIRST -> times.micros(text, kind, isTimeColumn);
            case ADDRESS -> Addresses.parse(text);
        };
        if (kind == Kind.WIDE_INTEGER && value instanceof BigInteger integer) {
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

    private static @Nullable Integer truth(boolean isTrue, boolean isFalse) {
        return isTrue || isFalse ? Integer.valueOf(isTrue ? 1 : 0) : null;
    }
}
