package io.hdmcp.connector.files.column;

import static io.hdmcp.engine.address.NativeType.ADDRESS;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.util.Objects.requireNonNull;

import io.hdmcp.model.address.Address;
import io.hdmcp.segment.ArrowColumns;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.arrow.vector.BitVectorHelper;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.UInt4Vector;
import org.apache.arrow.vector.VarCharVector;
import org.jspecify.annotations.Nullable;

/** One column of some rows, as values of one kind. */
public final class TypedColumn {
    public final InferredType inferredType;
    public final boolean[] isPresent;
    /** An integer, a double's bits, microseconds since 1970, or the low half of 128 bits. */
    public final long[] low;

    public final long[] high;
    /** The first row with a time that clocks showed twice, or -1. */
    public int ambiguousTimeRow = -1;

    /** Null for what the file has as numbers. */
    private final @Nullable TextColumn texts;

    private TypedColumn(InferredType inferredType, int rows, @Nullable TextColumn texts) {
        this.inferredType = inferredType;
        this.texts = texts;
        this.isPresent = new boolean[rows];
        this.low = new long[inferredType == InferredType.TEXT || inferredType.fieldType == null ? 0 : rows];
        this.high =
                new long[inferredType == InferredType.ADDRESS || inferredType == InferredType.WIDE_INTEGER ? rows : 0];
    }

    /** They have yet to be {@link #parse}. */
    public TypedColumn(InferredType inferredType, TextColumn texts) {
        this(inferredType, texts.rows(), texts);
    }

    public static TypedColumn empty(InferredType inferredType) {
        return new TypedColumn(inferredType, 0, null);
    }

    /** {@code column} has 64 bits for each value. */
    public static TypedColumn of(InferredType inferredType, FieldVector column) {
        TypedColumn values = new TypedColumn(inferredType, column.getValueCount(), null);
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

    /** {@code column} has the Arrow type of {@link InferredType#fieldType}, or 32 bits for integers that fit in them. */
    public void copyTo(FieldVector column) {
        int rows = isPresent.length;
        ByteBuffer values = ArrowColumns.allocate(column, rows);
        if (column instanceof VarCharVector strings) {
            for (int row = 0; row < rows; row++) {
                if (isPresent[row]) {
                    strings.setSafe(row, texts().bytes, texts().starts[row], texts().length(row));
                }
            }
            return;
        }
        switch (inferredType) {
            case ADDRESS -> {
                for (int row = 0; row < rows; row++) {
                    ArrowColumns.putAddress(values, row, high[row], low[row]);
                }
            }
            case WIDE_INTEGER -> {
                for (int row = 0; row < rows; row++) {
                    values.putLong(low[row]).putLong(high[row]);
                }
            }
            case BOOLEAN, ZEEK_BOOLEAN -> {
                for (long value : low) {
                    values.put((byte) value);
                }
            }
            default -> {
                if (column instanceof UInt4Vector) {
                    for (long value : low) {
                        values.putInt((int) value);
                    }
                } else {
                    values.asLongBuffer().put(low);
                }
            }
        }
        for (int row = 0; row < rows; row++) {
            if (!isPresent[row]) {
                BitVectorHelper.unsetBit(column.getValidityBuffer(), row);
            }
        }
    }

    boolean hasTexts() {
        return texts != null;
    }

    public TextColumn texts() {
        return requireNonNull(texts);
    }

    /** Gives the first row from {@code first} on that does not fit, or the number of rows. In the time column, a number is a time too. */
    public int parse(int first, TimeParser times, boolean isTimeColumn) {
        TextColumn texts = texts();
        FastValueParser.ValueReader fast = fastParser(times, isTimeColumn);
        times.sawAmbiguousTime = false;
        for (int row = first; row < isPresent.length; row++) {
            if (texts.length(row) > 0) {
                long value = fast.read(texts.bytes, texts.starts[row], texts.ends[row]);
                if (value != FastValueParser.NOT_PARSED) {
                    low[row] = value;
                }
                isPresent[row] = value != FastValueParser.NOT_PARSED
                        || inferredType == InferredType.TEXT
                        || parseWithFullRules(row, texts.text(row), times, isTimeColumn);
                if (times.sawAmbiguousTime && ambiguousTimeRow < 0) {
                    ambiguousTimeRow = row;
                }
                if (!isPresent[row] && (inferredType == InferredType.EMPTY || !texts.isNullMarker(row))) {
                    return row;
                }
            }
        }
        return isPresent.length;
    }

    private FastValueParser.ValueReader fastParser(TimeParser times, boolean isTimeColumn) {
        return switch (inferredType) {
            case INTEGER, POINT_INTEGER, COMMA_INTEGER, WIDE_INTEGER -> FastValueParser::integer;
            case DECIMAL, POINT_DECIMAL -> FastValueParser::decimal;
            case UNIX_SECONDS ->
                (text, from, to) -> to - from > 10 && text[from + 10] == '.'
                        ? FastValueParser.unixMicros(text, from, to)
                        : FastValueParser.NOT_PARSED;
            case TIME, DAY_FIRST, MONTH_FIRST ->
                (text, from, to) -> isTimeColumn && to - from > 4 && text[from + 4] != '-'
                        ? FastValueParser.unixMicros(text, from, to)
                        : FastValueParser.isoMicros(text, from, to, times);
            case ADDRESS -> FastValueParser::ipv4;
            default -> (text, from, to) -> FastValueParser.NOT_PARSED;
        };
    }

    private boolean parseWithFullRules(int row, String text, TimeParser times, boolean isTimeColumn) {
        Object value = switch (inferredType) {
            case EMPTY, NULL_MARKERS, TEXT -> null;
            case BOOLEAN -> booleanValue(text.equalsIgnoreCase("true"), text.equalsIgnoreCase("false"));
            case ZEEK_BOOLEAN -> booleanValue(text.equals("T"), text.equals("F"));
            case INTEGER -> NumberParser.integer(text, Long.SIZE);
            case POINT_INTEGER -> NumberParser.integer(NumberParser.withoutSeparators(text, '.'), Long.SIZE);
            case COMMA_INTEGER -> NumberParser.integer(NumberParser.withoutSeparators(text, ','), Long.SIZE);
            case WIDE_INTEGER -> NumberParser.integer(text, 2 * Long.SIZE);
            case AMBIGUOUS_NUMBER -> NumberParser.isAmbiguous(text) ? 0 : null;
            case DECIMAL -> NumberParser.decimal(text);
            case POINT_DECIMAL -> NumberParser.decimal(NumberParser.withoutSeparators(text, '.'));
            case COMMA_DECIMAL -> NumberParser.decimal(NumberParser.withoutSeparators(text, ','));
            case UNIX_SECONDS -> TimeParser.seconds(text);
            case TIME, AMBIGUOUS_DATE, DAY_FIRST, MONTH_FIRST -> times.micros(text, inferredType, isTimeColumn);
            case ADDRESS -> AddressParser.parse(text);
        };
        if (inferredType == InferredType.WIDE_INTEGER && value instanceof BigInteger integer) {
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
