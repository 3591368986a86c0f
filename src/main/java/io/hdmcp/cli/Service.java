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
    private static final Duration CANCEL_TIME = Duration.ofSeconds(2);

    private final Host host;
    private final Settings settings;
    private final Clock clock;
    private final Timers timers;
    private final Bus bus;
    private final Queries queries;
    private final NamedQueries namedQueries;
    private final Menu menu;
    private final Signer signer;
    private final Ids ids;
    private final Drain drain = new Drain();
    private @Nullable MetricsServer metricsServer;
    private @Nullable Metrics metrics;
    private final CompletableFuture<Void> started = new CompletableFuture<>();

    /** Where the doors listen. */
    record Ports(int mcp, int stream, @Nullable Integer metrics) {}

    /** Starts nothing. Its dispatcher can already answer, and queries wait for {@link #start}. */
    Service(Host host, Settings settings, Clock clock) {
        this(host, settings, clock, Timers.of(host.vertx));
    }

    /** {@code clock} tells queries the date and time. {@code timers} measure durations and fire the timeouts. */
    Service(Host host, Settings settings, Clock clock, Timers timers) {
        this.host = host;
        this.settings = settings;
        this.clock = clock;
        this.namedQueries =
                NamedQueries.read(host.vertx, settings.access().namedQueries()).await();
        this.timers = timers;
        this.bus = new Bus(host.vertx);
        this.queries = new Queries(host.vertx, bus, started);
        this.menu = new Menu(queries, settings, namedQueries);
        this.signer = Signer.of(settings.cluster());
        this.ids = new Ids(signer);
    }

    /**
     * Starts everything but the doors.
     *
     * @param embedded reads the stores of each instance to run inside this process, by Proxy name
     */
    Service start(Supplier<Map<String, List<Store>>> embedded) throws SQLException {
        host.withoutStopping(Engine::unpackLibrary);
        Map<String, List<Store>> stores = embedded.get();
        host.withoutStopping(() -> wire(stores));
        started.complete(null);
        return this;
    }

    private void wire(Map<String, List<Store>> embedded) throws SQLException {
        Integer metricsPort = settings.operation().metricsPort();
        // With a drain of its own, so that it can be scraped to the last.
        metricsServer = metricsPort == null
                ? null
                : new MetricsServer(new Listener(
                        settings.http(), metricsPort, "HD_MCP_METRICS_PORT", Gate.open(settings.http()), new Drain()));
        metrics = metricsServer == null ? Metrics.off() : metricsServer.metrics();
        List<ProxyConfig> ownProxies = new ArrayList<>();
        embedded.forEach((name, stores) -> {
            String token = Secrets.next();
            ownProxies.add(ProxyConfig.embedded(
                    name, host.deploy(new LocalInstance(stores, 0, token)).url(), token));
        });
        Engine engine = new Engine(host.vertx, settings.memory());
        host.onClose(engine::close);
        host.deploy(new Receiver(bus, timers, settings.dataReturn(), metrics));
        openKnownReturnAddresses(!embedded.isEmpty());
        host.deploy(new Coordinator(
                host.vertx,
                bus,
                engine,
                settings,
                clock,
                timers,
                proxy -> proxy.clickHouse() != null
                        ? new ClickHouseSource(host.vertx, proxy, proxy.clickHouse())
                        : new HdSource(host.vertx, bus, proxy, settings.dataReturn()),
                ids::next,
                metrics));
        host.deploy(new ConfigWatcher(bus, settings.proxyList(), ownProxies, namedQueries, menu::apply));
    }

    /** Every query, waiting or to come, fails with {@code why}. */
    void failStart(Failure why) {
        started.completeExceptionally(why);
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

    Queries queries() {
        return queries;
    }

    /** For a process that is no replica. */
    Dispatcher dispatcher() {
        return new Dispatcher(Main.VERSION, menu, signer, null);
    }

    /** Once started. */
    Ports openDoors() {
        Settings.Http http = settings.http();
        Settings.Cluster cluster = settings.cluster();
        Metrics meters = requireNonNull(metrics);
        Hops hops = new Hops(signer, Clock.systemUTC());
        BiFunction<Integer, String, Listener> listener = (port, setting) -> new Listener(
                http,
                port,
                setting,
                new Gate(host.vertx, timers, settings, queries::checkAccess, cluster == null ? null : hops),
                drain);
        Supplier<Replicas> replicas = () -> new Replicas(host.vertx, settings, ids, hops, meters);
        Integer metricsPort =
                metricsServer == null ? null : host.deploy(metricsServer).port();
        StreamRouter stream = host.deploy(new StreamRouter(
                listener.apply(http.streamPort(), "MCP_STREAM_PORT"), queries, settings.memory(), replicas.get()));
        if (cluster != null) {
            ids.join(new Ids.Owner(cluster.replicaUrl(), stream.port(), hops.instance()));
        }
        Replicas others = replicas.get();
        McpRouter mcp = host.deploy(new McpRouter(
                listener.apply(http.mcpPort(), "MCP_LISTEN_PORT"),
                new Dispatcher(Main.VERSION, menu, signer, others),
                others,
                timers,
                meters));
        return new Ports(mcp.port(), stream.port(), metricsPort);
    }

    /** Returns when every query that was taken has been answered, if only with an error. */
    void drain() throws InterruptedException {
        if (!drain.run(queries.drain(), settings.operation().drainTimeout())) {
            LOG.warn("Cancelling the queries that have outlasted HD_MCP_DRAIN_TIMEOUT");
            queries.abandon().await();
            drain.awaitCalls(CANCEL_TIME);
        }
    }

    /** Data Explore goes through the doors like any client. Gives its port. */
    int openExplore(Ports doors) {
        Settings.Explore explore = settings.explore();
        if (explore.port() == doors.mcp()
                || explore.port() == doors.stream()
                || Objects.equals(explore.port(), doors.metrics())) {
            // Vert.x would share the port between the two.
            throw new SetupException("HD_EXPLORE_PORT is " + explore.port() + ", which the service has. Set another.");
        }
        if (explore.configured()) {
            return ExploreCommand.start(host, settings, explore, false, drain);
        }
        URI mcp = settings.http().url(doors.mcp());
        Address own = Address.parse(mcp.getHost().replaceAll("[\\[\\]]", "")).orElseThrow();
        if (settings.access().auth() instanceof AccessSettings.FrontDoor door
                && door.trusted().stream().noneMatch(prefix -> prefix.contains(own))) {
            throw new SetupException("Data Explore passes each identity on from " + own
                    + ". Add that to HD_MCP_TRUSTED_PROXIES, or run hd-mcp explore elsewhere.");
        }
        return ExploreCommand.start(
                host,
                settings,
                new Settings.Explore(explore.port(), mcp, settings.http().url(doors.stream()), false),
                true,
                drain);
    }
}
