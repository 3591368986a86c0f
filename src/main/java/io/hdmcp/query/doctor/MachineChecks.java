package io.hdmcp.query.doctor;

import io.hdmcp.auth.JwksCache;
import io.hdmcp.config.AccessSettings;
import io.hdmcp.config.NamedQueryFile;
import io.hdmcp.config.Settings;
import io.hdmcp.connector.DoctorCheck;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The doctor's checks of whether the settings suit this machine. */
public final class MachineChecks {
    /** The memory that the service and its engine processes use beyond HD_MCP_MEMORY. See docs/capacity.md. */
    private static final long OVERHEAD_BYTES = 900_000_000;

    private MachineChecks() {}

    public static Future<List<DoctorCheck>> run(Vertx vertx, Settings settings) {
        Path queriesFile = settings.access().namedQueriesFile();
        return vertx.executeBlocking(() -> runBlocking(vertx, settings), false)
                .compose(checks -> queriesFile == null
                        ? Future.succeededFuture(checks)
                        : namedQueries(vertx, queriesFile).map(checks::add).map(checks));
    }

    private static List<DoctorCheck> runBlocking(Vertx vertx, Settings settings) {
        List<DoctorCheck> checks = new ArrayList<>(List.of(
                settings(settings), epoll(vertx), memory(settings.memory().bytes()), spill(settings.memory())));
        if (settings.access().auth() instanceof AccessSettings.Jwt jwt) {
            checks.add(signingKeys(jwt.keysUrl()));
        }

        return checks;
    }

    /** Checks that the HTTP ports are free. Call this only from a process that is not serving on them. It blocks. */
    public static DoctorCheck ports(Settings.Http http) {
        for (int port : List.of(http.mcpPort(), http.streamPort())) {
            try (ServerSocket probe = new ServerSocket(port, 1, http.bind())) {
                // Binding the port is the whole check.
            } catch (IOException taken) {
                return DoctorCheck.warn(
                        "ports",
                        "serve could not listen on port " + port + " (" + taken.getMessage()
                                + "). Unless it is already running there, change MCP_LISTEN_PORT or MCP_STREAM_PORT.");
            }
        }
        return DoctorCheck.ok("ports", "serve could listen on its ports.");
    }

    private static DoctorCheck settings(Settings settings) {
        InetAddress bind = settings.http().bind();
        return bind.isLoopbackAddress() || !(settings.access().auth() instanceof AccessSettings.NoAuth)
                ? DoctorCheck.ok("settings", "Every variable is valid.")
                : DoctorCheck.warn(
                        "settings",
                        "With HD_MCP_AUTH=none, everyone who reaches " + bind.getHostAddress()
                                + " can read every dataset. Set another mode, unless that network is trusted.");
    }

    private static DoctorCheck signingKeys(URI url) {
        try {
            return !JwksCache.download(url).isEmpty()
                    ? DoctorCheck.ok("signing keys", "HD_MCP_JWKS_URL returns signing keys.")
                    : DoctorCheck.fail(
                            "signing keys",
                            "HD_MCP_JWKS_URL gives no public key for signatures. Set it to the issuer's jwks_uri.");
        } catch (IOException unreachable) {
            return DoctorCheck.fail(
                    "signing keys",
                    "The signing keys cannot be fetched ("
                            + unreachable.getClass().getSimpleName()
                            + "). Set HD_MCP_JWKS_URL to the issuer's jwks_uri, and check that the JDK trusts its certificate.");
        }
    }

    /** Checks the file of named queries. The report omits the error itself, which may name another project's query. */
    private static Future<DoctorCheck> namedQueries(Vertx vertx, Path file) {
        return NamedQueryFile.read(vertx, file)
                .map(DoctorCheck.ok("named queries", "The file is valid."))
                .otherwise(
                        DoctorCheck.fail(
                                "named queries",
                                "The file at HD_MCP_QUERIES_PATH cannot be used. Fix the line that is named in the log or in the startup error."));
    }

    private static DoctorCheck epoll(Vertx vertx) {
        if (vertx.isNativeTransportEnabled()) {
            return DoctorCheck.ok("epoll", "Sockets use native epoll.");
        }
        return System.getProperty("os.name").equals("Linux")
                ? DoctorCheck.warn(
                        "epoll",
                        "Sockets use the slower NIO: " + vertx.unavailableNativeTransportCause()
                                + ". Point java.io.tmpdir at a folder from which libraries can load (not noexec).")
                : DoctorCheck.skip("epoll", "Only Linux has epoll, so sockets use NIO.");
    }

    private static DoctorCheck memory(long engineBytes) {
        long available = Settings.containerMemoryBytes();
        String detail = "HD_MCP_MEMORY is " + megabytes(engineBytes) + " of the " + megabytes(available) + " here.";
        return engineBytes + OVERHEAD_BYTES <= available
                ? DoctorCheck.ok("memory", detail)
                : new DoctorCheck(
                        "memory",
                        engineBytes < available ? DoctorCheck.Status.WARN : DoctorCheck.Status.FAIL,
                        detail + " Beyond that, hd-mcp needs " + megabytes(OVERHEAD_BYTES)
                                + ", so it may be killed under load. Lower HD_MCP_MEMORY, or add memory.");
    }

    private static DoctorCheck spill(Settings.Memory memory) {
        Path folder = memory.spillParent().toAbsolutePath();
        // The engine creates missing folders, so the nearest existing ancestor is checked.
        while (!Files.exists(folder) && folder.getParent() != null) {
            folder = folder.getParent();
        }
        if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
            return DoctorCheck.fail("spill", folder + " is not a writable folder. Set HD_MCP_SPILL_DIR to one.");
        }
        long free = folder.toFile().getUsableSpace();
        String detail = memory.spillParent() + " has " + megabytes(free) + " free, and HD_MCP_SPILL is "
                + megabytes(memory.spillBytes()) + ".";
        return free >= memory.spillBytes()
                ? DoctorCheck.ok("spill", detail)
                : DoctorCheck.warn(
                        "spill", detail + " Lower HD_MCP_SPILL, or set HD_MCP_SPILL_DIR to a larger volume.");
    }

    private static String megabytes(long bytes) {
        return bytes / 1_000_000 + " MB";
    }
}
