package io.hdmcp.segment;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** An exclusive lock on a folder. The operating system releases it when the process ends, however that happens. */
public final class FolderLock implements Closeable {
    /**
     * The lock files that this process holds. They must not be opened a second time, because closing any channel of a
     * file drops the process's lock on it.
     */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    private final Path file;
    private final FileChannel channel;
    private boolean isClosed;

    private FolderLock(Path file, FileChannel channel) {
        this.file = file;
        this.channel = channel;
    }

    public static Path fileOf(Path folder) {
        return folder.resolve("lock");
    }

    /** Returns null if a thread or a process holds the lock. {@code folder} must be a real path, without links. */
    public static @Nullable FolderLock tryAcquire(Path folder) throws IOException {
        Path file = fileOf(folder);
        if (!HELD.add(file)) {
            return null;
        }
        FileChannel channel = null;
        boolean isLocked = false;
        try {
            channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            PrivateFiles.restrict(file);
            isLocked = channel.tryLock() != null;
            return isLocked ? new FolderLock(file, channel) : null;
        } finally {
            if (!isLocked) {
                release(file, channel);
            }
        }
    }

    private static void release(Path file, @Nullable FileChannel channel) throws IOException {
        try {
            if (channel != null) {
                channel.close();
            }
        } finally {
            HELD.remove(file);
        }
    }

    @Override
    public synchronized void close() throws IOException {
        if (!isClosed) {
            isClosed = true;
            release(file, channel);
        }
    }
}
