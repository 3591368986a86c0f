package io.hdmcp.model;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/**
 * Tells records apart where they lie end to end. A {@link FieldType#TEXT} field's bytes follow its record, in the order
 * of the fields, so records that have one differ in size. Buffers are little-endian, whatever their order says.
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

    /** The size of the record that starts at {@code sizeAt}, with its texts. */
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

    /** The bytes of as many whole records, from {@code from} on, as fit in {@code maxBytes} and lie before the limit. */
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

    /** What remains in the buffer must be whole records. */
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

    /** The records without their texts. In each text's slot, its place in {@code records} replaces its checksum. */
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

    /** What a text's slot holds: its length, and then its CRC-32, by which a Storage Node can search for it. */
    public static long textSlotOf(ByteBuffer text) {
        int length = text.remaining();
        CRC32 checksum = new CRC32();
        checksum.update(text);
        return checksum.getValue() << Integer.SIZE | length;
    }
}
