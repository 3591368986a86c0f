package io.hdmcp.segment;

import io.hdmcp.runtime.Crypto;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A private folder that lasts as long as this process. The process holds a lock on the folder, so that a later process
 * can tell the folder of a killed process from one that is in use, and delete it. Thread-safe.
 */
public final class ProcessFolder implements Closeable {
    public static final String NAME_PREFIX = "hd-mcp-run-";

    private static final Logger LOG = LoggerFactory.getLogger(ProcessFolder.class);
    /** Written once the lock is held. A folder without it may belong to a process that is still starting. */
    private static final String MARKER = "locked";

    private static final Duration MAX_TIME_TO_LOCK = Duration.ofMinutes(1);

    private final Path path;
    private @Nullable FolderLock lock;
    private boolean isClosed;

    /** Creates a folder in {@code parent}, and deletes the folders that killed processes have left there. */
    public ProcessFolder(Path parent) throws IOException {
        path = Files.createDirectories(parent).toRealPath().resolve(NAME_PREFIX + Crypto.randomHex());
        claim();
        deleteAbandoned(parent, path);
    }

    private void claim() throws IOException {
        PrivateFiles.createParentIfMissing(path);
        lock = FolderLock.tryAcquire(PrivateFiles.createFolder(path));
        Files.write(path.resolve(MARKER), new byte[0]);
    }

    /** Deletes the folders in {@code parent} whose process has ended, if they have the same owner as {@code ours}. */
    public static void deleteAbandoned(Path parent, Path ours) {
        for (Path folder : PrivateFiles.list(parent, NAME_PREFIX + "*")) {
            if (Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)
                    && PrivateFiles.haveSameOwner(folder, ours)
                    && (Files.exists(folder.resolve(MARKER)) || PrivateFiles.isOlderThan(folder, MAX_TIME_TO_LOCK))) {
                try (FolderLock abandoned = FolderLock.tryAcquire(folder.toRealPath())) {
                    if (abandoned != null) {
                        PrivateFiles.delete(folder);
                    }
                } catch (IOException gone) {
                    LOG.debug("Could not delete {}", folder, gone);
                }
            }
        }
    }

    public Path path() {
        return path;
    }

    /**
     * Returns an unused path in the folder. Recreates the folder if someone has cleared the cache or the temp folder.
     */
    public synchronized Path newPath(String suffix) throws IOException {
        if (isClosed) {
            throw new IOException("the service is stopping");
        }
        if (!Files.exists(path.resolve(MARKER))) {
            unlock();
            claim();
        }
        return path.resolve(Crypto.randomHex() + suffix);
    }

    /** Replaces the path of each file in this folder, so that a message can be shown to a caller. */
    public String withoutPaths(String message) {
        return message.replaceAll(Pattern.quote(path.toString()) + "[\\w/\\\\.-]*", "a working file");
    }

    private void unlock() throws IOException {
        if (lock != null) {
            lock.close();
            lock = null;
        }
    }

    @Override
    public synchronized void close() throws IOException {
        isClosed = true;
        unlock();
        PrivateFiles.delete(path);
    }
}
