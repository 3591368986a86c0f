package io.hdmcp.localhd.files;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hdmcp.connector.hd.wire.WireLimits;
import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.RecordSizes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;

/** Writes records of one layout, and hands them on in blocks. A field that is not put is NULL. One thread uses one at a time. */
final class RecordWriter {
    private static final int BLOCK_BYTES = 256 << 10;
    private static final ThreadLocal<byte[]> BUFFER =
            ThreadLocal.withInitial(() -> new byte[BLOCK_BYTES + 2 * WireLimits.MAX_RECORD_BYTES]);

    private final DatasetSnapshot.Sink sink;
    private final byte[] allNull;
    private final ByteBuffer block = ByteBuffer.wrap(BUFFER.get()).order(LITTLE_ENDIAN);
    private int start;

    RecordWriter(Dataset layout, DatasetSnapshot.Sink sink) {
        this.sink = sink;
        BitSet nullBits = new BitSet();
        layout.fields().stream().filter(Field::isNullable).forEach(field -> nullBits.set(field.nullBit()));
        this.allNull = Arrays.copyOf(nullBits.toByteArray(), layout.recordBytes());
    }

    void begin() {
        start = block.position();
        block.put(allNull);
    }

    /** As many of the 128 bits as the field has. */
    void put(Field field, long value, long high) {
        int at = present(field);
        switch (field.bytes()) {
            case 1 -> block.put(at, (byte) value);
            case 2 -> block.putShort(at, (short) value);
            case 4 -> block.putInt(at, (int) value);
            case 8 -> block.putLong(at, value);
            default -> block.putLong(at, value).putLong(at + Long.BYTES, high);
        }
    }

    /** Texts must come in the order of their fields. */
    void put(Field field, ByteBuffer text) {
        if (field.type() == FieldType.TEXT) {
            put(field, RecordSizes.textSlotOf(text.duplicate()), 0);
            block.put(text);
        } else {
            block.put(present(field), text, text.position(), text.remaining());
        }
    }

    private int present(Field field) {
        if (field.isNullable()) {
            block.array()[start + field.nullBit() / 8] &= (byte) ~(1 << (field.nullBit() % 8));
        }
        return start + field.position();
    }

    /** Gives the record's size. */
    int end() throws IOException {
        int bytes = block.position() - start;
        if (block.position() >= BLOCK_BYTES) {
            flush();
        }
        return bytes;
    }

    void flush() throws IOException {
        if (block.position() > 0) {
            sink.accept(block.flip());
        }
        block.clear();
    }
}
