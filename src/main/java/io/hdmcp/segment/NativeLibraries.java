package io.hdmcp.segment;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.arrow.c.jni.JniWrapper;

/**
 * Loads DuckDB's and Arrow's native libraries. Each library is unpacked to the temp folder and by default is deleted
 * only on a clean exit, so this class deletes the copies itself.
 */
public final class NativeLibraries {
    /**
     * A copy older than this is safe to delete: either its process was killed, or the library is already loaded and
     * does not need its file.
     */
    private static final Duration MAX_TIME_TO_LOAD = Duration.ofMinutes(1);

    private static boolean isLoaded;

    private NativeLibraries() {}

    /**
     * Loads both libraries, and must be called before either is used. The first call blocks, and deletes the unpacked
     * copies that are not needed.
     */
    public static synchronized void load() {
        if (!isLoaded) {
            loadAndDeleteCopies("libduckdb_java[0-9]*.so", NativeLibraries::loadDuckDb);
            loadAndDeleteCopies("jnilib-[0-9]*.tmp", JniWrapper::get);
            isLoaded = true;
        }
    }

    /** Unpacks and loads the driver's library, without opening a database. */
    public static void loadDuckDb() {
        try {
            Class.forName("org.duckdb.DuckDBNative");
        } catch (ClassNotFoundException changed) {
            throw new LinkageError("This DuckDB driver is not laid out as expected", changed);
        }
    }

    private static void loadAndDeleteCopies(String glob, Runnable load) {
        Path temp = Path.of(System.getProperty("java.io.tmpdir"));
        List<Path> earlier = PrivateFiles.list(temp, glob);
        load.run();
        List<Path> added = PrivateFiles.list(temp, glob);
        added.removeAll(earlier);
        // The names are random, so this process's copy can be identified only if it is the only new one. Otherwise it
        // stays until this process exits or a later process deletes it as old.
        if (added.size() == 1) {
            earlier.stream()
                    .filter(copy -> PrivateFiles.haveSameOwner(copy, added.get(0))
                            && PrivateFiles.isOlderThan(copy, MAX_TIME_TO_LOAD))
                    .forEach(PrivateFiles::delete);
            PrivateFiles.delete(added.get(0));
        }
    }
}
