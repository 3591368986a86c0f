package io.hdmcp.cli;

import io.hdmcp.access.Gate;
import io.hdmcp.access.Listener;
import io.hdmcp.access.Secrets;
import io.hdmcp.bus.Bus;
import io.hdmcp.config.ConfigWatcher;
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
import io.hdmcp.stream.StreamRouter;
import io.hdmcp.tools.Tools;
import java.net.InetAddress;
import java.sql.SQLException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The one place where the service's parts are wired together. Its methods block. */
final class Service {
    private final Host host;
    private final Settings settings;
    private final Queries queries;

    /** Where the doors listen. */
    record Ports(int mcp, int stream) {}

    /**
     * Starts everything but the doors.
     *
     * @param embedded the stores of each instance to run inside this process, by Proxy name
     */
    Service(Host host, Settings settings, Clock clock, Map<String, List<Store>> embedded) throws SQLException {
        this.host = host;
        this.settings = settings;
        Bus bus = new Bus(host.vertx);
        List<ProxyConfig> ownProxies = new ArrayList<>();
        embedded.forEach((name, stores) -> {
            String token = Secrets.next();
            ownProxies.add(ProxyConfig.embedded(
                    name, host.deploy(new LocalInstance(stores, 0, token)).url(), token));
        });
        Engine engine = Engine.open(host.vertx, settings.memory());
        host.onClose(engine::close);
        host.deploy(new Receiver(bus, settings.dataReturn()));
        openKnownReturnAddresses(bus, !embedded.isEmpty());
        host.deploy(new Coordinator(
                bus, engine, settings, clock, proxy -> new HdSource(host.vertx, bus, proxy, settings.dataReturn())));
        host.deploy(new ConfigWatcher(bus, settings.proxyList(), ownProxies));
        queries = new Queries(bus);
    }

    /** A port that is taken should stop the start, not the first query. Discovered addresses open when found. */
    private void openKnownReturnAddresses(Bus bus, boolean hasEmbedded) {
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

    Ports openDoors() {
        Settings.Http http = settings.http();
        Gate gate = new Gate(http.bind().isLoopbackAddress(), http.allowedOrigins(), http.allowedHosts());
        Dispatcher dispatcher = new Dispatcher(
                Main.VERSION,
                Tools.INSTRUCTIONS,
                Tools.all(queries, settings.limits().fetchTtl()));
        StreamRouter stream = host.deploy(
                new StreamRouter(new Listener(http.bind(), http.streamPort(), "MCP_STREAM_PORT", gate), queries));
        McpRouter mcp = host.deploy(
                new McpRouter(new Listener(http.bind(), http.mcpPort(), "MCP_LISTEN_PORT", gate), dispatcher));
        return new Ports(mcp.port(), stream.port());
    }
}
