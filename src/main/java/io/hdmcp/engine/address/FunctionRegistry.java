package io.hdmcp.engine.address;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Callback;
import com.sun.jna.CallbackThreadInitializer;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import io.hdmcp.model.error.Failure;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Registers casts and functions written in Java with one database. Each returns NULL for a NULL argument, and reports
 * an error by throwing a {@link Failure}. The registry must stay reachable while the database is open, or its callbacks
 * would be freed.
 */
public final class FunctionRegistry {
    /** The cost of a cast that DuckDB applies only where the SQL asks for it, or where two types must be compared. */
    public static final long EXPLICIT_CAST_COST = -1;

    private static final int TRY_CAST = 1;

    /** Keeps DuckDB's threads attached to the JVM, because attaching a thread costs more than the callback itself. */
    private static final CallbackThreadInitializer STAY_ATTACHED =
            new CallbackThreadInitializer(true, false, "duckdb-task");

    private final Pointer database;
    private final Pointer connection;
    private final List<Callback> callbacks = new ArrayList<>();

    /** Writes one row's result. Is never called for a row that has a NULL argument. */
    private interface RowBody {
        void write(NativeVector[] in, NativeVector out, int row);
    }

    /**
     * {@code handleBuffer} is the driver's {@code ConnectionHolder}: a shared pointer to the database, then the
     * connection.
     */
    public FunctionRegistry(ByteBuffer handleBuffer) {
        Pointer holder = Native.getDirectBufferPointer(handleBuffer);
        // The driver's database is a DuckDB object, which begins with a shared pointer to the instance.
        this.database = holder.getPointer(0).getPointer(0);
        this.connection = holder.getPointer(2L * Native.POINTER_SIZE);
    }

    /**
     * Replaces DuckDB's own cast between the two types. When several implicit casts could make a call's arguments fit,
     * DuckDB picks the lowest {@code cost}.
     */
    public <A, R> void registerCast(NativeType<A> from, NativeType<R> to, long cost, Function<A, R> body) {
        DuckDbCApi.CastCallback callback = (info, rows, input, output) -> {
            boolean succeeded = true;
            NativeVector in = from.vector(input, (int) rows);
            NativeVector out = to.vector(output, (int) rows);
            for (int row = 0; row < rows; row++) {
                try {
                    if (in.isNull(row)) {
                        out.setNull(row);
                    } else {
                        to.writer.write(out, row, body.apply(from.reader.read(in, row)));
                    }
                } catch (RuntimeException | Error failed) {
                    succeeded = false;
                    DuckDbCApi.duckdb_cast_function_set_error(info, message(failed));
                    out.setNull(row);
                    if (DuckDbCApi.duckdb_cast_function_get_cast_mode(info) != TRY_CAST) {
                        break;
                    }
                }
            }
            out.finish();
            return (byte) (succeeded ? 1 : 0);
        };
        Pointer cast = DuckDbCApi.duckdb_create_cast_function();
        withType(from, type -> DuckDbCApi.duckdb_cast_function_set_source_type(cast, type));
        withType(to, type -> DuckDbCApi.duckdb_cast_function_set_target_type(cast, type));
        DuckDbCApi.duckdb_cast_function_set_implicit_cast_cost(cast, cost);
        DuckDbCApi.duckdb_cast_function_set_function(cast, retain(callback));
        check(DuckDbCApi.duckdb_register_cast_function(connection, cast));
        DuckDbCApi.duckdb_destroy_cast_function(new PointerByReference(cast));
    }

    /**
     * Registers a function. If DuckDB already has the name, such as {@code &}, the function is added as an overload.
     */
    public <A, R> void registerFunction(
            String name, NativeType<A> a, NativeType<R> result, Function<A, @Nullable R> body) {
        register(
                name,
                List.of(a),
                result,
                (in, out, row) -> result.write(out, row, body.apply(a.reader.read(in[0], row))));
    }

    public <A, B, R> void registerFunction(
            String name, NativeType<A> a, NativeType<B> b, NativeType<R> result, BiFunction<A, B, @Nullable R> body) {
        register(
                name,
                List.of(a, b),
                result,
                (in, out, row) ->
                        result.write(out, row, body.apply(a.reader.read(in[0], row), b.reader.read(in[1], row))));
    }

    void registerInfallible(String name, InfallibleFunction function) {
        retain(function).register(database, connection, name);
    }

    private void register(String name, List<NativeType<?>> parameters, NativeType<?> result, RowBody body) {
        DuckDbCApi.FunctionCallback callback = (info, arguments, output) -> {
            // JNA only logs an exception that escapes a callback, and DuckDB would then use rows that were never
            // written.
            try {
                int rows = (int) DuckDbCApi.duckdb_data_chunk_get_size(arguments);
                NativeVector[] in = new NativeVector[parameters.size()];
                Arrays.setAll(
                        in, i -> parameters.get(i).vector(DuckDbCApi.duckdb_data_chunk_get_vector(arguments, i), rows));
                NativeVector out = result.vector(output, rows);
                for (int row = 0; row < rows; row++) {
                    if (hasNull(in, row)) {
                        out.setNull(row);
                    } else {
                        body.write(in, out, row);
                    }
                }
                out.finish();
            } catch (RuntimeException | Error failed) {
                DuckDbCApi.duckdb_scalar_function_set_error(info, message(failed));
            }
        };
        Pointer function = DuckDbCApi.duckdb_create_scalar_function();
        DuckDbCApi.duckdb_scalar_function_set_name(function, Native.toByteArray(name, UTF_8));
        parameters.forEach(parameter ->
                withType(parameter, type -> DuckDbCApi.duckdb_scalar_function_add_parameter(function, type)));
        withType(result, type -> DuckDbCApi.duckdb_scalar_function_set_return_type(function, type));

        DuckDbCApi.duckdb_scalar_function_set_function(function, retain(callback));
        check(DuckDbCApi.duckdb_register_scalar_function(connection, function));
        DuckDbCApi.duckdb_destroy_scalar_function(new PointerByReference(function));
    }

    private static boolean hasNull(NativeVector[] arguments, int row) {
        for (NativeVector argument : arguments) {
            if (argument.isNull(row)) {
                return true;
            }
        }
        return false;
    }

    private static byte[] message(Throwable failed) {
        return Native.toByteArray(Failure.from(failed).text(), UTF_8);
    }

    private <C extends Callback> C retain(C callback) {
        callbacks.add(callback);
        Native.setCallbackThreadInitializer(callback, STAY_ATTACHED);
        return callback;
    }

    private static void withType(NativeType<?> type, Consumer<Pointer> use) {
        Pointer logical = DuckDbCApi.duckdb_create_logical_type(type.id);
        use.accept(logical);
        DuckDbCApi.duckdb_destroy_logical_type(new PointerByReference(logical));
    }

    static void check(int state) {
        if (state != 0) {
            throw new IllegalStateException("DuckDB's C interface returned error code " + state);
        }
    }
}
