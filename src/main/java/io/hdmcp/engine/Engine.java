package io.hdmcp.engine;

import io.hdmcp.config.Settings;
import io.hdmcp.failure.SetupException;
import io.hdmcp.sql.AddressFunctions;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.ZoneOffset;
import java.util.Properties;
import java.util.TimeZone;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.duckdb.DuckDBConnection;

/** The one DuckDB instance, locked down, and the worker pool that every use of it runs on. */
public final class Engine {

    private final Vertx vertx;
    private final Workers workers;
    private final DuckDBConnection database;
    private final BufferAllocator arrowMemory = new RootAllocator();
    private final Path spillFolder;

    private Engine(Vertx vertx, DuckDBConnection database, Path spillFolder) {
        this.vertx = vertx;
        this.workers = new Workers(vertx);
        this.database = database;
        this.spillFolder = spillFolder;
    }

    /** Blocks. */
    public static Engine open(Vertx vertx, Settings.Memory memory) throws SQLException {
        // The driver passes timestamps in lists and structs through the JVM's zone, where an hour may not exist.
        TimeZone.setDefault(TimeZone.getTimeZone(ZoneOffset.UTC));
        Path spillFolder = privateFolderIn(memory.spillParent());
        Properties options = new Properties();
        options.setProperty("jdbc_stream_results", "true");
        options.setProperty("memory_limit", memory.bytes() + "B");
        options.setProperty("temp_directory", spillFolder.toString());
        options.setProperty("autoinstall_known_extensions", "false");
        options.setProperty("autoload_known_extensions", "false");
        // Otherwise one statement that meets a bug in DuckDB would end every caller's fetches until a restart.
        options.setProperty("disable_database_invalidation", "true");
        DuckDBConnection database = (DuckDBConnection) DriverManager.getConnection("jdbc:duckdb:", options);
        JavaFunctions.register(database);
        try (Statement setup = database.createStatement()) {
            setup.execute(AddressFunctions.MACROS);
            // Given as an option, this reads back as set but is not enforced.
            setup.execute("SET max_temp_directory_size = '" + memory.spillBytes() + "B'");
            setup.execute("SET GLOBAL TimeZone = 'UTC'");
            setup.execute("SET GLOBAL Calendar = 'gregorian'");
            setup.execute("SET enable_external_access = false");
            setup.execute("SET lock_configuration = true");
        }
        return new Engine(vertx, database, spillFolder);
    }

    private static Path privateFolderIn(Path parent) {
        try {
            return Files.createTempDirectory(Files.createDirectories(parent), "hd-mcp-spill-");
        } catch (IOException unwritable) {
            throw new SetupException(
                    "Cannot make a spill folder (" + unwritable + "). Set HD_MCP_SPILL_DIR to a writable folder.");
        }
    }

    public Workspace newWorkspace() {
        return new Workspace(vertx, workers, () -> new Tables(database.duplicate(), arrowMemory));
    }

    /** Blocks. Every workspace must have been closed. */
    public void close() throws SQLException, InterruptedException {
        // Closing would wait for a statement that no interrupt can stop.
        if (workers.stop()) {
            database.close();
            arrowMemory.close();
        }
        vertx.fileSystem().deleteRecursiveBlocking(spillFolder.toString());
    }
}
