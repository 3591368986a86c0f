package io.hdmcp.engine;

import io.hdmcp.config.Settings;
import io.hdmcp.engine.process.EngineLauncher;
import io.hdmcp.engine.process.EngineSupervisor;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.runtime.FairQueue;
import io.hdmcp.runtime.Timers;
import io.hdmcp.segment.ProcessFolder;
import io.hdmcp.segment.SegmentWriter;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Creates a workspace for each fetch, and owns what the workspaces share: the engine processes, the spill folder and
 * the segment writer.
 */
public final class Engine {
    /**
     * Exceeds the number of cores, so that no core idles while the event loop takes a result and sends the next job.
     */
    private static final int SLOTS = 2 * Runtime.getRuntime().availableProcessors();

    private static final int MAX_SLOTS = Math.max(32, 2 * SLOTS);

    private final Vertx vertx;
    private final ProcessFolder spillFolder;
    /**
     * Shared by SQL statements and the service's own jobs, such as writing segments, because both use the same cores.
     */
    private final FairQueue slots;

    private final WorkerPool workers;
    private final EngineSupervisor supervisor;
    private final CompletableFuture<Void> ready;
    private final boolean hasAddressDatabases;
    private @Nullable SegmentWriter writer;

    private Engine(Vertx vertx, Settings settings, EngineLauncher launcher) {
        Settings.Memory memory = settings.memory();
        this.vertx = vertx;
        this.spillFolder = createSpillFolder(memory.spillParent());
        this.slots = new FairQueue(Timers.of(vertx), SLOTS, MAX_SLOTS);
        this.workers = new WorkerPool(vertx, slots);
        this.supervisor = new EngineSupervisor(
                launcher, Timers.of(vertx), memory, settings.mmdbFiles(), spillFolder.path(), slots);
        this.hasAddressDatabases = !settings.mmdbFiles().isEmpty();
        this.ready = supervisor.start();
    }

    /**
     * Launches the engine process without waiting for it. The engine is not {@link #ready} until {@link #allowReading}
     * has been called.
     */
    public static Engine launch(Vertx vertx, Settings settings, EngineLauncher launcher) {
        return new Engine(vertx, settings, launcher);
    }

    private static ProcessFolder createSpillFolder(Path parent) {
        try {
            return new ProcessFolder(parent);
        } catch (IOException unwritable) {
            throw new SetupException(
                    "Cannot make a spill folder (" + unwritable + "). Set HD_MCP_SPILL_DIR to a writable folder.");
        }
    }

    /** Lets the engine read segments in its own spill folder and in {@code segmentFolders}, and no other file. */
    public void allowReading(Collection<Path> segmentFolders) {
        supervisor.setReadableFolders(Stream.concat(Stream.of(spillFolder.path()), segmentFolders.stream())
                .toList());
    }

    /**
     * Completes when the engine has started, or fails with a {@link SetupException} if it cannot run on this system.
     */
    public CompletableFuture<Void> ready() {
        return ready;
    }

    public boolean hasAddressDatabases() {
        return hasAddressDatabases;
    }

    /** Returns the number of jobs that are waiting to run. */
    public int queued() {
        return slots.queued() + supervisor.queued();
    }

    /** See {@link EngineSupervisor#restarts}. */
    public Map<String, Number> restarts() {
        return supervisor.restarts();
    }

    public FetchWorkspace newWorkspace() {
        return new FetchWorkspace(vertx, workers, supervisor, new FetchSegments(this::writer));
    }

    /**
     * Returns an unused path that the engine can write to. The file is deleted when the engine closes, at the latest.
     * Blocks.
     */
    public Path newExportPath() throws IOException {
        return spillFolder.newPath(".export");
    }

    /** Creates the writer on first use, because a service that only reads imported files never needs one. Blocks. */
    private synchronized SegmentWriter writer() throws SQLException {
        if (writer == null) {
            writer = new SegmentWriter(spillFolder, SegmentWriter.Effort.LOW);
        }
        return writer;
    }

    /** Stops the engine and blocks until it has stopped. Every workspace must be closed first. */
    public void close() throws SQLException, InterruptedException, IOException {
        try (spillFolder) {
            supervisor.close();
            // Closing the writer would wait for a segment that is still being written.
            if (workers.stop() && writer != null) {
                writer.close();
            }
        }
    }
}
