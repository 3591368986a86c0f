package io.hdmcp.connector.files.column;

import static io.hdmcp.engine.address.NativeType.ADDRESS;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.util.Objects.requireNonNull;

import io.hdmcp.model.address.Address;
import io.hdmcp.segment.ArrowColumns;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.apache.arrow.vector.BitVectorHelper;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.UInt4Vector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.complex.ListVector;
import org.jspecify.annotations.Nullable;

/** One column of a batch of rows, parsed as one type. For a list column, the arrays hold the lists' elements. */
public final class TypedColumn implements RawColumn.Values {
    public final InferredType inferredType;
    public final boolean[] isPresent;
    /** Each value, as an integer, a double's bits, microseconds since 1970, or the low half of a 128-bit value. */
    public final long[] low;

    public final long[] high;
    /** The values that did not fit, and are NULL. */
    public final BitSet strays = new BitSet();

    public final @Nullable ListElements list;
    public final TimeAmbiguities.Finder clock = new TimeAmbiguities.Finder();

    /** The source text, or null if a binary file stores the values as numbers. */
    private final @Nullable TextColumn texts;

    private TypedColumn(InferredType inferredType, int rows, @Nullable TextColumn texts, @Nullable ListElements list) {
        this.list = list;
        this.inferredType = inferredType;
        this.texts = texts;
        this.isPresent = new boolean[rows];
        this.low = new long[inferredType == InferredType.TEXT || inferredType.fieldType == null ? 0 : rows];
        this.high =
                new long[inferredType == InferredType.ADDRESS || inferredType == InferredType.WIDE_INTEGER ? rows : 0];
    }

    /** Creates a column with no values, which {@link #parse} then fills. */
    TypedColumn(InferredType inferredType, TextColumn texts, @Nullable ListElements list) {
        this(inferredType, texts.rows(), texts, list);
    }

    /** Copies an Arrow vector of 64-bit values. */
    public static TypedColumn of(InferredType inferredType, FieldVector column) {
        TypedColumn values = new TypedColumn(inferredType, column.getValueCount(), null, null);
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

    /**
     * Copies the values to an Arrow vector. The vector must have the type of {@link InferredType#fieldType}, or be an
     * unsigned 32-bit vector if every integer fits in one.
     */
    public void copyTo(FieldVector column) {
        if (list == null) {
            copyValuesTo(column);
            return;
        }
        ListVector lists = (ListVector) column;
        int rows = list.lists.rows();
        lists.setInitialCapacity(rows + 1);
        lists.allocateNew();
        lists.getOffsetBuffer()
                .nioBuffer(0, (rows + 1) * Integer.BYTES)
                .order(LITTLE_ENDIAN)
                .asIntBuffer()
                .put(list.offsets);
        IntStream.range(0, rows)
                .filter(row -> list.lists.length(row) > 0)
                .forEach(row -> BitVectorHelper.setBit(lists.getValidityBuffer(), row));
        lists.setLastSet(rows - 1);
        copyValuesTo(lists.getDataVector());
    }

    private void copyValuesTo(FieldVector column) {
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
            case BOOLEAN, LETTER_BOOLEAN -> {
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

    public ImportedType type() {
        return new ImportedType(inferredType, list != null);
    }

    /** The row of the batch that holds the value at {@code index}. */
    public int rowOf(int index) {
        return list == null ? index : list.rowOf(index);
    }

    public int presentCount() {
        int count = 0;
        for (boolean present : isPresent) {
            count += present ? 1 : 0;
        }
        return count;
    }

    /**
     * Formats a binary file's numbers or times as text, so that they can be parsed as another type that the dataset
     * needs.
     */
    TextColumn format() {
        return TextColumn.of(IntStream.range(0, low.length)
                .mapToObj(row -> !isPresent[row]
                        ? ""
                        : switch (inferredType) {
                            case DECIMAL -> Double.toString(Double.longBitsToDouble(low[row]));
                            case TIME ->
                                Instant.EPOCH.plus(low[row], ChronoUnit.MICROS).toString();
                            default -> Long.toString(low[row]);
                        })
                .toList());
    }

    public boolean hasTexts() {
        return texts != null;
    }

    public TextColumn texts() {
        return requireNonNull(texts);
    }

    /**
     * Parses the rows from {@code first} on. Returns the first row that does not fit, or the number of rows if all fit.
     */
    int parse(int first, TimeParser times) {
        TextColumn texts = texts();
        FastValueParser.ValueReader fast = fastParser(times);
        boolean isTime = inferredType.family == InferredType.Family.TIME;
        for (int row = first; row < isPresent.length; row++) {
            if (texts.length(row) > 0) {
                if (isTime) {
                    times.forgetLastTime();
                }
                long value = fast.read(texts.bytes, texts.starts[row], texts.ends[row]);
                if (value != FastValueParser.NOT_PARSED) {
                    low[row] = value;
                }
                isPresent[row] = value != FastValueParser.NOT_PARSED
                        || inferredType == InferredType.TEXT
                        || parseWithFullRules(row, texts.text(row), times);
                if (!isPresent[row] && !texts.isNullMarker(row) && !(isTime && times.isUnset(texts.text(row)))) {
                    return row;
                }
                if (isTime && isPresent[row]) {
                    clock.add(row, low[row], times);
                }
            }
        }
        return isPresent.length;
    }

    private FastValueParser.ValueReader fastParser(TimeParser times) {
        return switch (inferredType) {
            case INTEGER, POINT_INTEGER, COMMA_INTEGER, WIDE_INTEGER -> FastValueParser::integer;
            case DECIMAL, POINT_DECIMAL -> FastValueParser::decimal;
            case UNIX_SECONDS ->
                (text, from, to) -> to - from > 10 && text[from + 10] == '.'
                        ? FastValueParser.unixMicros(text, from, to)
                        : FastValueParser.NOT_PARSED;
            case TIME, DAY_FIRST, MONTH_FIRST ->
                (text, from, to) -> times.takesNumbers && to - from > 4 && text[from + 4] != '-'
                        ? FastValueParser.unixMicros(text, from, to)
                        : FastValueParser.isoMicros(text, from, to, times);
            case ADDRESS -> FastValueParser::ipv4;
            default -> (text, from, to) -> FastValueParser.NOT_PARSED;
        };
    }

    private boolean parseWithFullRules(int row, String text, TimeParser times) {
        Object value = switch (inferredType) {
            case EMPTY, NULL_MARKERS, TEXT -> null;
            case BOOLEAN -> booleanValue(text.equalsIgnoreCase("true"), text.equalsIgnoreCase("false"));
            case LETTER_BOOLEAN ->
                booleanValue(text.equals("T") || text.equals("true"), text.equals("F") || text.equals("false"));
            case INTEGER -> NumberParser.integer(text, Long.SIZE);
            case POINT_INTEGER -> NumberParser.integer(NumberParser.withoutSeparators(text, '.'), Long.SIZE);
            case COMMA_INTEGER -> NumberParser.integer(NumberParser.withoutSeparators(text, ','), Long.SIZE);
            case WIDE_INTEGER -> NumberParser.integer(text, 2 * Long.SIZE);
            case AMBIGUOUS_NUMBER -> NumberParser.isAmbiguous(text) ? 0 : null;
            case DECIMAL -> NumberParser.decimal(text);
            case POINT_DECIMAL -> NumberParser.decimal(NumberParser.withoutSeparators(text, '.'));
            case COMMA_DECIMAL -> NumberParser.decimal(NumberParser.withoutSeparators(text, ','));
            case UNIX_SECONDS -> times.unixSeconds(text);
            case TIME, AMBIGUOUS_DATE, DAY_FIRST, MONTH_FIRST -> times.micros(text, inferredType);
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
