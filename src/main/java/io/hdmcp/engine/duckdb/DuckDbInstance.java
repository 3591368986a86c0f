package io.hdmcp.engine.duckdb;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;
import static java.util.stream.Collectors.joining;

import io.hdmcp.engine.address.AddressLookups;
import io.hdmcp.engine.address.AddressType;
import io.hdmcp.engine.address.DriverCheck;
import io.hdmcp.engine.address.FunctionRegistry;
import io.hdmcp.engine.address.NativeType;
import io.hdmcp.engine.address.PrefixFunctions;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.duckdb.DuckDBConnection;

/**
 * A DuckDB instance that has the address type and runs in UTC. SQL cannot load extensions, change settings, or access
 * files outside the allowed folders.
 */
public final class DuckDbInstance {
    final AddressLookups lookups;
    private final DuckDBConnection root;

    @SuppressWarnings({"unused", "FieldCanBeLocal"}) // Keeps the callbacks from being freed.
    private final FunctionRegistry registry;

    /**
     * Opens the instance, and blocks. {@code settings} are applied with SET, because some have no effect as connection
     * options.
     */
    public DuckDbInstance(Map<String, String> settings, List<String> readableFolders, AddressLookups lookups)
            throws SQLException {
        this.lookups = lookups;
        Properties options = new Properties();
        options.setProperty("autoinstall_known_extensions", "false");
        options.setProperty("autoload_known_extensions", "false");
        // By default, an internal error in one statement invalidates the database, which would break every caller's
        // fetches until a restart.
        options.setProperty("disable_database_invalidation", "true");
        root = (DuckDBConnection) DriverManager.getConnection("jdbc:duckdb:", options);
        DriverCheck.requireVerified(root.getMetaData().getDatabaseProductVersion());
        registry = new FunctionRegistry(new NativeConnection(root).handleBuffer);
        AddressType.register(registry);
        lookups.register(registry);

        // Without this cast, a TIMESTAMP_NS cannot be compared with now().
        registry.registerCast(
                NativeType.TIMESTAMPTZ, NativeType.TIMESTAMP_NS, AddressType.TO_ADDRESS_COST, DuckDbInstance::nanos);
        try (Statement setup = root.createStatement()) {
            setup.execute(AddressType.MACROS + PrefixFunctions.MACROS);
            DriverCheck.requireWorkingAddresses(setup);
            for (Map.Entry<String, String> setting : settings.entrySet()) {
                setup.execute("SET GLOBAL " + setting.getKey() + " = " + SqlNames.literal(setting.getValue()));
            }
            setup.execute("SET GLOBAL TimeZone = 'UTC'");
            setup.execute("SET GLOBAL Calendar = 'gregorian'");
            setup.execute("SET allowed_configs = ['" + DuckDbSession.STREAM_RESULTS_SETTING + "']");
            setup.execute(readableFolders.stream()
                    .map(SqlNames::literal)
                    .collect(joining(", ", "SET allowed_directories = [", "]")));
            setup.execute("SET enable_external_access = false");
            setup.execute("SET lock_configuration = true");
        }
    }

    private static long nanos(long micros) {
        if (Math.abs(micros) == Long.MAX_VALUE) {
            return micros;
        }
        if (Math.abs(micros) > Long.MAX_VALUE / 1000) {
            throw new Failure(INVALID_SQL, "A TIMESTAMP_NS holds only the years 1678 to 2261. Use a time within them.");
        }
        return micros * 1000;
    }

    public DuckDBConnection connect() throws SQLException {
        return root.duplicate();
    }
}
