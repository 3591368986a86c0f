package io.hdmcp.engine.address;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.jna.Pointer;
import io.hdmcp.model.address.Address;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One column of the rows that DuckDB has handed to a callback. It is valid only during that call. */
final class NativeVector {

    final ByteBuffer values;
    private final Pointer handle;
    private final int rows;
    private @Nullable ByteBuffer validity;
    /** The strings passed to {@link #setText}, indexed by row. */
    private @Nullable NativeText @Nullable [] texts;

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

    static String text(ByteBuffer values, int row) {
        byte[] text = new byte[values.getInt(row * 16)];
        if (text.length <= NativeText.MAX_INLINE_BYTES) {
            values.get(row * 16 + 4, text);
        } else {
            new Pointer(values.getLong(row * 16 + 8)).read(0, text, 0, text.length);
        }
        return new String(text, UTF_8);
    }

    /** DuckDB stores a UUID as a signed 128-bit integer with the top bit flipped, so that it sorts as unsigned. */
    static Address address(ByteBuffer values, int row) {
        return new Address(values.getLong(row * 16 + 8) ^ Long.MIN_VALUE, values.getLong(row * 16));
    }

    void setAddress(int row, Address address) {
        values.putLong(row * 16, address.low()).putLong(row * 16 + 8, address.high() ^ Long.MIN_VALUE);
    }

    /** Buffers a string, which does not reach the vector until {@link #finish} is called. */
    void setText(int row, NativeText text) {
        if (texts == null) {
            texts = new NativeText[rows];
        }
        texts[row] = text;
    }

    /**
     * Writes the buffered strings to the vector. Strings that are too long to inline are passed to DuckDB in a single
     * call, because a native call for each would cost ten times as much.
     */
    void finish() {
        if (texts == null) {
            return;
        }
        long pointer = copyLongTexts(texts);
        long[] slots = new long[2 * rows];
        for (int row = 0; row < rows; row++) {
            NativeText text = texts[row];
            if (text != null) {
                slots[2 * row] = text.head;
                slots[2 * row + 1] = text.outOfLineBytes == 0 ? text.tail : pointer;
                pointer += text.outOfLineBytes;
            }
        }
        values.asLongBuffer().put(slots);
    }

    /**
     * Concatenates the strings that are too long to inline into memory that the vector owns, and returns a pointer to
     * it.
     */
    private long copyLongTexts(@Nullable NativeText[] all) {
        int length = 0;
        for (NativeText text : all) {
            length += text == null ? 0 : text.outOfLineBytes;
        }
        if (length == 0) {
            return 0;
        }
        byte[] joined = new byte[length];
        int at = 0;
        for (NativeText text : all) {
            if (text != null) {
                System.arraycopy(text.bytes, 0, joined, at, text.outOfLineBytes);
                at += text.outOfLineBytes;
            }
        }
        DuckDbCApi.duckdb_vector_assign_string_element_len(handle, 0, joined, length);
        return values.getLong(Long.BYTES);
    }
}
