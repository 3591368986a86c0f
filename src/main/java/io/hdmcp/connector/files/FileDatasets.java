package io.hdmcp.connector.files;

import io.hdmcp.config.ReadOptions;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The paths that a process imports and follows, and the import cache that they share. Thread-safe. */
public final class FileDatasets implements AutoCloseable {
    private static final Duration SWEEP_INTERVAL = Duration.ofHours(1);

    private final ImportCache cache;
    private final ImportContext context;
    private final Duration pollInterval;
    /** A path appears once for each call to {@link #follow} that has not been released. */
    private final List<FollowedPath> paths = new CopyOnWriteArrayList<>();
    /** The followers whose threads have not ended, each with the folder of its cache entry. */
    private final Map<FileFollower, Path> running = new ConcurrentHashMap<>();

    private final ScheduledExecutorService sweeper =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("import-cache", true));

    /**
     * The cache goes in the first of {@code cacheParents} that can be written. {@code memoryBytes} is HD_MCP_MEMORY.
     */
    public FileDatasets(List<Path> cacheParents, long memoryBytes) {
        this(cacheParents, memoryBytes, Duration.ofMillis(500));
    }

    FileDatasets(List<Path> cacheParents, long memoryBytes, Duration pollInterval) {
        this.cache = new ImportCache(cacheParents);
        this.context = new ImportContext(
                cache.open(), ImportContext.threadCountFor(Runtime.getRuntime().availableProcessors(), memoryBytes));
        this.pollInterval = pollInterval;
    }

    /** Starts importing the path, unless it is already followed with the same options. Does not block. */
    public synchronized FollowedPath follow(DataPath data, ReadOptions options) {
        FollowedPath path = paths.stream()
                .filter(other -> other.data.equals(data) && other.options.equals(options))
                .findFirst()
                .orElse(null);
        if (path == null) {
            path = new FollowedPath(data, options, this);
            path.follow(Set.of(FollowedPath.ALL_KINDS));
        }
        paths.add(path);
        return path;
    }

    /**
     * Copies {@code input} to a file and imports the copy. Blocks until the input ends. The copy and its import are
     * deleted when the process exits.
     */
    public FollowedPath followStream(String name, InputStream input, ReadOptions options) throws IOException {
        Path copy = context.folder.newPath(".stdin");
        Files.copy(input, copy);
        // The copy is complete. Backdate it, so that the import does not wait for more to be written.
        Files.setLastModifiedTime(copy, FileTime.from(Instant.now().minusSeconds(30)));
        return follow(new DataPath(name, copy, DataPath.Origin.OPTION), options);
    }

    /** Undoes one call to {@link #follow}. Does not block. */
    synchronized void release(FollowedPath path) {
        paths.remove(path);
        if (!paths.contains(path)) {
            path.stop();
        }
    }

    FileFollower newFollower(FollowedPath path, String kind, RefreshPass.Lister lister) {
        Path entry = ImportCache.entryFor(context.folder, path.data, kind, path.options);
        String name = kind.equals(FollowedPath.ALL_KINDS) ? path.data.name() : path.data.nameFor(kind);
        FileFollower follower = new FileFollower(
                new DatasetImport(name, path.data, lister, path.options, context, new CacheEntry(entry)),
                pollInterval,
                running::remove);
        running.put(follower, entry);
        return follower;
    }

    public List<FollowedPath> paths() {
        return List.copyOf(paths);
    }

    /** The one folder from which the engine reads imported segments. */
    public Path segmentFolder() {
        return context.folder.path();
    }

    /** Sweeps the cache now and every hour, in the background. */
    public void startSweeping() {
        Runnable sweep = () -> cache.sweep(Set.copyOf(running.values()));
        // Run the first sweep directly, because close() would cancel a scheduled one when a short command exits.
        sweeper.execute(sweep);
        var unused = sweeper.scheduleWithFixedDelay(
                sweep, SWEEP_INTERVAL.toSeconds(), SWEEP_INTERVAL.toSeconds(), TimeUnit.SECONDS);
    }

    /** Stops all imports and blocks until this process's folder is deleted. The cache is kept. */
    @Override
    public void close() throws InterruptedException, SQLException, IOException {
        sweeper.shutdown();
        var unused = sweeper.awaitTermination(1, TimeUnit.MINUTES);
        paths.forEach(FollowedPath::stop);
        for (FileFollower follower : running.keySet()) {
            follower.awaitExit();
        }
        context.close();
    }
}
