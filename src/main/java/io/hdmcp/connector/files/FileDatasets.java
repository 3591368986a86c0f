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

/** The paths that a process imports and follows, and the import cache that they share. Any thread may use it. */
public final class FileDatasets implements AutoCloseable {
    private static final Duration SWEEP_INTERVAL = Duration.ofHours(1);

    private final ImportCache cache;
    private final ImportContext context;
    private final Duration pollInterval;
    /** A path is here once for each of its users. */
    private final List<FollowedPath> paths = new CopyOnWriteArrayList<>();
    /** Those whose threads have not ended, with their entries of the cache. */
    private final Map<FileFollower, Path> running = new ConcurrentHashMap<>();

    private final ScheduledExecutorService sweeper =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("import-cache", true));

    /** The cache goes in the first of {@code cacheParents} that can be written. {@code memoryBytes} is HD_MCP_MEMORY. */
    public FileDatasets(List<Path> cacheParents, long memoryBytes) {
        this(cacheParents, memoryBytes, Duration.ofMillis(500));
    }

    FileDatasets(List<Path> cacheParents, long memoryBytes, Duration pollInterval) {
        this.cache = new ImportCache(cacheParents);
        this.context = new ImportContext(
                cache.open(), ImportContext.threadCountFor(Runtime.getRuntime().availableProcessors(), memoryBytes));
        this.pollInterval = pollInterval;
    }

    /** Begins the import unless the same one is running, and returns at once. */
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

    /** Blocks until {@code input} ends. The copy and its import go when the process does. */
    public FollowedPath followStream(String name, InputStream input, ReadOptions options) throws IOException {
        Path copy = context.folder.newPath(".stdin");
        Files.copy(input, copy);
        // It is finished, so nothing need wait for more to be written.
        Files.setLastModifiedTime(copy, FileTime.from(Instant.now().minusSeconds(30)));
        return follow(new DataPath(name, copy, DataPath.Origin.OPTION), options);
    }

    /** Undoes one {@link #follow}, and returns at once. */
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
        // A scheduled sweep would be dropped by a short command's close.
        sweeper.execute(sweep);
        var unused = sweeper.scheduleWithFixedDelay(
                sweep, SWEEP_INTERVAL.toSeconds(), SWEEP_INTERVAL.toSeconds(), TimeUnit.SECONDS);
    }

    /** Blocks until this process's folder is gone. The cache stays. */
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
