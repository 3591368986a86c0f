package io.hdmcp.cli;

import static java.util.Objects.requireNonNull;

import io.hdmcp.auth.HmacSigner;
import io.hdmcp.auth.ReplicaAuthHeader;
import io.hdmcp.config.AccessSettings;
import io.hdmcp.config.ConfigWatcher;
import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.config.ConnectorList;
import io.hdmcp.config.NamedQueryFile;
import io.hdmcp.config.Settings;
import io.hdmcp.connector.Connector;
import io.hdmcp.connector.clickhouse.ClickHouseConnector;
import io.hdmcp.connector.files.FilesConnector;
import io.hdmcp.connector.files.FollowedPath;
import io.hdmcp.connector.hd.HdConnector;
import io.hdmcp.connector.hd.receiver.DataReturnReceiver;
import io.hdmcp.engine.Engine;
import io.hdmcp.engine.process.EngineCommand;
import io.hdmcp.engine.process.EngineLauncher;
import io.hdmcp.localhd.LocalHdInstance;
import io.hdmcp.localhd.demo.DemoFlows;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.address.NamedNetworks;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.query.Coordinator;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.runtime.Crypto;
import io.hdmcp.runtime.FairLimit;
import io.hdmcp.runtime.Metrics;
import io.hdmcp.runtime.Timers;
import io.hdmcp.runtime.TypedEventBus;
import io.hdmcp.segment.NativeLibraries;
import io.hdmcp.server.cluster.ReplicaClient;
import io.hdmcp.server.cluster.RoutableIds;
import io.hdmcp.server.export.ExportDownloads;
import io.hdmcp.server.http.AccessHandler;
import io.hdmcp.server.http.GracefulShutdown;
import io.hdmcp.server.http.HttpEndpoint;
import io.hdmcp.server.mcp.McpDispatcher;
import io.hdmcp.server.mcp.transport.McpRouter;
import io.hdmcp.server.metrics.MetricsServer;
import io.hdmcp.server.stream.StreamRouter;
import io.hdmcp.server.tools.ExploreLinks;
import io.hdmcp.server.tools.ToolRegistry;
import java.net.InetAddress;
import java.net.URI;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one place where the service's parts are wired together. Its methods block. */
final class Service {
    private static final Logger LOG = LoggerFactory.getLogger(Service.class);
    private static final Duration CANCEL_TIMEOUT = Duration.ofSeconds(2);

    private final CommandRuntime runtime;
    private final Settings settings;
    private final Clock clock;
    private final Timers timers;
    private final EngineLauncher engineLauncher;
    private final TypedEventBus bus;
    private final CoordinatorClient coordinator;
    private final NamedQueryFile namedQueries;
    private final ExploreLinks exploreLinks;
    private final ToolRegistry toolRegistry;

    /** The disk space for exports, and for results that wait for a reader. */
    private final FairLimit resultBytes;

    private final HmacSigner signer;
    private final RoutableIds ids;
    private final GracefulShutdown shutdown = new GracefulShutdown();
    private @Nullable MetricsServer metricsServer;
    private @Nullable Metrics metrics;
    private @Nullable Engine engine;
    private @Nullable LocalData localData;
    private @Nullable CompletableFuture<Void> imported;
    private final CompletableFuture<Void> started = new CompletableFuture<>();

    /** The ports that the endpoints listen on. */
    record Ports(int mcp, int stream, @Nullable Integer metrics) {}

    /** Starts nothing. {@link #dispatcher} can answer requests at once, but queries wait for {@link #start}. */
    Service(CommandRuntime runtime, Settings settings, Clock clock) {
        this(runtime, settings, clock, Timers.of(runtime.vertx), new EngineCommand());
    }

    /** {@code clock} tells queries the date and time. {@code timers} measure durations and fire the timeouts. */
    Service(CommandRuntime runtime, Settings settings, Clock clock, Timers timers, EngineLauncher engineLauncher) {
        this.engineLauncher = engineLauncher;
        this.runtime = runtime;
        this.settings = settings;
        this.clock = clock;
        this.namedQueries = NamedQueryFile.read(runtime.vertx, settings.access().namedQueriesFile())
                .await();
        this.timers = timers;
        this.bus = new TypedEventBus(runtime.vertx);
        this.coordinator = new CoordinatorClient(runtime.vertx, bus, started);
        this.exploreLinks = new ExploreLinks(settings.explore().publicUrl());
        this.toolRegistry = new ToolRegistry(coordinator, settings, namedQueries, exploreLinks);
        this.resultBytes = new FairLimit(settings.memory().spillBytes());
        this.signer = HmacSigner.of(settings.cluster());
        this.ids = new RoutableIds(signer);
    }

    /**
     * Starts everything but the endpoints.
     *
     * @param load begins the imports, which go on after this has returned
     */
    Service start(Supplier<LocalData> load) throws SQLException {
        runtime.runWithShutdownDeferred(() -> {
            Engine launched = Engine.launch(runtime.vertx, settings, engineLauncher);
            runtime.onClose(launched::close);
            engine = launched;
        });
        LocalData data = load.get();
        requireNonNull(engine)
                .allowReading(Stream.concat(
                                Stream.of(data.files().segmentFolder()),
                                data.paths().stream().map(FollowedPath::segmentFolder))
                        .collect(Collectors.toSet()));
        if (data.paths().isEmpty()) {
            // Fetches will need these libraries to write segments. With files, they are loaded on first use instead,
            // because a query of files that are already imported needs neither.
            runtime.runWithShutdownDeferred(NativeLibraries::load);
        }
        localData = data;
        shutdown.setStarting(true);
        runtime.runWithShutdownDeferred(() -> deployVerticles(data));
        // Deploying the verticles has read proxies.yaml, so this also waits for the files that are named there.
        imported = data.imported().thenRun(() -> shutdown.setStarting(false));
        LocalData.await(requireNonNull(engine).ready());
        started.complete(null);
        return this;
    }

    /**
     * Returns a future that completes when every first import has finished, or fails if no dataset of --data is usable.
     * Call it after {@link #start}.
     */
    CompletableFuture<Void> imported() {
        return requireNonNull(imported);
    }

    /** The data that {@link #start} loaded. */
    LocalData localData() {
        return requireNonNull(localData);
    }

    private void deployVerticles(LocalData data) throws SQLException {
        Integer metricsPort = settings.operation().metricsPort();
        // The metrics endpoint has its own GracefulShutdown, so that it can still be scraped while the other endpoints
        // drain.
        metricsServer = metricsPort == null
                ? null
                : new MetricsServer(new HttpEndpoint(
                        settings.http(),
                        metricsPort,
                        "HD_MCP_METRICS_PORT",
                        AccessHandler.withoutAuthentication(settings.http()),
                        new GracefulShutdown()));
        metrics = metricsServer == null ? Metrics.disabled() : metricsServer.metrics();
        List<ConnectorConfig> embeddedConnectors = new ArrayList<>();
        if (!data.hdDatasets().isEmpty()) {
            String token = Crypto.randomHex();
            embeddedConnectors.add(ConnectorConfig.embedded(
                    LocalData.HD_CONNECTOR,
                    runtime.deploy(new LocalHdInstance(data.hdDatasets(), 0, token))
                            .url(),
                    token));
        }
        if (!data.paths().isEmpty()) {
            embeddedConnectors.add(ConnectorConfig.files(LocalData.FILES_CONNECTOR));
        }

        runtime.deploy(new DataReturnReceiver(bus, timers, settings.dataReturn(), metrics));
        openKnownReturnAddresses(!data.hdDatasets().isEmpty());
        runtime.deploy(new Coordinator(
                runtime.vertx,
                bus,
                requireNonNull(engine),
                settings,
                clock,
                timers,
                config -> newConnector(config, data),
                ids::next,
                resultBytes,
                metrics));
        runtime.deploy(new ConfigWatcher(
                bus,
                settings.connectorListFile(),
                new ConnectorList(embeddedConnectors, data.lists(), NamedNetworks.NONE, DemoFlows.NETWORKS, null),
                namedQueries,
                toolRegistry::apply));
    }

    private Connector newConnector(ConnectorConfig config, LocalData data) {
        if (config.isFiles()) {
            return config.fileDatasets().isEmpty()
                    ? FilesConnector.of(runtime.vertx, data.paths())
                    : FilesConnector.following(runtime.vertx, data.files(), config.fileDatasets());
        }
        return config.clickHouse() != null
                ? new ClickHouseConnector(runtime.vertx, config, config.clickHouse())
                : new HdConnector(runtime.vertx, bus, config, settings.dataReturn());
    }

    /** Makes every waiting and future query fail with {@code reason}. */
    void failStart(Failure reason) {
        started.completeExceptionally(reason);
    }

    boolean hasFailedToStart() {
        return started.isCompletedExceptionally();
    }

    /**
     * Opens the data-return ports whose addresses are known, so that a port in use fails the start and not the first
     * query. An address that has to be discovered is opened when it is found.
     */
    private void openKnownReturnAddresses(boolean hasEmbedded) {
        try {
            if (hasEmbedded) {
                bus.request(DataReturnReceiver.LISTEN, InetAddress.getLoopbackAddress())
                        .await();
            }
            if (settings.dataReturn().host() != null) {
                bus.request(DataReturnReceiver.LISTEN, settings.dataReturn().host())
                        .await();
            }
        } catch (Failure unusable) {
            throw new SetupException(unusable.getMessage());
        }
    }

    CoordinatorClient coordinator() {
        return coordinator;
    }

    /** Returns a dispatcher that never forwards calls to other replicas. */
    McpDispatcher dispatcher() {
        return new McpDispatcher(Main.VERSION, toolRegistry, signer, null);
    }

    /** Opens the MCP, stream and metrics endpoints. Call it after {@link #start}. */
    Ports openEndpoints() {
        Settings.Http http = settings.http();
        Settings.Cluster cluster = settings.cluster();
        Metrics activeMetrics = requireNonNull(metrics);
        ReplicaAuthHeader replicaAuth = new ReplicaAuthHeader(signer, Clock.systemUTC());
        BiFunction<Integer, String, HttpEndpoint> endpoint = (port, setting) -> new HttpEndpoint(
                http,
                port,
                setting,
                new AccessHandler(
                        runtime.vertx,
                        timers,
                        settings,
                        coordinator::checkAccess,
                        cluster == null ? null : replicaAuth),
                shutdown);
        Supplier<ReplicaClient> newReplicaClient =
                () -> new ReplicaClient(runtime.vertx, settings, ids, replicaAuth, activeMetrics);
        Integer metricsPort =
                metricsServer == null ? null : runtime.deploy(metricsServer).port();
        StreamRouter stream = runtime.deploy(new StreamRouter(
                endpoint.apply(http.streamPort(), "MCP_STREAM_PORT"),
                coordinator,
                toolRegistry::namedQueryRequest,
                settings.memory().spillParent(),
                resultBytes,
                newReplicaClient.get()));
        if (cluster != null) {
            ids.setOwner(new RoutableIds.Owner(cluster.replicaUrl(), stream.port(), replicaAuth.instanceId()));
        }
        ReplicaClient replicaClient = newReplicaClient.get();
        McpRouter mcp = runtime.deploy(new McpRouter(
                endpoint.apply(http.mcpPort(), "MCP_LISTEN_PORT"),
                new McpDispatcher(Main.VERSION, toolRegistry, signer, replicaClient),
                replicaClient,
                new ExportDownloads(coordinator, replicaClient, shutdown),
                timers,
                activeMetrics));
        return new Ports(mcp.port(), stream.port(), metricsPort);
    }

    /** Blocks until every accepted query has been answered. Queries that exceed the drain timeout are cancelled. */
    void drain() throws InterruptedException {
        if (!shutdown.run(coordinator.drain(), settings.operation().drainTimeout())) {
            LOG.warn("Cancelling the queries that are still running after HD_MCP_DRAIN_TIMEOUT");
            coordinator.cancelAll().await();
            shutdown.awaitCalls(CANCEL_TIMEOUT);
        }
    }

    /** Starts Data Explore, which calls the service's endpoints like any other client, and returns its port. */
    int openExplore(Ports ports) {
        Settings.Explore explore = settings.explore();
        if (explore.port() == ports.mcp()
                || explore.port() == ports.stream()
                || Objects.equals(explore.port(), ports.metrics())) {
            // Vert.x would report no error, and would share the port's connections between the two servers.
            throw new SetupException(
                    "HD_EXPLORE_PORT is " + explore.port() + ", which the service already uses. Set another port.");
        }
        if (explore.hasExplicitEndpoints()) {
            return ExploreCommand.start(runtime, settings, explore, false, shutdown);
        }
        URI mcp = settings.http().url(ports.mcp());
        Address own = Address.parse(mcp.getHost().replaceAll("[\\[\\]]", "")).orElseThrow();
        if (settings.access().auth() instanceof AccessSettings.FrontDoor frontDoor
                && frontDoor.trustedProxies().stream().noneMatch(prefix -> prefix.contains(own))) {
            throw new SetupException("Data Explore forwards each user's identity from the address " + own
                    + ". Add that address to HD_MCP_TRUSTED_PROXIES, or run hd-mcp explore elsewhere.");
        }
        int port = ExploreCommand.start(
                runtime,
                settings,
                new Settings.Explore(explore.port(), mcp, settings.http().url(ports.stream()), false, null),
                true,
                shutdown);
        exploreLinks.setServedUrl(
                settings.http().url(port), settings.http().bind().isAnyLocalAddress());
        return port;
    }
}
