package io.hdmcp.engine.duckdb;

import io.hdmcp.engine.address.DriverCheck;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import org.duckdb.DuckDBConnection;

/** Uses reflection to reach the driver's private handle of a connection. The connection must be open. */
final class NativeConnection {
    final ByteBuffer handleBuffer;
    private final Method interrupt;

    NativeConnection(DuckDBConnection connection) {
        try {
            Field handle = DuckDBConnection.class.getDeclaredField("connRef");
            handle.setAccessible(true);
            handleBuffer = (ByteBuffer) handle.get(connection);
            interrupt = Class.forName("org.duckdb.DuckDBNative")
                    .getDeclaredMethod("duckdb_jdbc_interrupt", ByteBuffer.class);
            interrupt.setAccessible(true);
        } catch (ReflectiveOperationException | ClassCastException changed) {
            throw DriverCheck.unsupported("its private members have changed (" + changed + ")");
        }
    }

    /**
     * Interrupts the running statement, without blocking. {@link java.sql.Statement#cancel} is unsuitable: the driver
     * ignores it while a streamed result is being read, and otherwise waits for a lock that the statement may hold.
     */
    void interrupt() {
        try {
            interrupt.invoke(null, handleBuffer);
        } catch (ReflectiveOperationException failed) {
            throw new LinkageError("Could not interrupt DuckDB", failed);
        }
    }
}
