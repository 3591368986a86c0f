package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.ReadOptions;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The datasets that a process imports from the user's files and follows, and the import cache that they share. */
public final class FileDatasets implements AutoCloseable {
    private static final Duration SWEEP_INTERVAL = Duration.ofHours(1);

    private final ImportCache cache;
    private final int importThreads;
    private final Duration pollInterval;
    private final List<FileFollower> followers = new CopyOnWriteArrayList<>();
    private final ScheduledExecutorService sweeper =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("import-cache", true));

    private @Nullable ImportContext context;

    /** The cache goes in the first of {@code cacheParents} that can be written. {@code memoryBytes} is HD_MCP_MEMORY. */
    public FileDatasets(List<Path> cacheParents, long memoryBytes) {
        this(cacheParents, memoryBytes, Duration.ofMillis(500));
    }

    FileDatasets(List<Path> cacheParents, long memoryBytes, Duration pollInterval) {
        this.importThreads = ImportContext.threadCountFor(Runtime.getRuntime().availableProcessors(), memoryBytes);
        this.cache = new ImportCache(cacheParents);
        this.pollInterval = pollInterval;
    }

    /** Begins the import, and returns at once. Throws if the path does not exist. */
    public synchronized FileFollower follow(DataPath data, ReadOptions options) {
        data.requireExists();
        if (context == null) {
            context = new ImportContext(cache.open(), importThreads);
        }
        FileFollower follower = new FileFollower(
                data,
                new DatasetImport(data, options, context, cache.entryFor(context.folder, data, options)),
                context.folder,
                pollInterval);
        followers.add(follower);
        follower.start();
        return follower;
    }

    public List<FileFollower> followers() {
        return List.copyOf(followers);
    }

    /** Sweeps the cache now and every hour, in the background. */
    public void startSweeping() {
        // A scheduled sweep would be dropped by a short command's close.
        sweeper.execute(cache::sweep);
        var unused = sweeper.scheduleWithFixedDelay(
                cache::sweep, SWEEP_INTERVAL.toSeconds(), SWEEP_INTERVAL.toSeconds(), TimeUnit.SECONDS);
    }

    /** Blocks until this process's folder is gone. The cache stays. */
    @Override
    public synchronized void close() throws InterruptedException, SQLException, IOException {
        sweeper.shutdown();
        for (FileFollower follower : followers) {
            follower.stop();
        }
        var unused = sweeper.awaitTermination(1, TimeUnit.MINUTES);
        if (context != null) {
            context.close();
        }
    }
}
