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
import org.jspecify.annotations.Nullable;

/** DuckDB's native library. The driver copies it to the temp folder, and would delete it only at a clean exit. */
public final class DuckDbLibrary {
    /** An older copy has been loaded, or its process was killed. A loaded library no longer needs its file. */
    private static final Duration MAX_TIME_TO_LOAD = Duration.ofMinutes(1);

    private static @Nullable NativeLibrary library;

    private DuckDbLibrary() {}

    /** Blocks on the first call, which loads the library and then deletes our copy and those that were left behind. */
    public static synchronized NativeLibrary load() throws SQLException {
        if (library == null) {
            DriverManager.getConnection("jdbc:duckdb:").close();
            Path temp = Path.of(System.getProperty("java.io.tmpdir")).toAbsolutePath();
            Path ours = temp.resolve(loadedFileName());
            library = NativeLibrary.getInstance(ours.toString());
            PrivateFiles.list(temp, "libduckdb_java[0-9]*.so").stream()
                    .filter(copy ->
                            PrivateFiles.haveSameOwner(copy, ours) && PrivateFiles.isOlderThan(copy, MAX_TIME_TO_LOAD))
                    .forEach(PrivateFiles::delete);
            PrivateFiles.delete(ours);
        }
        return library;
    }

    /** The driver gives its copy a random name, and a second copy would share nothing with the first. */
    private static String loadedFileName() {
        try {
            Object libraries = ManagementFactory.getPlatformMBeanServer()
                    .invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"), "vmDynlibs", null, null);
            return Pattern.compile("libduckdb_java\\d+\\.so")
                    .matcher(libraries.toString())
                    .results()
                    .findFirst()
                    .orElseThrow()
                    .group();
        } catch (JMException unlisted) {
            throw new LinkageError("This JVM does not list its native libraries", unlisted);
        }
    }
}
