package io.hdmcp.connector.records;

import static io.hdmcp.model.error.ErrorCode.UPSTREAM;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.LittleEndian;
import io.hdmcp.model.RecordChunk;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.Utf8;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.error.Failure;
import io.hdmcp.segment.ArrowColumns;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.vector.BitVectorHelper;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VarCharVector;

/** Copies one field out of a chunk's records into its Arrow column. */
final class ArrowColumnWriter {
    private final Field field;
    private final int stride;
    private final int position;
    private final ByteBuffer records;
    private final ByteBuffer texts;
    private final FieldVector column;

    private final ByteBuffer values;

    ArrowColumnWriter(Dataset dataset, Field field, RecordChunk chunk, ByteBuffer withoutTexts, FieldVector column) {
        this.field = field;
        this.position = field.position();
        this.stride = dataset.recordBytes();
        this.texts = chunk.records();
        this.records = withoutTexts.slice().order(LITTLE_ENDIAN);
        this.column = column;
        this.values = ArrowColumns.allocate(column, chunk.count());
    }

    /** Writes rows {@code [from, to)}, which all come from the batch that starts at {@code batchStart}. */
    void write(int from, int to, long batchStart) {
        TimeUnit offsetUnit = field.offsetUnit();
        if (offsetUnit != null) {
            writeCompressedTimes(from, to, batchStart, offsetUnit);
        } else {
            switch (field.type()) {
                case IPV4 -> writeIpv4(from, to);
                case IPV6 -> writeIpv6(from, to);
                case STRING, TEXT, UINT256, INT256 -> writeTexts(from, to);
                default -> copy(from, to);
            }
        }
        for (int row = from; field.isNullable() && row < to; row++) {
            if (isNull(row)) {
                BitVectorHelper.unsetBit(column.getValidityBuffer(), row);
            }
        }
    }

    private int offsetOf(int row) {
        return row * stride + position;
    }

    private boolean isNull(int row) {
        return field.isNullable()
                && (records.get(row * stride + field.nullBit() / 8) >> (field.nullBit() % 8) & 1) != 0;
    }

    private long readLong(int row) {
        return switch (field.type()) {
            case UINT8 -> Byte.toUnsignedLong(records.get(offsetOf(row)));
            case INT8 -> records.get(offsetOf(row));
            case UINT16 -> Short.toUnsignedLong(records.getShort(offsetOf(row)));
            case INT16 -> records.getShort(offsetOf(row));
            case UINT32 -> Integer.toUnsignedLong(records.getInt(offsetOf(row)));
            case INT32 -> records.getInt(offsetOf(row));
            default -> records.getLong(offsetOf(row));
        };
    }

    /** Copies fixed-width values. Each width has its own loop, because a branch per row costs as much as the copy. */
    private void copy(int from, int to) {
        int at = offsetOf(from);
        switch (field.bytes()) {
            case 1 -> {
                for (int row = from; row < to; row++, at += stride) {
                    values.put(row, records.get(at));
                }
            }
            case 2 -> {
                for (int row = from; row < to; row++, at += stride) {
                    values.putShort(row * 2, records.getShort(at));
                }
            }
            case 4 -> {
                for (int row = from; row < to; row++, at += stride) {
                    values.putInt(row * 4, records.getInt(at));
                }
            }
            case 8 -> {
                for (int row = from; row < to; row++, at += stride) {
                    values.putLong(row * 8, records.getLong(at));
                }
            }
            default -> {
                for (int row = from; row < to; row++, at += stride) {
                    values.putLong(row * 16, records.getLong(at)).putLong(row * 16 + 8, records.getLong(at + 8));
                }
            }
        }
    }

    private void writeIpv6(int from, int to) {
        for (int row = from; row < to; row++) {
            ArrowColumns.putAddress(values, row, records.getLong(offsetOf(row) + 8), records.getLong(offsetOf(row)));
        }
    }

    private void writeIpv4(int from, int to) {
        if (field.bytes() > Integer.BYTES) {
            requireIpv4(from, to);
        }
        for (int row = from; row < to; row++) {
            ArrowColumns.putAddress(
                    values, row, 0, Address.IPV4_MAPPED | Integer.toUnsignedLong(records.getInt(offsetOf(row))));
        }
    }

    /** Checks that each value of a 64-bit column in address_columns fits in the 32 bits of an IPv4 address. */
    private void requireIpv4(int from, int to) {
        for (int row = from; row < to; row++) {
            if (records.getInt(offsetOf(row) + Integer.BYTES) != 0 && !isNull(row)) {
                throw new Failure(
                        UPSTREAM,
                        "Column " + Failure.quote(field.name()) + " holds " + records.getLong(offsetOf(row))
                                + ", which is not an IPv4 address. Have the operator remove the column from address_columns.");
            }
        }
    }

    private void writeTexts(int from, int to) {
        for (int row = from; row < to; row++) {
            if (!isNull(row)) {
                switch (field.type()) {
                    case TEXT ->
                        writeText(
                                row,
                                texts,
                                records.getInt(offsetOf(row) + Integer.BYTES),
                                records.getInt(offsetOf(row)));
                    case STRING -> writeText(row, records, offsetOf(row), unpaddedBytes(row));
                    default -> {
                        ByteBuffer digits = UTF_8.encode(readDecimal(row));
                        writeText(row, digits, 0, digits.limit());
                    }
                }
            }
        }
    }

    /** Writes a text with invalid UTF-8 replaced by U+FFFD, because DuckDB assumes that Arrow text is valid. */
    private void writeText(int row, ByteBuffer source, int at, int length) {
        int from = source.arrayOffset() + at;
        if (Utf8.isAscii(source.array(), from, length)) {
            ((VarCharVector) column).setSafe(row, source.array(), from, length);
        } else {
            ((VarCharVector) column).setSafe(row, new String(source.array(), from, length, UTF_8).getBytes(UTF_8));
        }
    }

    private int unpaddedBytes(int row) {
        int length = field.bytes();
        while (length > 0 && records.get(offsetOf(row) + length - 1) == 0) {
            length--;
        }
        return length;
    }

    private String readDecimal(int row) {
        return LittleEndian.read(
                        records, offsetOf(row), field.bytes(), field.type().isSigned())
                .toString();
    }

    private void writeCompressedTimes(int from, int to, long batchStart, TimeUnit offsetUnit) {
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
