package io.hdmcp.engine.address;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import com.sun.jna.Pointer;
import io.hdmcp.model.address.Address;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reads an argument of an {@link InfallibleFunction} in place, without flattening a constant or dictionary vector. */
final class VectorView {
    /**
     * DuckDB does not report a dictionary's length. An unbounded buffer is safe, because the selection vector indexes
     * only entries that exist.
     */
    private static final int UNKNOWN_BYTES = Integer.MAX_VALUE;

    private final ByteBuffer values;
    private final @Nullable ByteBuffer validity;
    private final @Nullable ByteBuffer selection;

    VectorView(Pointer vector) {
        long[] view = new long[4];
        FunctionRegistry.check(DuckDbCApi.duckdb_v2_vector_get_view(vector, view, null));
        values = bufferAt(view[0]);
        validity = view[1] == 0 ? null : bufferAt(view[1]);
        selection = view[2] == 0 ? null : bufferAt(view[2]);
    }

    private static ByteBuffer bufferAt(long address) {
        return new Pointer(address).getByteBuffer(0, UNKNOWN_BYTES).order(LITTLE_ENDIAN);
    }

    private int indexOf(int row) {
        return selection == null ? row : selection.getInt(row * Integer.BYTES);
    }

    boolean isNull(int row) {
        return validity != null && NativeVector.isUnset(validity, indexOf(row));
    }

    long bigint(int row) {
        return values.getLong(indexOf(row) * Long.BYTES);
    }

    String text(int row) {
        return NativeVector.text(values, indexOf(row));
    }

    Address address(int row) {
        return NativeVector.address(values, indexOf(row));
    }
}
