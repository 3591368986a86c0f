package io.hdmcp.engine;

import static io.hdmcp.failure.Code.UPSTREAM;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.failure.Failure;
import io.hdmcp.schema.Address;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Field;
import io.hdmcp.schema.FieldType;
import io.hdmcp.schema.RecordChunk;
import io.hdmcp.schema.SqlType;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.BitVectorHelper;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.FixedWidthVector;
import org.apache.arrow.vector.VarCharVector;

/** Copies one field out of a chunk's records into its Arrow column, as the type that it has in SQL. */
final class ColumnWriter {
    private final Field field;
    private final int stride;
    private final ByteBuffer records;
    private final FieldVector column;
    /** The column's values, written directly: Arrow's setters check bounds and set a validity bit for each one. */
    private final ByteBuffer values;

    private long longTextBytes;

    ColumnWriter(Dataset dataset, Field field, RecordChunk chunk, FieldVector column) {
        this.field = field;
        this.stride = dataset.recordBytes();
        this.records = chunk.records().slice().order(LITTLE_ENDIAN);
        this.column = column;
        if (column instanceof FixedWidthVector fixed) {
            fixed.allocateNew(chunk.count());
            column.getValidityBuffer().setOne(0L, column.getValidityBuffer().capacity());
        } else {
            ((VarCharVector) column).allocateNew(chunk.count());
        }
        values = column.getDataBuffer()
                .nioBuffer(0, (int) column.getDataBuffer().capacity())
                .order(LITTLE_ENDIAN);
    }

    long longTextBytes() {
        return longTextBytes;
    }

    /** Writes rows {@code [from, to)}, which all come from the batch that starts at {@code batchStart}. */
    void write(int from, int to, long batchStart) {
        TimeUnit offsetUnit = field.offsetUnit();
        if (offsetUnit != null) {
            restoreTimes(from, to, batchStart, offsetUnit);
        } else {
            switch (field.type()) {
                case UINT8, INT8, UINT16, INT16, UINT32, INT32, INT64, TIMESTAMP, DOUBLE -> writeLongs(from, to);
                case UINT64, UINT128, INT128 -> writeWideIntegers(from, to);
                case IPV4, IPV6 -> writeAddresses(from, to);
                case FLOAT -> writeFloats(from, to);
                case BOOLEAN -> writeBooleans(from, to);
                case STRING, UINT256, INT256 -> writeTexts(from, to);
            }
        }
        for (int row = from; field.isNullable() && row < to; row++) {
            if (isNull(row)) {
                BitVectorHelper.unsetBit(column.getValidityBuffer(), row);
            }
        }
    }

    private int at(int row) {
        return row * stride + field.position();
    }

    private boolean isNull(int row) {
        return field.isNullable()
                && (records.get(row * stride + field.nullBit() / 8) >> (field.nullBit() % 8) & 1) != 0;
    }

    private long readLong(int row) {
        return switch (field.type()) {
            case UINT8 -> Byte.toUnsignedLong(records.get(at(row)));
            case INT8 -> records.get(at(row));
            case UINT16 -> Short.toUnsignedLong(records.getShort(at(row)));
            case INT16 -> records.getShort(at(row));
            case UINT32, IPV4 -> Integer.toUnsignedLong(records.getInt(at(row)));
            case INT32 -> records.getInt(at(row));
            default -> records.getLong(at(row));
        };
    }

    private void writeLongs(int from, int to) {
        for (int row = from; row < to; row++) {
            values.putLong(row * 8, readLong(row));
        }
    }

    private void writeWideIntegers(int from, int to) {
        boolean hasHighHalf = field.bytes() == 16;
        for (int row = from; row < to; row++) {
            values.putLong(row * 16, records.getLong(at(row)));
            values.putLong(row * 16 + 8, hasHighHalf ? records.getLong(at(row) + 8) : 0);
        }
    }

    /** Arrow's UUID is big-endian. */
    private void writeAddresses(int from, int to) {
        boolean ipv4 = field.type() == FieldType.IPV4;
        for (int row = from; row < to; row++) {
            values.putLong(row * 16, ipv4 ? 0 : Long.reverseBytes(records.getLong(at(row) + 8)));
            values.putLong(row * 16 + 8, Long.reverseBytes(ipv4 ? Address.IPV4_MAPPED | readLong(row) : readLong(row)));
        }
    }

    private void writeFloats(int from, int to) {
        for (int row = from; row < to; row++) {
            values.putInt(row * 4, records.getInt(at(row)));
        }
    }

    private void writeBooleans(int from, int to) {
        for (int row = from; row < to; row++) {
            ((BitVector) column).set(row, records.get(at(row)));
        }
    }

    private void writeTexts(int from, int to) {
        for (int row = from; row < to; row++) {
            if (!isNull(row)) {
                byte[] text = (field.type() == FieldType.STRING ? readString(row) : readDecimal(row)).getBytes(UTF_8);
                ((VarCharVector) column).setSafe(row, text);
                longTextBytes += text.length > Footprint.INLINE_TEXT_BYTES ? text.length : 0;
            }
        }
    }

    /** Decoding turns bad bytes into U+FFFD; DuckDB trusts Arrow text to be valid. */
    private String readString(int row) {
        int length = field.bytes();
        while (length > 0 && records.get(at(row) + length - 1) == 0) {
            length--;
        }
        return new String(records.array(), records.arrayOffset() + at(row), length, UTF_8);
    }

    private String readDecimal(int row) {
        byte[] bigEndian = new byte[field.bytes()];
        for (int i = 0; i < bigEndian.length; i++) {
            bigEndian[i] = records.get(at(row) + bigEndian.length - 1 - i);
        }
        return (field.type().isSigned() ? new BigInteger(bigEndian) : new BigInteger(1, bigEndian)).toString();
    }

    private void restoreTimes(int from, int to, long batchStart, TimeUnit offsetUnit) {
        TimeUnit tick = field.sqlType() == SqlType.TIMESTAMP_NS ? TimeUnit.NANOSECONDS : TimeUnit.MICROSECONDS;
        long ticksPerOffset = tick.convert(1, offsetUnit);
        boolean signed = field.type().isSigned();
        try {
            long start = Math.multiplyExact(batchStart, tick.convert(1, TimeUnit.SECONDS));
            for (int row = from; row < to; row++) {
                long offset = isNull(row) ? 0 : readLong(row);
                if (offset < 0 && !signed) {
                    throw timeOutOfRange();
                }
                values.putLong(row * 8, Math.addExact(start, Math.multiplyExact(offset, ticksPerOffset)));
            }
        } catch (ArithmeticException overflow) {
            throw timeOutOfRange();
        }
    }

    private Failure timeOutOfRange() {
        return new Failure(
                UPSTREAM,
                "A record's compressed time " + Failure.quote(field.name())
                        + " lies beyond what a timestamp can hold. Have the operator check the dataset's schema.");
    }
}
