package io.hdmcp.model;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/**
 * Finds the boundaries of consecutive records in a buffer. The bytes of {@link FieldType#TEXT} fields follow their
 * record in field order, so records with such fields vary in size. Buffers are always read as little-endian, whatever
 * their {@link ByteBuffer#order()}.
 */
public final class RecordSizes {
    public final int fixedBytes;
    private final int[] textSlots;

    public RecordSizes(int fixedBytes, int... textSlots) {
        this.fixedBytes = fixedBytes;
        this.textSlots = textSlots.clone();
    }

    public static RecordSizes of(Dataset dataset) {
        return new RecordSizes(
                dataset.recordBytes(),
                dataset.fields().stream()
                        .filter(field -> field.type() == FieldType.TEXT)
                        .mapToInt(Field::position)
                        .toArray());
    }

    public boolean isVariable() {
        return textSlots.length > 0;
    }

    /** Returns the size of the record that starts at {@code at}, including its TEXT values. */
    public long sizeAt(ByteBuffer records, int at) {
        long bytes = fixedBytes;
        for (int slot : textSlots) {
            bytes += Integer.toUnsignedLong(textLength(records, at + slot));
        }
        return bytes;
    }

    private static int textLength(ByteBuffer records, int slot) {
        return records.order() == LITTLE_ENDIAN ? records.getInt(slot) : Integer.reverseBytes(records.getInt(slot));
    }

    /**
     * Returns the total size of the whole records, starting at {@code from}, that fit within both {@code maxBytes} and
     * the buffer's limit.
     */
    public int wholeRecordBytes(ByteBuffer records, int from, int maxBytes) {
        int available = Math.min(maxBytes, records.limit() - from);
        if (!isVariable()) {
            return available - available % fixedBytes;
        }
        int bytes = 0;
        while (bytes + fixedBytes <= available && bytes + sizeAt(records, from + bytes) <= available) {
            bytes += (int) sizeAt(records, from + bytes);
        }
        return bytes;
    }

    /** Counts the remaining records in the buffer, which must all be whole. */
    public int count(ByteBuffer records) {
        if (!isVariable()) {
            return records.remaining() / fixedBytes;
        }
        int count = 0;
        for (int at = records.position(); at < records.limit(); at += (int) sizeAt(records, at)) {
            count++;
        }
        return count;
    }

    /**
     * Returns the fixed-width part of each record. In each TEXT field, the checksum is replaced by the offset of the
     * text in {@code records}.
     */
    public ByteBuffer withoutTexts(ByteBuffer records) {
        if (!isVariable()) {
            return records;
        }
        ByteBuffer fixed = ByteBuffer.allocate(count(records) * fixedBytes).order(LITTLE_ENDIAN);
        for (int start = 0, at = 0; at < records.limit(); start += fixedBytes) {
            fixed.put(start, records, at, fixedBytes);
            at += fixedBytes;
            for (int slot : textSlots) {
                fixed.putInt(start + slot + Integer.BYTES, at);
                at += fixed.getInt(start + slot);
            }
        }
        return fixed;
    }

    /**
     * Returns the 8 bytes that a record stores for a TEXT field: the text's length, then its CRC-32, which lets a
     * Storage Node search for the text.
     */
    public static long textSlotOf(ByteBuffer text) {
        int length = text.remaining();
        CRC32 checksum = new CRC32();
        checksum.update(text);
        return checksum.getValue() << Integer.SIZE | length;
    }
}
