package io.hdmcp.cli;

import static java.util.Objects.requireNonNull;

import io.hdmcp.access.Drain;
import io.hdmcp.access.Gate;
import io.hdmcp.access.Hops;
import io.hdmcp.access.Listener;
import io.hdmcp.access.Secrets;
import io.hdmcp.access.Signer;
import io.hdmcp.bus.Bus;
import io.hdmcp.clickhouse.ClickHouseSource;
import io.hdmcp.config.AccessSettings;
import io.hdmcp.config.ConfigWatcher;
import io.hdmcp.config.NamedQueries;
import io.hdmcp.config.ProxyConfig;
import io.hdmcp.config.Settings;
import io.hdmcp.engine.Engine;
import io.hdmcp.failure.Failure;
import io.hdmcp.failure.SetupException;
import io.hdmcp.failure.Timers;
import io.hdmcp.hd.HdSource;
import io.hdmcp.hd.Receiver;
import io.hdmcp.local.LocalInstance;
import io.hdmcp.local.store.Store;
import io.hdmcp.mcp.Dispatcher;
import io.hdmcp.mcp.McpRouter;
import io.hdmcp.metrics.Metrics;
import io.hdmcp.metrics.MetricsServer;
import io.hdmcp.query.Coordinator;
import io.hdmcp.query.Queries;
import io.hdmcp.replica.Ids;
import io.hdmcp.replica.Replicas;
import io.hdmcp.schema.Address;
import io.hdmcp.stream.StreamRouter;
import io.hdmcp.tools.Menu;
import java.net.InetAddress;
import java.net.URI;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one place where the service's parts are wired together. Its methods block. */
final class Service {
    private static final Logger LOG = LoggerFactory.getLogger(Service.class);
    private static final Duration CANCEL_TIMEOUT = Duration.ofSeconds(2);

    private final Host runtime;
    private final Settings settings;
    private final Clock clock;
    private final Timers timers;
    private final Bus bus;
    private final Queries coordinator;
    private final NamedQueries namedQueries;
    private final Menu toolRegistry;
    private final Signer signer;
    private final Ids ids;
    private final Drain shutdown = new Drain();
    private @Nullable MetricsServer metricsServer;
    private @Nullable Metrics metrics;
    private final CompletableFuture<Void> started = new CompletableFuture<>();

    /** Where the doors listen. */
    record Ports(int mcp, int stream, @Nullable Integer metrics) {}

    /** Starts nothing. Its dispatcher can already answer, and queries wait for {@link #start}. */
    Service(Host runtime, Settings settings, Clock clock) {
        this(runtime, settings, clock, Timers.of(runtime.vertx));
    }

    /** {@code clock} tells queries the date and time. {@code timers} measure durations and fire the timeouts. */
    Service(Host runtime, Settings settings, Clock clock, Timers timers) {
        this.runtime = runtime;
        this.settings = settings;
        this.clock = clock;
        this.namedQueries = NamedQueries.read(runtime.vertx, settings.access().namedQueriesFile())
                .await();
        this.timers = timers;
        this.bus = new Bus(runtime.vertx);
        this.coordinator = new Queries(runtime.vertx, bus, started);
        this.toolRegistry = new Menu(coordinator, settings, namedQueries);
        this.signer = Signer.of(settings.cluster());
        this.ids = new Ids(signer);
    }

    /**
     * Starts everything but the doors.
     *
     * @param embedded reads the stores of each instance to run inside this process, by Proxy name
     */
    Service start(Supplier<Map<String, List<Store>>> embedded) throws SQLException {
        runtime.runBeforeAnyStop(Engine::unpackLibrary);
        Map<String, List<Store>> datasets = embedded.get();
        runtime.runBeforeAnyStop(() -> deployVerticles(datasets));
        started.complete(null);
        return this;
    }

    private void deployVerticles(Map<String, List<Store>> embedded) throws SQLException {
        Integer metricsPort = settings.operation().metricsPort();
        // With a drain of its own, so that it can be scraped to the last.
        metricsServer = metricsPort == null
                ? null
                : new MetricsServer(new Listener(
                        settings.http(),
                        metricsPort,
                        "HD_MCP_METRICS_PORT",
                        Gate.withoutAuthentication(settings.http()),
                        new Drain()));
        metrics = metricsServer == null ? Metrics.disabled() : metricsServer.metrics();
        List<ProxyConfig> embeddedConnectors = new ArrayList<>();
        embedded.forEach((name, datasets) -> {
            String token = Secrets.randomHex();
            embeddedConnectors.add(ProxyConfig.embedded(
                    name, runtime.deploy(new LocalInstance(datasets, 0, token)).url(), token));
        });
        Engine engine = new Engine(runtime.vertx, settings.memory());
        runtime.onClose(engine::close);
        runtime.deploy(new Receiver(bus, timers, settings.dataReturn(), metrics));
        openKnownReturnAddresses(!embedded.isEmpty());
        runtime.deploy(new Coordinator(
                runtime.vertx,
                bus,
                engine,
                settings,
                clock,
                timers,
                connector -> connector.clickHouse() != null
                        ? new ClickHouseSource(runtime.vertx, connector, connector.clickHouse())
                        : new HdSource(runtime.vertx, bus, connector, settings.dataReturn()),
                ids::next,
                metrics));
        runtime.deploy(new ConfigWatcher(
                bus, settings.connectorListFile(), embeddedConnectors, namedQueries, toolRegistry::apply));
    }

    /** Every query, waiting or to come, fails with {@code reason}. */
    void failStart(Failure reason) {
        started.completeExceptionally(reason);
    }

    boolean hasFailedToStart() {
        return started.isCompletedExceptionally();
    }

    /** A port that is taken should stop the start, not the first query. Discovered addresses open when found. */
    private void openKnownReturnAddresses(boolean hasEmbedded) {
        try {
            if (hasEmbedded) {
                bus.request(Receiver.LISTEN, InetAddress.getLoopbackAddress()).await();
            }
            if (settings.dataReturn().host() != null) {
                bus.request(Receiver.LISTEN, settings.dataReturn().host()).await();
            }
        } catch (Failure unusable) {
            throw new SetupException(unusable.getMessage());
        }
    }

    Queries coordinator() {
        return coordinator;
    }

    /** For a process that is no replica. */
    Dispatcher dispatcher() {
        return new Dispatcher(Main.VERSION, toolRegistry, signer, null);
    }

    /** Once started. */
    Ports openEndpoints() {
        Settings.Http http = settings.http();
        Settings.Cluster cluster = settings.cluster();
        Metrics activeMetrics = requireNonNull(metrics);
        Hops replicaAuth = new Hops(signer, Clock.systemUTC());
        BiFunction<Integer, String, Listener> endpoint = (port, setting) -> new Listener(
                http,
                port,
                setting,
                new Gate(
                        runtime.vertx,
                        timers,
                        settings,
                        coordinator::checkAccess,
                        cluster == null ? null : replicaAuth),
                shutdown);
        Supplier<Replicas> newReplicaClient =
                () -> new Replicas(runtime.vertx, settings, ids, replicaAuth, activeMetrics);
        Integer metricsPort =
                metricsServer == null ? null : runtime.deploy(metricsServer).port();
        StreamRouter stream = runtime.deploy(new StreamRouter(
                endpoint.apply(http.streamPort(), "MCP_STREAM_PORT"),
                coordinator,
                settings.memory(),
                newReplicaClient.get()));
        if (cluster != null) {
            ids.setOwner(new Ids.Owner(cluster.replicaUrl(), stream.port(), replicaAuth.instanceId()));
        }
        Replicas replicaClient = newReplicaClient.get();
        McpRouter mcp = runtime.deploy(new McpRouter(
                endpoint.apply(http.mcpPort(), "MCP_LISTEN_PORT"),
                new Dispatcher(Main.VERSION, toolRegistry, signer, replicaClient),
                replicaClient,
                timers,
                activeMetrics));
        return new Ports(mcp.port(), stream.port(), metricsPort);
    }

    /** Returns when every query that was taken has been answered, if only with an error. */
    void drain() throws InterruptedException {
        if (!shutdown.run(coordinator.drain(), settings.operation().drainTimeout())) {
            LOG.warn("Cancelling the queries that have outlasted HD_MCP_DRAIN_TIMEOUT");
            coordinator.cancelAll().await();
            shutdown.awaitCalls(CANCEL_TIMEOUT);
        }
    }

    /** Data Explore goes through the doors like any client. Gives its port. */
    int openExplore(Ports ports) {
        Settings.Explore explore = settings.explore();
        if (explore.port() == ports.mcp()
                || explore.port() == ports.stream()
                || Objects.equals(explore.port(), ports.metrics())) {
            // Vert.x would share the port between the two.
            throw new SetupException("HD_EXPLORE_PORT is " + explore.port() + ", which the service has. Set another.");
        }
        if (explore.hasExplicitEndpoints()) {
            return ExploreCommand.start(runtime, settings, explore, false, shutdown);
        }
        URI mcp = settings.http().url(ports.mcp());
        Address own = Address.parse(mcp.getHost().replaceAll("[\\[\\]]", "")).orElseThrow();
        if (settings.access().auth() instanceof AccessSettings.FrontDoor frontDoor
                && frontDoor.trustedProxies().stream().noneMatch(prefix -> prefix.contains(own))) {
            throw new SetupException("Data Explore passes each identity on from " + own
                    + ". Add that to HD_MCP_TRUSTED_PROXIES, or run hd-mcp explore elsewhere.");
        }
        return ExploreCommand.start(
                runtime,
                settings,
                new Settings.Explore(explore.port(), mcp, settings.http().url(ports.stream()), false),
                true,
                shutdown);
    }
}
