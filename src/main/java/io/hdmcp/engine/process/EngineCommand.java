package io.hdmcp.engine.process;

import io.hdmcp.engine.child.EngineMain;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Starts an engine process from this process's own jar and JVM. */
public final class EngineCommand implements EngineLauncher {
    /** The JVM's exit code after an OutOfMemoryError. */
    static final int OUT_OF_HEAP_EXIT_CODE = 3;

    /**
     * The environment variables that the engine inherits. Any other might hold a credential, or make the JVM listen on
     * a port.
     */
    private static final Pattern PASSED_VARIABLES =
            Pattern.compile("(?i)LANG|LC_ALL|LC_CTYPE|LD_LIBRARY_PATH|PATH|SystemRoot");

    private static final String CLASS_PATH = System.getProperty("java.class.path");
    private static final long JAR_MODIFIED = jarModified();

    @Override
    public Process start(boolean isShared, long maxHeapBytes, Path temp) throws IOException {
        // An engine from a different build would misread the service's messages.
        if (jarModified() != JAR_MODIFIED) {
            throw new IOException("the jar has been replaced since the service started, so restart the service");
        }

        ProcessBuilder builder = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+IgnoreUnrecognizedVMOptions",
                "-XX:-PrintWarnings",
                "--enable-native-access=ALL-UNNAMED",
                // The heap starts small and grows only for a large value, so that DuckDB gets the memory.
                "-XX:+UseSerialGC",
                "-Xms32m",
                "-Xmn16m",
                "-Xmx" + maxHeapBytes / 1024 + "k",
                "-XX:+ExitOnOutOfMemoryError",
                // Bytecode verification, and compiling code that runs only once, would make startup a third slower.
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:-BytecodeVerificationRemote",
                "-XX:Tier3InvocationThreshold=1000",
                "-XX:Tier3MinInvocationThreshold=500",
                "-XX:Tier3CompileThreshold=10000",
                "-XX:Tier4InvocationThreshold=15000",
                "-XX:Tier4MinInvocationThreshold=2000",
                "-XX:Tier4CompileThreshold=40000",
                "-XX:TieredStopAtLevel=" + (isShared ? 4 : 1),
                // These disable the attach socket and crash files, and keep JVM output off standard output, which
                // carries the messages.
                "-XX:+DisableAttachMechanism",
                "-XX:-UsePerfData",
                "-XX:-CreateCoredumpOnCrash",
                "-XX:+SuppressFatalErrorMessage",
                "-XX:+DisplayVMOutputToStderr",
                "-Xlog:disable",
                "-Djava.io.tmpdir=" + temp,
                "-Djna.tmpdir=" + temp,
                "-cp",
                CLASS_PATH,
                EngineMain.class.getName());
        builder.environment()
                .keySet()
                .removeIf(PASSED_VARIABLES.asMatchPredicate().negate());
        // DuckDB makes thousands of small allocations for each statement, and glibc caches only 7 of each size.
        builder.environment().put("GLIBC_TUNABLES", "glibc.malloc.tcache_count=1024");
        return builder.start();
    }

    /** Returns the jar's modification time, or 0 when the classes do not come from a single jar, as in tests. */
    private static long jarModified() {
        return new File(CLASS_PATH).lastModified();
    }
}
