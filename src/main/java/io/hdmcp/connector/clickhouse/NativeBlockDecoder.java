package io.hdmcp.connector.clickhouse;

import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.RecordChunk;
import io.hdmcp.model.Utf8;
import io.hdmcp.model.error.Failure;
import io.vertx.core.buffer.Buffer;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Decodes ClickHouse's Native format into records. A block starts with its column count and row count. Each column then
 * has its name, its type, a NULL flag byte per row if it is Nullable, and its values. Lengths are LEB128. This class is
 * not thread-safe.
 */
final class NativeBlockDecoder {
    private static final int MAX_BLOCK_BYTES = 128 << 20;
    private static final int RECORDS_PER_PASS = 1024;

    private final List<ResultLayout.Column> columns;
    private final boolean startsWithCount;
    private final int recordBytes;
    private ByteBuffer input = ByteBuffer.allocate(0);
    private long tableRows;

    /** The input is not a block of the expected columns, for example because the server wrote an error instead. */
    static final class MalformedBlockException extends RuntimeException {
        MalformedBlockException() {
            super("the reply contains something other than the requested rows", null, false, false);
        }
    }

    /** The input offsets of each column's NULL flags and values in one block, and the total size of its texts. */
    private static final class Block {
        final int rows;
        final int[] nullFlagOffsets;
        final int[] valueOffsets;
        long textBytes;

        Block(int rows, int columns) {
            this.rows = rows;
            this.nullFlagOffsets = new int[columns];
            this.valueOffsets = new int[columns];
        }
    }

    NativeBlockDecoder(ResultLayout layout) {
        this.columns = layout.columns();
        this.startsWithCount = layout.startsWithCount();
        this.recordBytes = layout.record().recordBytes();
    }

    /** Returns the number of table rows decoded so far. A group counts as the number of rows in it. */
    long tableRows() {
        return tableRows;
    }

    /** Whether the input so far ends exactly at the end of a block. */
    boolean isAtBlockBoundary() {
        return !input.hasRemaining();
    }

    /** Appends input, and returns the records of all the blocks that it completes. */
    RecordChunk read(List<Buffer> more) {
        append(more);
        List<Block> blocks = new ArrayList<>();
        int end = input.position();
        try {
            while (input.hasRemaining()) {
                blocks.add(scanBlock());
                end = input.position();
            }
        } catch (BufferUnderflowException unfinished) {
            if (input.limit() - end > MAX_BLOCK_BYTES) {
                throw new Failure(
                        TOO_LARGE,
                        "ClickHouse sent a block of over 128 MiB. Have the operator leave the longest columns out, with 'columns' in proxies.yaml.");
            }
        }
        int rows = blocks.stream().mapToInt(block -> block.rows).sum();
        ByteBuffer records = ByteBuffer.allocate(Math.toIntExact((long) rows * recordBytes
                        + blocks.stream().mapToLong(block -> block.textBytes).sum()))
                .order(LITTLE_ENDIAN);
        for (Block block : blocks) {
            tableRows += tableRowsIn(block);
            write(block, records);
        }
        input.position(end);
        return new RecordChunk(records.flip(), List.of(new RecordChunk.Run(0, rows)));
    }

    private long tableRowsIn(Block block) {
        return startsWithCount
                ? IntStream.range(0, block.rows)
                        .mapToLong(row -> input.getLong(block.valueOffsets[0] + row * Long.BYTES))
                        .sum()
                : block.rows;
    }

    private void append(List<Buffer> more) {
        int bytes = input.remaining() + more.stream().mapToInt(Buffer::length).sum();
        input = (bytes <= input.capacity()
                        ? input.compact()
                        : ByteBuffer.allocate(bytes + bytes / 4).put(input))
                .order(LITTLE_ENDIAN);
        for (Buffer part : more) {
            part.getBytes(input.array(), input.position());
            input.position(input.position() + part.length());
        }
        input.flip();
    }

    private Block scanBlock() {
        if (readLength() != columns.size()) {
            throw new MalformedBlockException();
        }
        Block block = new Block(readLength(), columns.size());
        for (int i = 0; i < columns.size(); i++) {
            ResultLayout.Column column = columns.get(i);
            skip(readLength());
            int typeBytes = readLength();
            String type = new String(input.array(), skip(typeBytes), typeBytes, UTF_8);
            // A cast keeps a DateTime64's time zone in the type name. The zone does not affect the stored value.
            if (!type.replaceFirst(", '.*'", "").equals(column.wireType())) {
                throw new MalformedBlockException();
            }
            block.nullFlagOffsets[i] = skip(column.field().isNullable() ? block.rows : 0);
            block.valueOffsets[i] = input.position();
            if (column.field().type() == FieldType.TEXT) {
                for (int row = 0; row < block.rows; row++) {
                    int bytes = readLength();
                    int at = skip(bytes);
                    block.textBytes += Utf8.isAscii(input.array(), at, bytes)
                            ? bytes
                            : escapeInvalidUtf8(at, bytes).remaining();
                }
            } else {
                skip((long) block.rows * column.field().bytes());
            }
        }
        return block;
    }

    private int readLength() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = input.get();
            value |= (long) (next & 0x7f) << shift;
            if (value > MAX_BLOCK_BYTES || shift > Integer.SIZE) {
                throw new MalformedBlockException();
            }
            if (next >= 0) {
                return (int) value;
            }
        }
    }

    /** Skips bytes of the input, and returns the offset of the first. */
    private int skip(long bytes) {
        if (bytes > input.remaining()) {
            throw new BufferUnderflowException();
        }
        int at = input.position();
        input.position(at + (int) bytes);
        return at;
    }

    private void write(Block block, ByteBuffer records) {
        int[] starts = new int[RECORDS_PER_PASS];
        int[] texts = IntStream.range(0, columns.size())
                .filter(i -> columns.get(i).field().type() == FieldType.TEXT)
                .toArray();
        for (int first = 0; first < block.rows; first += RECORDS_PER_PASS) {
            int count = Math.min(RECORDS_PER_PASS, block.rows - first);
            for (int row = 0; row < count; row++) {
                starts[row] = records.position();
                records.position(starts[row] + recordBytes);
                for (int i : texts) {
                    writeText(block, i, records, starts[row]);
                }
            }
            for (int i = 0; i < columns.size(); i++) {
                Field field = columns.get(i).field();
                if (field.type() != FieldType.TEXT) {
                    writeValues(columns.get(i), block.valueOffsets[i] + first * field.bytes(), records, starts, count);
                }
                for (int row = 0; field.isNullable() && row < count; row++) {
                    if (input.get(block.nullFlagOffsets[i] + first + row) != 0) {
                        int at = starts[row] + field.nullBit() / 8;
                        records.put(at, (byte) (records.get(at) | 1 << (field.nullBit() % 8)));
                    }
                }
            }
        }
    }

    /** Appends a text and writes its length to its slot. The slot's checksum stays 0: only Storage Nodes use it. */
    private void writeText(Block block, int column, ByteBuffer records, int record) {
        input.position(block.valueOffsets[column]);
        int bytes = readLength();
        int at = skip(bytes);
        block.valueOffsets[column] = input.position();
        int before = records.position();
        if (Utf8.isAscii(input.array(), at, bytes)) {
            records.put(input.array(), at, bytes);
        } else {
            records.put(escapeInvalidUtf8(at, bytes));
        }
        records.putInt(record + columns.get(column).field().position(), records.position() - before);
    }

    /**
     * Escapes invalid UTF-8 in the form \xff, because a String may hold any bytes. Replacing the bytes with U+FFFD
     * would make different values count as equal.
     */
    private ByteBuffer escapeInvalidUtf8(int at, int bytes) {
        ByteBuffer raw = input.slice(at, bytes);
        CharBuffer text = CharBuffer.allocate(4 * bytes);
        CharsetDecoder decoder = UTF_8.newDecoder();
        while (decoder.decode(raw, text, true).isError()) {
            text.append("\\x").append(HexFormat.of().toHexDigits(raw.get()));
        }
        return UTF_8.encode(text.flip());
    }

    private void writeValues(ResultLayout.Column column, int from, ByteBuffer records, int[] starts, int count) {
        int width = column.field().bytes();
        int position = column.field().position();
        boolean isBigEndian = column.isBigEndian();
        for (int row = 0, at = from; row < count; row++, at += width) {
            int to = starts[row] + position;
            switch (width) {
                case 1 -> records.put(to, input.get(at));
                case 2 -> records.putShort(to, input.getShort(at));
                case 4 -> records.putInt(to, input.getInt(at));
                case 8 -> records.putLong(to, input.getLong(at));
                default -> {
                    if (isBigEndian) {
                        records.putLong(to, Long.reverseBytes(input.getLong(at + Long.BYTES)))
                                .putLong(to + Long.BYTES, Long.reverseBytes(input.getLong(at)));
                    } else {
                        records.put(to, input, at, width);
                    }
                }
            }
        }
    }
}
