package io.hdmcp.engine.address;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Callback;
import com.sun.jna.Function;
import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import io.hdmcp.model.error.Failure;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A scalar function that is declared to DuckDB as unable to fail. Where a segment stores a column as a dictionary,
 * DuckDB evaluates such a function once for each dictionary entry, and then groups by the entries.
 *
 * <p>Only version 2 of the C API can make that declaration, and the JDBC driver has no version 2 handles. This class
 * therefore relies on the memory layout of the pinned DuckDB release: connections and vectors are the same objects in
 * both API versions, and a function begins with a pointer to its database.
 */
final class InfallibleFunction implements Callback {
    private static final int FALLIBILITY_PROPERTY = 0x10200;
    private static final int INFALLIBLE = 0x10200;
    private static final int POSITIONAL_ONLY = 0;
    private static final int ANY_ERROR = 1;
    /** The C interface creates types and functions only through a factory. This one belongs to an empty database. */
    private static final Pointer FACTORY =
            create("instance_get_factory", create("instance_create", create("environment_create")));

    private final List<String> parameterTypes;
    private final NativeType<?> resultType;
    private final Body body;

    /** Writes every row's result, which is a BIGINT, a VARCHAR or an address. */
    interface Body {
        void write(VectorView[] in, NativeVector out, int rows);
    }

    InfallibleFunction(List<String> parameterTypes, NativeType<?> resultType, Body body) {
        this.parameterTypes = parameterTypes;
        this.resultType = resultType;
        this.body = body;
    }

    /** Returns one row's result. Is never called for a row that has a NULL argument. */
    interface RowBody<R> {
        @Nullable
        R resultOf(VectorView[] in, int row);
    }

    /** Creates a function that returns NULL if any argument is NULL. */
    static <R> InfallibleFunction of(List<String> parameterTypes, NativeType<R> result, RowBody<R> body) {
        return new InfallibleFunction(parameterTypes, result, (in, out, rows) -> {
            for (int row = 0; row < rows; row++) {
                result.write(out, row, hasNull(in, row) ? null : body.resultOf(in, row));
            }
        });
    }

    private static boolean hasNull(VectorView[] arguments, int row) {
        for (VectorView argument : arguments) {
            if (argument.isNull(row)) {
                return true;
            }
        }
        return false;
    }

    /** This object must stay reachable for as long as the database is open. */
    void register(Pointer database, Pointer connection, String name) {
        Pointer function = create("scalar_function_create", FACTORY);
        // The function can be moved to another database, because it uses only built-in types.
        function.setPointer(0, database);
        Pointer signature = create("scalar_function_get_signature", function);
        call("scalar_function_set_name", function, text(name));
        for (int i = 0; i < parameterTypes.size(); i++) {
            Memory parameterName = text("p" + i);
            withType(
                    parameterTypes.get(i),
                    type -> call(
                            "function_signature_add_parameter", signature, parameterName, type, null, POSITIONAL_ONLY));
        }
        withType(resultType.name(), type -> call("function_signature_set_return_type", signature, type));
        call("scalar_function_set_property", function, FALLIBILITY_PROPERTY, INFALLIBLE);
        call("scalar_function_set_exec_callback", function, this);
        call("connection_register_scalar_function", connection, function);
        call("scalar_function_destroy", new PointerByReference(function));
    }

    /** Called by DuckDB for each vector of rows. */
    public void callback(Pointer info, Pointer context, Pointer error) {
        // JNA only logs an exception that escapes a callback, and DuckDB would then use rows that were never written.
        try {
            long[] value = new long[1];
            FunctionRegistry.check(DuckDbCApi.duckdb_v2_scalar_function_exec_get_row_count(info, value, null));
            int rows = (int) value[0];
            VectorView[] in = new VectorView[parameterTypes.size()];
            for (int i = 0; i < in.length; i++) {
                FunctionRegistry.check(DuckDbCApi.duckdb_v2_scalar_function_exec_get_arg(info, i, value, null));
                in[i] = new VectorView(new Pointer(value[0]));
            }
            FunctionRegistry.check(DuckDbCApi.duckdb_v2_scalar_function_exec_get_result(info, value, null));
            NativeVector out = resultType.vector(new Pointer(value[0]), rows);
            body.write(in, out, rows);
            out.finish();
        } catch (RuntimeException | Error failed) {
            call("error_info_set_code", error.getPointer(0), ANY_ERROR);
            call(
                    "error_info_set_text",
                    error.getPointer(0),
                    text(Failure.from(failed).text()));
        }
    }

    private static void withType(String name, Consumer<Pointer> use) {
        Pointer logical = create("factory_create_type_from_text", FACTORY, text(name));
        use.accept(logical);
        call("logical_type_destroy", new PointerByReference(logical));
    }

    /** Allocates a {@code duckdb_v2_str}, which is a pointer and a length, followed by the bytes that it points to. */
    private static Memory text(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        Memory memory = new Memory(16L + bytes.length);
        memory.setLong(0, Pointer.nativeValue(memory) + 16);
        memory.setLong(8, bytes.length);
        memory.write(16, bytes, 0, bytes.length);
        return memory;
    }

    /**
     * Calls a C function that returns a handle through the parameter after {@code arguments}, and returns that handle.
     */
    private static Pointer create(String name, @Nullable Object... arguments) {
        PointerByReference handle = new PointerByReference();
        @Nullable Object[] all = Arrays.copyOf(arguments, arguments.length + 1);
        all[arguments.length] = handle;
        call(name, all);
        return handle.getValue();
    }

    /**
     * Calls a version 2 C function, passing NULL for its last parameter, which would receive the details of an error.
     */
    private static void call(String name, @Nullable Object... arguments) {
        Function function = DuckDbCApi.LIBRARY.getFunction("duckdb_v2_" + name);
        FunctionRegistry.check(function.invokeInt(Arrays.copyOf(arguments, arguments.length + 1)));
    }
}
