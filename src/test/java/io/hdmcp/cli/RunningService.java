package io.hdmcp.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.config.Settings;
import io.hdmcp.connector.files.DataPath;
import io.hdmcp.connector.files.FileDatasets;
import io.hdmcp.connector.files.FileFollower;
import io.hdmcp.connector.files.FollowedPath;
import io.hdmcp.engine.process.EngineCommand;
import io.hdmcp.localhd.files.FilesAdapter;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.runtime.Crypto;
import io.hdmcp.runtime.Timers;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.SharedEngineHost;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** The real service, wired as {@code serve} wires it, on free loopback ports. */
public final class RunningService implements AutoCloseable {
    /** 2026-01-01T00:00:00Z, where the test records begin. */
    public static final long START = 1_767_225_600L;
    /** The time at which the service's clock is fixed. */
    public static final long NOW = START + 4400;

    /** A memory setting too small for the table cache, so that the engine reads every table from its segments. */
    public static final String NOTHING_CACHED = "HD_MCP_MEMORY=128MB";

    /** Pass this among the settings to start real engine processes instead of using the {@link SharedEngineHost}. */
    public static final String KILLABLE_ENGINE = "KILLABLE_ENGINE=true";
    /** A memory budget that allows one import thread per core. */
    public static final long MEMORY_FOR_IMPORTS = 8_000_000_000L;

    public static final Clock CLOCK = Clock.fixed(Instant.ofEpochSecond(NOW), ZoneOffset.UTC);

    private static final FileDatasets SHARED_FILES =
            new FileDatasets(List.of(Path.of("target", "test-cache", Crypto.randomHex())), MEMORY_FOR_IMPORTS);

    private static final Map<FileFollower, VersionedDataset> ADAPTED = new ConcurrentHashMap<>();

    static { // The audit lines would drown the rest of the tests' output.
        ((ch.qos.logback.classic.Logger) LoggerFactory.getLogger("io.hdmcp.audit")).setAdditive(false);
    }

    private final CommandRuntime runtime = new CommandRuntime();
    private final Path folder;
    private final Service service;
    private final Service.Ports ports;

    /** If {@code timers} is null, the service's timeouts use real time. */
    private RunningService(
            String connectorList,
            List<VersionedDataset> datasets,
            List<FollowedPath> files,
            Timers timers,
            String... settings)
            throws Exception {
        folder = Files.createTempDirectory("hd-mcp-test-");
        if (connectorList != null) {
            Files.writeString(connectorListFile(), connectorList);
        }
        try {
            service = new Service(
                            runtime,
                            settings(folder, settings),
                            CLOCK,
                            timers != null ? timers : Timers.of(runtime.vertx),
                            List.of(settings).contains(KILLABLE_ENGINE)
                                    ? new EngineCommand()
                                    : SharedEngineHost.INSTANCE)
                    .start(() -> {
                        FileDatasets own = new FileDatasets(List.of(folder.resolve("cache")), MEMORY_FOR_IMPORTS);
                        runtime.onClose(own);
                        return new LocalData(datasets, own, files, List.of());
                    });
            ports = service.openEndpoints();
        } catch (RuntimeException failed) {
            close();
            throw failed;
        }
    }

    /** Returns test settings, with free loopback ports and files in {@code folder}. Each override is NAME=value. */
    public static Settings settings(Path folder, String... settings) {
        Map<String, String> environment = new HashMap<>(Map.of(
                "MCP_LISTEN_PORT",
                "0",
                "MCP_STREAM_PORT",
                "0",
                "HD_EXPLORE_PORT",
                "0",
                "FERMIHDI_DATA_RETURN_PORT",
                "0",
                // A loopback subnet keeps a test from finding and listening on a real data-plane address.
                "FERMIHDI_DATA_PLANE_SUBNET",
                "127.9.9.9/32",
                "HD_MCP_MEMORY",
                "1GB",
                "HD_MCP_SPILL_DIR",
                folder.resolve("spill").toString(),
                "PROXY_CONFIG_PATH",
                folder.resolve("proxies.yaml").toString()));
        for (String setting : settings) {
            environment.put(setting.split("=", 2)[0], setting.split("=", 2)[1]);
        }
        return Settings.from(environment);
    }

    /** Starts a service with {@code yaml} as its proxies.yaml (no file if null). Each setting is NAME=value. */
    public static RunningService withConnectorList(String yaml, String... settings) throws Exception {
        return new RunningService(yaml, List.of(), List.of(), null, settings);
    }

    /** Starts a service whose timeouts expire only when the test advances {@code timers}. */
    public static RunningService withConnectorList(String yaml, ManualTimers timers, String... settings)
            throws Exception {
        return new RunningService(yaml, List.of(), List.of(), timers, settings);
    }

    /** Starts a service with one Proxy, named prod. */
    public static RunningService withProxy(ScriptedProxy proxy, String... settings) throws Exception {
        return withConnectorList(connectorList(proxy), settings);
    }

    public static RunningService withProxy(ScriptedProxy proxy, ManualTimers timers, String... settings)
            throws Exception {
        return withConnectorList(connectorList(proxy), timers, settings);
    }

    private static String connectorList(ScriptedProxy proxy) {
        return "proxies: {prod: {url: '" + proxy.url() + "'}}";
    }

    /** Starts a service with one embedded HD instance, named demo. */
    public static RunningService withDatasets(List<VersionedDataset> datasets, String... settings) throws Exception {
        return new RunningService(null, datasets, List.of(), null, settings);
    }

    /** Starts a service with the files connector, named local. */
    public static RunningService withFiles(List<FollowedPath> files, String... settings) throws Exception {
        return new RunningService(null, List.of(), files, null, settings);
    }

    public static RunningService withFilesAndProxy(List<FollowedPath> files, ScriptedProxy proxy) throws Exception {
        return new RunningService(connectorList(proxy), List.of(), files, null);
    }

    /** Starts a service over flows.csv, which has 108 flows in the 600 seconds from {@link #START}. */
    public static RunningService withFlows(String... settings) throws Exception {
        return withFiles(List.of(follow("flows", flowsFile())), settings);
    }

    public static Path flowsFile() throws URISyntaxException {
        return Path.of(RunningService.class.getResource("/flows.csv").toURI());
    }

    /** Imports a file that never changes. All tests share the import, and the file is followed until they end. */
    public static FollowedPath follow(String name, Path file) {
        FollowedPath path = SHARED_FILES.follow(new DataPath(name, file, DataPath.Origin.OPTION), ReadOptions.DEFAULTS);
        path.firstImports().join();
        path.followers().forEach(follower -> follower.firstImport().join());
        return path;
    }

    /** Like {@link #follow}, but returns the dataset as {@code hd-mcp local} serves it over the HD protocol. */
    public static VersionedDataset load(String name, Path file) {
        return ADAPTED.computeIfAbsent(follow(name, file).followers().get(0), follower -> {
            try {
                return new FilesAdapter(follower).dataset();
            } catch (SQLException failed) {
                throw new IllegalStateException(failed);
            }
        });
    }

    /** Returns a client with no session. */
    public McpClient client() {
        return new McpClient(mcpUrl(), null);
    }

    public McpClient session() throws Exception {
        return client().initialize("2025-11-25");
    }

    public URI mcpUrl() {
        return URI.create("http://127.0.0.1:" + ports.mcp() + "/mcp");
    }

    public URI streamUrl() {
        return URI.create("http://127.0.0.1:" + ports.stream() + "/");
    }

    /** Returns the Prometheus metrics page. HD_MCP_METRICS_PORT must be set. */
    public String metrics() throws Exception {
        return McpClient.get(URI.create("http://127.0.0.1:" + ports.metrics() + "/metrics"))
                .body();
    }

    /** Starts the graceful drain that SIGTERM triggers, on another thread. The service is not closed. */
    public FutureTask<Void> drain() {
        FutureTask<Void> drained = new FutureTask<>(() -> {
            service.drain();
            return null;
        });
        new Thread(drained).start();
        return drained;
    }

    public URI openExplore() {
        return URI.create("http://127.0.0.1:" + service.openExplore(ports) + "/");
    }

    public Path connectorListFile() {
        return folder.resolve("proxies.yaml");
    }

    public Path spillFolder() throws IOException {
        try (Stream<Path> folders = Files.list(folder.resolve("spill"))) {
            return folders.findFirst().orElseThrow();
        }
    }

    public Vertx vertx() {
        return runtime.vertx;
    }

    @Override
    public void close() throws IOException {
        if (!Files.exists(folder)) {
            return;
        }
        runtime.close();
        Path spill = folder.resolve("spill");
        if (Files.exists(spill)) {
            assertThat(spill)
                    .as("the engine closed cleanly, with no Arrow buffer or spill file left")
                    .isEmptyDirectory();
        }
        try (Stream<Path> files = Files.walk(folder)) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> assertThat(file.toFile().delete()).isTrue());
        }
    }
}
