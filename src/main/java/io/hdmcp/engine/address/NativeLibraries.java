package io.hdmcp.engine.address;

import com.sun.jna.NativeLibrary;
import io.hdmcp.segment.PrivateFiles;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.arrow.c.jni.JniWrapper;
import org.jspecify.annotations.Nullable;

/** DuckDB's and Arrow's native libraries. Each copies itself to the temp folder, and would delete that only at a clean exit. */
public final class NativeLibraries {
    private static final Pattern DUCKDB_COPY = Pattern.compile("libduckdb_java\\d+\\.so");
    private static final Pattern ANY_COPY = Pattern.compile(DUCKDB_COPY + "|jnilib-\\d+\\.tmp");
    /** An older copy has been loaded, or its process was killed. A loaded library no longer needs its file. */
    private static final Duration MAX_TIME_TO_LOAD = Duration.ofMinutes(1);

    private static @Nullable NativeLibrary duckDb;

    private NativeLibraries() {}

    /** Returns DuckDB's. The first call blocks: it loads both, and then deletes our copies and those left behind. */
    public static synchronized NativeLibrary load() throws SQLException {
        if (duckDb == null) {
            DriverManager.getConnection("jdbc:duckdb:").close();
            JniWrapper.get();
            String loaded = listLoadedLibraries();
            Path temp = Path.of(System.getProperty("java.io.tmpdir")).toAbsolutePath();
            // A second copy would share nothing with the driver's.
            Path ours = temp.resolve(DUCKDB_COPY
                    .matcher(loaded)
                    .results()
                    .findFirst()
                    .orElseThrow()
                    .group());
            duckDb = NativeLibrary.getInstance(ours.toString());
            PrivateFiles.list(temp, "{libduckdb_java,jnilib-}*").stream()
                    .filter(copy ->
                            ANY_COPY.matcher(copy.getFileName().toString()).matches())
                    .filter(copy -> loaded.contains(copy.getFileName().toString())
                            || (PrivateFiles.haveSameOwner(copy, ours)
                                    && PrivateFiles.isOlderThan(copy, MAX_TIME_TO_LOAD)))
                    .toList()
                    .forEach(PrivateFiles::delete);
        }
        return duckDb;
    }

    /** The copies have random names, which only the JVM can tell us. */
    private static String listLoadedLibraries() {
        try {
            return ManagementFactory.getPlatformMBeanServer()
                    .invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"), "vmDynlibs", null, null)
                    .toString();
        } catch (JMException unlisted) {
            throw new LinkageError("This JVM does not list its native libraries", unlisted);
        }
    }
}
