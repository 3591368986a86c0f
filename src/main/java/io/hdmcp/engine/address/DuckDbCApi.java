package io.hdmcp.engine.address;

import com.sun.jna.Callback;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import io.hdmcp.segment.PrivateFiles;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** JNA bindings for the parts of DuckDB's C API that the JDBC driver does not expose: casts, and functions on UUIDs. */
final class DuckDbCApi {
    static final NativeLibrary LIBRARY = openDriversCopy();

    static {
        Native.register(DuckDbCApi.class, LIBRARY);
    }

    private DuckDbCApi() {}

    /**
     * Opens the library that the driver unpacked into this process's private temp folder. A second copy would share no
     * state with the driver. The file is then deleted, because a loaded library does not need it, except on Windows.
     */
    private static NativeLibrary openDriversCopy() {
        List<Path> copies = PrivateFiles.list(Path.of(System.getProperty("java.io.tmpdir")), "libduckdb_java*");
        if (copies.size() != 1) {
            throw DriverCheck.unsupported("it did not unpack its library into the temp folder");
        }
        NativeLibrary library = NativeLibrary.getInstance(copies.get(0).toString());
        PrivateFiles.delete(copies.get(0));
        return library;
    }

    /** Returns 0 if a row failed. */
    public interface CastCallback extends Callback {
        byte cast(Pointer info, long rows, Pointer input, Pointer output);
    }

    public interface FunctionCallback extends Callback {
        void call(Pointer info, Pointer arguments, Pointer output);
    }

    static native Pointer duckdb_create_logical_type(int id);

    static native void duckdb_destroy_logical_type(PointerByReference type);

    static native Pointer duckdb_create_cast_function();

    static native void duckdb_cast_function_set_source_type(Pointer cast, Pointer type);

    static native void duckdb_cast_function_set_target_type(Pointer cast, Pointer type);

    static native void duckdb_cast_function_set_implicit_cast_cost(Pointer cast, long cost);

    static native void duckdb_cast_function_set_function(Pointer cast, CastCallback callback);

    static native int duckdb_cast_function_get_cast_mode(Pointer info);

    static native void duckdb_cast_function_set_error(Pointer info, byte[] message);

    static native int duckdb_register_cast_function(Pointer connection, Pointer cast);

    static native void duckdb_destroy_cast_function(PointerByReference cast);

    static native Pointer duckdb_create_scalar_function();

    static native void duckdb_scalar_function_set_name(Pointer function, byte[] name);

    static native void duckdb_scalar_function_add_parameter(Pointer function, Pointer type);

    static native void duckdb_scalar_function_set_return_type(Pointer function, Pointer type);

    static native void duckdb_scalar_function_set_function(Pointer function, FunctionCallback callback);

    static native void duckdb_scalar_function_set_error(Pointer info, byte[] message);

    static native int duckdb_register_scalar_function(Pointer connection, Pointer function);

    static native void duckdb_destroy_scalar_function(PointerByReference function);

    static native long duckdb_data_chunk_get_size(Pointer chunk);

    static native Pointer duckdb_data_chunk_get_vector(Pointer chunk, long column);

    static native int duckdb_v2_scalar_function_exec_get_row_count(Pointer info, long[] rows, @Nullable Pointer error);

    static native int duckdb_v2_scalar_function_exec_get_arg(
            Pointer info, int index, long[] vector, @Nullable Pointer error);

    static native int duckdb_v2_scalar_function_exec_get_result(Pointer info, long[] vector, @Nullable Pointer error);

    /** {@code view} receives pointers to the values, their validity and the selection, and then a count. */
    static native int duckdb_v2_vector_get_view(Pointer vector, long[] view, @Nullable Pointer error);

    static native Pointer duckdb_vector_get_data(Pointer vector);

    /** Returns the validity bitmap, or null if no row is NULL. */
    static native @Nullable Pointer duckdb_vector_get_validity(Pointer vector);

    static native void duckdb_vector_ensure_validity_writable(Pointer vector);

    static native void duckdb_vector_assign_string_element_len(Pointer vector, long row, byte[] text, long length);
}
