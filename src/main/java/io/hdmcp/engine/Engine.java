package io.hdmcp.engine;

import io.hdmcp.config.Settings;
import io.hdmcp.engine.duckdb.DuckDbInstance;
import io.hdmcp.engine.duckdb.DuckDbSession;
import io.hdmcp.engine.duckdb.SchemaOnlyPlanner;
import io.hdmcp.engine.duckdb.TableCache;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.segment.ProcessFolder;
import io.hdmcp.segment.SegmentWriter;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.Map;
import java.util.TimeZone;
import java.util.stream.Stream;

/** The DuckDB instance that evaluates callers' SQL over segments, and the worker pool that every use of it runs on. */
public final class Engine {
    private final Vertx vertx;
    private final WorkerPool workers;
    private final DuckDbInstance database;
    private final SchemaOnlyPlanner planner;
    private final ProcessFolder spillFolder;
    private final SegmentWriter writer;
    private final TableCache tableCache;

    /** Blocks. The engine can read segments in its own spill folder and in {@code segmentFolders}, and no other file. */
    public Engine(Vertx vertx, Settings.Memory memory, Collection<Path> segmentFolders) throws SQLException {
        // The driver passes timestamps in lists and structs through the JVM's zone, where an hour may not exist.
        TimeZone.setDefault(TimeZone.getTimeZone(ZoneOffset.UTC));
        this.vertx = vertx;
        this.spillFolder = createSpillFolder(memory.spillParent());
        this.database = new DuckDbInstance(
                Map.of(
                        "memory_limit",
                        memory.bytes() + "B",
                        "temp_directory",
                        spillFolder.path().toString(),
                        "max_temp_directory_size",
                        memory.spillBytes() + "B",

                        // This cache would keep an entry for every segment that was ever read.
                        "enable_external_file_cache",
                        "false",
                        // Segments are local files, for which threads that read ahead cost more than they save.
                        "async_threads",
                        "0"),
                Stream.concat(Stream.of(spillFolder.path()), segmentFolders.stream())
                        .toList());
        this.planner = new SchemaOnlyPlanner(database);
        this.writer = new SegmentWriter(spillFolder, SegmentWriter.Effort.LOW);
        this.tableCache = new TableCache(memory.bytes(), System::nanoTime);
        this.workers = new WorkerPool(vertx);
    }

    private static ProcessFolder createSpillFolder(Path parent) {
        try {
            return new ProcessFolder(parent);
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
        return new FetchWorkspace(
                vertx, workers, writer, evict -> new DuckDbSession(database, planner, tableCache.newShare(evict)));
    }

    /** Blocks. Every workspace must have been closed. */
    public void close() throws SQLException, InterruptedException, IOException {
        try (spillFolder) {
            // Closing would wait for a statement that no interrupt can stop.
            if (workers.stop()) {
                database.close();
                planner.close();
                writer.close();
            }
        }
    }
}
