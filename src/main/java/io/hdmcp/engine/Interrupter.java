package io.hdmcp.engine;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import org.duckdb.DuckDBConnection;

/**
 * Stops whatever a connection is running, without blocking. {@link Statement#cancel} will not do: the driver ignores
 * it while a streamed result is being read, and otherwise waits for a lock that the statement may hold.
 */
final class Interrupter {
    private final Method interrupt;
    private final Object nativeConnection;

    Interrupter(DuckDBConnection connection) {
        try {
            Field handle = DuckDBConnection.class.getDeclaredField("connRef");
            handle.setAccessible(true);
            nativeConnection = handle.get(connection);
            interrupt = Class.forName("org.duckdb.DuckDBNative")
                    .getDeclaredMethod("duckdb_jdbc_interrupt", ByteBuffer.class);
            interrupt.setAccessible(true);
        } catch (ReflectiveOperationException changed) {
            throw new LinkageError("This DuckDB driver has no interrupt where expected", changed);
        }
    }

    /** The connection must be open. */
    void interrupt() {
        try {
            interrupt.invoke(null, nativeConnection);
        } catch (ReflectiveOperationException failed) {
            throw new LinkageError("Could not interrupt DuckDB", failed);
        }
    }
}
