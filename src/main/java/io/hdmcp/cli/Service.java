package io.hdmcp.cli;

import io.hdmcp.access.Gate;
import io.hdmcp.access.Listener;
import io.hdmcp.access.Secrets;
import io.hdmcp.access.Signer;
import io.hdmcp.bus.Bus;
import io.hdmcp.config.AccessSettings;
import io.hdmcp.config.ConfigWatcher;
import io.hdmcp.config.NamedQueries;
import io.hdmcp.config.ProxyConfig;
import io.hdmcp.config.Settings;
import io.hdmcp.engine.Engine;
import io.hdmcp.failure.Failure;
import io.hdmcp.failure.SetupException;
import io.hdmcp.hd.HdSource;
import io.hdmcp.hd.Receiver;
import io.hdmcp.local.LocalInstance;
import io.hdmcp.local.store.Store;
import io.hdmcp.mcp.Dispatcher;
import io.hdmcp.mcp.McpRouter;
import io.hdmcp.query.Coordinator;
import io.hdmcp.query.Queries;
import io.hdmcp.schema.Address;
import io.hdmcp.stream.StreamRouter;
import io.hdmcp.tools.Menu;
import java.net.InetAddress;
import java.net.URI;
import java.sql.SQLException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The one place where the service's parts are wired together. Its methods block. */
final class Service {
    private final Host host;
    private final Settings settings;
    private final Clock clock;
    private final Bus bus;
    private final Queries queries;
    private final NamedQueries namedQueries;
    private final Menu menu;
    private final CompletableFuture<Void> started = new CompletableFuture<>();

    /** Where the doors listen. */
    record Ports(int mcp, int stream) {}

    /** Starts nothing. Its dispatcher can already answer, and queries wait for {@link #start}. */
    Service(Host host, Settings settings, Clock clock) {
        this.host = host;
        this.settings = settings;
        this.clock = clock;
        this.namedQueries = new NamedQueries(settings.access().namedQueries());
        this.bus = new Bus(host.vertx);
        this.queries = new Queries(host.vertx, bus, started);
        this.menu = new Menu(queries, settings, namedQueries);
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
        List<ProxyConfig> ownProxies = new ArrayList<>();
        embedded.forEach((name, stores) -> {
            String token = Secrets.next();
            ownProxies.add(ProxyConfig.embedded(
                    name, host.deploy(new LocalInstance(stores, 0, token)).url(), token));
        });
        Engine engine = new Engine(host.vertx, settings.memory());
        host.onClose(engine::close);
        host.deploy(new Receiver(bus, settings.dataReturn()));
        openKnownReturnAddresses(!embedded.isEmpty());
        host.deploy(new Coordinator(
                host.vertx,
                bus,
                engine,
                settings,
                clock,
                proxy -> new HdSource(host.vertx, bus, proxy, settings.dataReturn())));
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

    Dispatcher dispatcher() {
        return new Dispatcher(Main.VERSION, menu, new Signer(Secrets.next()));
    }

    Ports openDoors() {
        Settings.Http http = settings.http();
        StreamRouter stream = host.deploy(
                new StreamRouter(listener(http.streamPort(), "MCP_STREAM_PORT"), queries, settings.memory()));
        McpRouter mcp = host.deploy(new McpRouter(listener(http.mcpPort(), "MCP_LISTEN_PORT"), dispatcher()));
        return new Ports(mcp.port(), stream.port());
    }

    /** Data Explore goes through the doors like any client. Gives its port. */
    int openExplore(Ports doors) {
        Settings.Explore explore = settings.explore();
        if (explore.port() == doors.mcp() || explore.port() == doors.stream()) {
            // Vert.x would share the port between the two.
            throw new SetupException("HD_EXPLORE_PORT is " + explore.port() + ", which the service has. Set another.");
        }
        if (explore.configured()) {
            return ExploreCommand.start(host, settings, explore, false);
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
                true);
    }

    private Listener listener(int port, String portSetting) {
        return new Listener(settings.http(), port, portSetting, new Gate(host.vertx, settings, queries::checkAccess));
    }
}
