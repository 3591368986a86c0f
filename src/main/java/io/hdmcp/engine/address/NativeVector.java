package io.hdmcp.engine.address;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One column of the rows that DuckDB has handed to a callback. It is valid only during that call. */
final class NativeVector {
    /** A text's slot is its length, then the text if it is this short, or else 4 bytes of it and a pointer. */
    private static final int INLINE_TEXT_BYTES = 12;

    final ByteBuffer values;
    private final Pointer handle;
    private final int rows;
    private @Nullable ByteBuffer validity;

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
        return validity != null && (validity.get(row / 8) >> (row % 8) & 1) == 0;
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
        if (text.length <= INLINE_TEXT_BYTES) {
            values.get(row * 16 + 4, text);
        } else {
            new Pointer(values.getLong(row * 16 + 8)).read(0, text, 0, text.length);
        }
        return new String(text, UTF_8);
    }

    void setText(int row, String value) {
        byte[] text = value.getBytes(UTF_8);
        if (text.length <= INLINE_TEXT_BYTES) {
            values.putLong(row * 16, text.length).putLong(row * 16 + 8, 0).put(row * 16 + 4, text);
        } else {
            DuckDbCApi.duckdb_vector_assign_string_element_len(handle, row, text, text.length);
        }
    }
}
