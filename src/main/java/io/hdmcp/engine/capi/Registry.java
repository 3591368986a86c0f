package io.hdmcp.engine.capi;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Callback;
import com.sun.jna.CallbackThreadInitializer;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import io.hdmcp.failure.Failure;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Adds casts and functions, written in Java, to one database. They give NULL for NULL, and fail a row by throwing a
 * {@link Failure}. It must stay reachable while the database is open, or its callbacks would be freed.
 */
public final class Registry {
    /** The cost of a cast that is made only where it is written, or where two types must be compared. */
    public static final long EXPLICIT_CAST_COST = -1;

    private static final int TRY_CAST = 1;

    /** DuckDB's threads stay attached to the JVM, as attaching costs more than a call. */
    private static final CallbackThreadInitializer STAY_ATTACHED =
            new CallbackThreadInitializer(true, false, "duckdb-task");

    private final Pointer connection;
    private final List<Callback> callbacks = new ArrayList<>();

    public interface TriFunction<A, B, C, R> {
        R apply(A first, B second, C third);
    }

    /** Writes one row's result. None of its arguments is NULL. */
    private interface RowBody {
        void write(Vector[] in, Vector out, int row);
    }

    /** {@code handleBuffer} is the driver's {@code ConnectionHolder}: a shared pointer to the database, then the connection. */
    public Registry(ByteBuffer handleBuffer) {
        this.connection = Native.getDirectBufferPointer(handleBuffer).getPointer(2L * Native.POINTER_SIZE);
    }

    /** Takes the place of DuckDB's own cast between the two. Of the casts that would make a call fit, the cheapest wins. */
    public <A, R> void registerCast(Type<A> from, Type<R> to, long cost, Function<A, R> body) {
        CApi.CastCallback callback = (info, rows, input, output) -> {
            boolean succeeded = true;
            Vector in = from.vector(input, (int) rows);
            Vector out = to.vector(output, (int) rows);
            for (int row = 0; row < rows; row++) {
                try {
                    if (in.isNull(row)) {
                        out.setNull(row);
                    } else {
                        to.writer.write(out, row, body.apply(from.reader.read(in, row)));
                    }
                } catch (RuntimeException | Error failed) {
                    succeeded = false;
                    CApi.duckdb_cast_function_set_error(info, message(failed));
                    out.setNull(row);
                    if (CApi.duckdb_cast_function_get_cast_mode(info) != TRY_CAST) {
                        break;
                    }
                }
            }
            return (byte) (succeeded ? 1 : 0);
        };
        Pointer cast = CApi.duckdb_create_cast_function();
        withType(from, type -> CApi.duckdb_cast_function_set_source_type(cast, type));
        withType(to, type -> CApi.duckdb_cast_function_set_target_type(cast, type));
        CApi.duckdb_cast_function_set_implicit_cast_cost(cast, cost);
        CApi.duckdb_cast_function_set_function(cast, retain(callback));
        check(CApi.duckdb_register_cast_function(connection, cast));
        CApi.duckdb_destroy_cast_function(new PointerByReference(cast));
    }

    /** A name that DuckDB has, such as {@code &}, gains an overload. */
    public <A, R> void registerFunction(String name, Type<A> a, Type<R> result, Function<A, R> body) {
        register(
                name,
                List.of(a),
                result,
                (in, out, row) -> result.writer.write(out, row, body.apply(a.reader.read(in[0], row))));
    }

    public <A, B, R> void registerFunction(
            String name, Type<A> a, Type<B> b, Type<R> result, BiFunction<A, B, R> body) {
        register(
                name,
                List.of(a, b),
                result,
                (in, out, row) -> result.writer.write(
                        out, row, body.apply(a.reader.read(in[0], row), b.reader.read(in[1], row))));
    }

    public <A, B, C, R> void registerFunction(
            String name, Type<A> a, Type<B> b, Type<C> c, Type<R> result, TriFunction<A, B, C, R> body) {
        register(
                name,
                List.of(a, b, c),
                result,
                (in, out, row) -> result.writer.write(
                        out,
                        row,
                        body.apply(a.reader.read(in[0], row), b.reader.read(in[1], row), c.reader.read(in[2], row))));
    }

    /** A function of a DOUBLE, which may not be NULL. It is true once {@code check} has passed all its rows together. It is never folded. */
    public void registerSizeCheck(String name, Consumer<double[]> check) {
        register(name, List.of(Type.DOUBLE), Type.BOOLEAN, true, (in, out, row) -> {
            if (row == 0) {
                double[] all = new double[out.values.capacity()];
                in[0].values.asDoubleBuffer().get(all);
                check.accept(all);
            }
            Type.BOOLEAN.writer.write(out, row, true);
        });
    }

    private void register(String name, List<Type<?>> parameters, Type<?> result, RowBody body) {
        register(name, parameters, result, false, body);
    }

    private void register(String name, List<Type<?>> parameters, Type<?> result, boolean isVolatile, RowBody body) {
        CApi.FunctionCallback callback = (info, arguments, output) -> {
            // JNA would only log what escapes, and the engine would go on with unwritten rows.
            try {
                int rows = (int) CApi.duckdb_data_chunk_get_size(arguments);
                Vector[] in = new Vector[parameters.size()];
                Arrays.setAll(in, i -> parameters.get(i).vector(CApi.duckdb_data_chunk_get_vector(arguments, i), rows));
                Vector out = result.vector(output, rows);
                for (int row = 0; row < rows; row++) {
                    if (hasNull(in, row)) {
                        out.setNull(row);
                    } else {
                        body.write(in, out, row);
                    }
                }
            } catch (RuntimeException | Error failed) {
                CApi.duckdb_scalar_function_set_error(info, message(failed));
            }
        };
        Pointer function = CApi.duckdb_create_scalar_function();
        CApi.duckdb_scalar_function_set_name(function, Native.toByteArray(name, UTF_8));
        parameters.forEach(
                parameter -> withType(parameter, type -> CApi.duckdb_scalar_function_add_parameter(function, type)));
        withType(result, type -> CApi.duckdb_scalar_function_set_return_type(function, type));
        if (isVolatile) {
            CApi.duckdb_scalar_function_set_volatile(function);
        }
        CApi.duckdb_scalar_function_set_function(function, retain(callback));
        check(CApi.duckdb_register_scalar_function(connection, function));
        CApi.duckdb_destroy_scalar_function(new PointerByReference(function));
    }

    private static boolean hasNull(Vector[] arguments, int row) {
        for (Vector argument : arguments) {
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

    private static void withType(Type<?> type, Consumer<Pointer> use) {
        Pointer logical = CApi.duckdb_create_logical_type(type.id);
        use.accept(logical);
        CApi.duckdb_destroy_logical_type(new PointerByReference(logical));
    }

    private static void check(int state) {
        if (state != 0) {
            throw new IllegalStateException("DuckDB refused a cast or function");
        }
    }
}
