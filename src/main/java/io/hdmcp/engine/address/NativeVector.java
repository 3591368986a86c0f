package io.hdmcp.engine.address;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.jna.Pointer;
import io.hdmcp.model.address.Address;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One column of the rows that DuckDB has handed to a callback. It is valid only during that call. */
final class NativeVector {

    final ByteBuffer values;
    private final Pointer handle;
    private final int rows;
    private @Nullable ByteBuffer validity;
    /** The texts that are too long for their slots, end to end, and their rows. */
    private byte[] longTexts = {};

    private int longTextBytes;
    private int[] longTextRows = {};
    private int longTextCount;

    NativeVector(Pointer handle, int rows, int valueBytes) {
        this.handle = handle;
        this.rows = rows;
        this.values = DuckDbCApi.duckdb_vector_get_data(handle)
                .getByteBuffer(0, (long) rows * valueBytes)
                .order(LITTLE_ENDIAN);
        this.validity = readValidity();
    }

    private @Nullable ByteBuffer readValidity() {
        Pointer bits = DuckDbCApi.duckdb_vector_get_validity(handle);
        return bits == null ? null : bits.getByteBuffer(0, (rows + 7) / 8);
    }

    boolean isNull(int row) {
        return validity != null && isUnset(validity, row);
    }

    static boolean isUnset(ByteBuffer bits, int index) {
        return (bits.get(index >>> 3) >> (index & 7) & 1) == 0;
    }

    void setNull(int row) {
        if (validity == null) {
            DuckDbCApi.duckdb_vector_ensure_validity_writable(handle);
            validity = requireNonNull(readValidity());
        }
        validity.put(row / 8, (byte) (validity.get(row / 8) & ~(1 << (row % 8))));
    }

    String text(int row) {
        byte[] text = new byte[values.getInt(row * 16)];
        if (text.length <= NativeText.MAX_INLINE_BYTES) {
            values.get(row * 16 + 4, text);
        } else {
            new Pointer(values.getLong(row * 16 + 8)).read(0, text, 0, text.length);
        }
        return new String(text, UTF_8);
    }

    /** A UUID is kept as a signed integer with its top bit flipped, so that it sorts as an unsigned one. */
    static Address address(ByteBuffer values, int row) {
        return new Address(values.getLong(row * 16 + 8) ^ Long.MIN_VALUE, values.getLong(row * 16));
    }

    void setAddress(int row, Address address) {
        values.putLong(row * 16, address.low()).putLong(row * 16 + 8, address.high() ^ Long.MIN_VALUE);
    }

    /** {@link #finish} must follow. */
    void setText(int row, NativeText text) {
        values.putLong(row * 16, text.head).putLong(row * 16 + 8, text.tail);
        if (text.bytes.length > NativeText.MAX_INLINE_BYTES) {
            addLongText(row, text.bytes);
        }
    }

    private void addLongText(int row, byte[] text) {
        if (longTextCount == 0) {
            longTextRows = new int[rows];
        }
        if (longTextBytes + text.length > longTexts.length) {
            longTexts = Arrays.copyOf(longTexts, Math.max(16 * rows, 2 * (longTextBytes + text.length)));
        }
        System.arraycopy(text, 0, longTexts, longTextBytes, text.length);
        longTextBytes += text.length;
        longTextRows[longTextCount++] = row;
    }

    /** Hands DuckDB the long texts as one, and points each slot at its piece. A native call for each would cost ten times as much. */
    void finish() {
        if (longTextCount == 0) {
            return;
        }
        int firstSlot = longTextRows[0] * 16;
        long firstHead = values.getLong(firstSlot);
        DuckDbCApi.duckdb_vector_assign_string_element_len(handle, longTextRows[0], longTexts, longTextBytes);
        long pointer = values.putLong(firstSlot, firstHead).getLong(firstSlot + 8);
        for (int i = 0; i < longTextCount; i++) {
            int slot = longTextRows[i] * 16;
            values.putLong(slot + 8, pointer);
            pointer += values.getInt(slot);
        }
    }
}
