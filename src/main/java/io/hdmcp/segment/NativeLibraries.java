package io.hdmcp.segment;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.arrow.c.jni.JniWrapper;

/** DuckDB's and Arrow's native libraries. Each copies itself to the temp folder, and would delete that only at a clean exit. */
public final class NativeLibraries {
    /** An older copy has been loaded, or its process was killed. A loaded library no longer needs its file. */
    private static final Duration MAX_TIME_TO_LOAD = Duration.ofMinutes(1);

    private static boolean isLoaded;

    private NativeLibraries() {}

    /** Comes before any other use of either. The first call blocks, and deletes the copies that are no longer needed. */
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
        // The names are random. If another process has added a copy too, ours stays until we exit or it is old.
        if (added.size() == 1) {
            earlier.stream()
                    .filter(copy -> PrivateFiles.haveSameOwner(copy, added.get(0))
                            && PrivateFiles.isOlderThan(copy, MAX_TIME_TO_LOAD))
                    .forEach(PrivateFiles::delete);
            PrivateFiles.delete(added.get(0));
        }
    }
}
