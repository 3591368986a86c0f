package io.hdmcp.engine;

import io.hdmcp.config.Settings;
import io.hdmcp.engine.duckdb.DuckDbInstance;
import io.hdmcp.engine.duckdb.DuckDbSession;
import io.hdmcp.engine.duckdb.SchemaOnlyPlanner;
import io.hdmcp.model.error.SetupException;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.TimeZone;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/** The DuckDB instance that holds every fetch, and the worker pool that every use of it runs on. */
public final class Engine {
    private final Vertx vertx;
    private final WorkerPool workers;
    private final DuckDbInstance database;
    private final SchemaOnlyPlanner planner;
    private final BufferAllocator arrowMemory = new RootAllocator();
    private final Path spillFolder;

    /** Blocks. */
    public Engine(Vertx vertx, Settings.Memory memory) throws SQLException {
        // The driver passes timestamps in lists and structs through the JVM's zone, where an hour may not exist.
        TimeZone.setDefault(TimeZone.getTimeZone(ZoneOffset.UTC));
        this.vertx = vertx;
        this.spillFolder = createSpillFolder(memory.spillParent());
        this.database = new DuckDbInstance(Map.of(
                "memory_limit",
                memory.bytes() + "B",
                "temp_directory",
                spillFolder.toString(),
                "max_temp_directory_size",
                memory.spillBytes() + "B"));
        this.planner = new SchemaOnlyPlanner(database);
        this.workers = new WorkerPool(vertx);
    }

    /** Blocks while the driver copies its native library to the temp folder, as it does on first use. */
    public static void unpackLibrary() throws SQLException {
        DriverManager.getConnection("jdbc:duckdb:").close();
    }

    private static Path createSpillFolder(Path parent) {
        try {
            return Files.createTempDirectory(Files.createDirectories(parent), "hd-mcp-spill-");
        } catch (IOException unwritable) {
            throw new SetupException(
                    "Cannot make a spill folder (" + unwritable + "). Set HD_MCP_SPILL_DIR to a writable folder.");
        }
    }

    /** Jobs that are waiting for a worker. */
    public int queued() {
        return workers.queued();
    }

    public FetchWorkspace newWorkspace() {
        return new FetchWorkspace(vertx, workers, () -> new DuckDbSession(database.connect(), planner, arrowMemory));
    }

    /** Blocks. Every workspace must have been closed. */
    public void close() throws SQLException, InterruptedException {
        // Closing would wait for a statement that no interrupt can stop.
        if (workers.stop()) {
            database.close();
            planner.close();
            arrowMemory.close();
        }
        vertx.fileSystem().deleteRecursiveBlocking(spillFolder.toString());
    }
}
