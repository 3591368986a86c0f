package io.hdmcp.engine.address;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import com.sun.jna.Native;
import io.hdmcp.model.error.SetupException;
import java.nio.ByteOrder;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * Stops the engine with a clear error if the DuckDB driver is not the verified one. The address type relies on private
 * parts of the JDBC driver: the field {@code connRef}, the memory that it points to, the name of the library's
 * temporary copy, and the layout of DuckDB's vectors and functions. With another driver, that code could crash the
 * process or return wrong addresses.
 */
public final class DriverCheck {
    /** Change this only after checking this package, NativeConnection and FunctionDenyList against the new driver. */
    private static final String VERIFIED_VERSION = "v2.0.0";

    /** Exercises a cast in each direction, an operator, a NULL, and a function that is declared infallible. */
    private static final String SELF_TEST = """
            SELECT concat_ws(' ', (a + 1)::VARCHAR, ip_prefix(a, 25), coalesce(family(b), 0))
            FROM (VALUES (3405803976::UUID, NULL::UUID)) t(a, b)""";

    private static final String SELF_TEST_RESULT = "203.0.113.201 203.0.113.128/25 0";

    private DriverCheck() {}

    /** Must be called before any of the driver's native pointers is dereferenced. */
    public static void requireVerified(String duckDbVersion) {
        if (!duckDbVersion.equals(VERIFIED_VERSION)) {
            throw unsupported("it is DuckDB " + duckDbVersion + " and not " + VERIFIED_VERSION);
        }
        if (Native.POINTER_SIZE != Long.BYTES || !ByteOrder.nativeOrder().equals(LITTLE_ENDIAN)) {
            throw unsupported("this platform is not 64-bit and little-endian");
        }
    }

    public static void requireWorkingAddresses(Statement statement) throws SQLException {
        try (ResultSet row = statement.executeQuery(SELF_TEST)) {
            row.next();
            if (!SELF_TEST_RESULT.equals(row.getString(1))) {
                throw unsupported("the address self-test returned the wrong result " + row.getString(1));
            }
        }
    }

    public static SetupException unsupported(String reason) {
        return new SetupException("The address type does not work with this DuckDB driver, because " + reason
                + ". Use the driver that hd-mcp was built with, on a platform that docs/reference/limits.md lists.");
    }
}
