package io.hdmcp.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.config.ConnectorList;
import io.hdmcp.config.Settings;
import io.hdmcp.connector.hd.HdConnector;
import io.hdmcp.connector.hd.receiver.DataReturnReceiver;
import io.hdmcp.engine.Engine;
import io.hdmcp.query.Coordinator;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.runtime.Crypto;
import io.hdmcp.runtime.FairLimit;
import io.hdmcp.runtime.Metrics;
import io.hdmcp.runtime.Timers;
import io.hdmcp.runtime.TypedEventBus;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.net.URI;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Deploys the coordinator with only the parts that it needs to fetch from one HD Proxy: an engine and the data-return
 * receiver. No HTTP port is opened.
 */
public final class DeployedCoordinator implements AutoCloseable {
    public final CoordinatorClient client;

    private final Vertx vertx;
    private final Settings settings;
    private final Engine engine;
    private final String deployment;

    public DeployedCoordinator(Vertx vertx, Timers timers, Settings settings, URI proxy) throws SQLException {
        this.vertx = vertx;
        this.settings = settings;
        TypedEventBus bus = new TypedEventBus(vertx);
        engine = Engine.launch(vertx, settings, SharedEngineHost.INSTANCE);
        engine.allowReading(List.of());
        engine.ready().join();
        vertx.deployVerticle(new DataReturnReceiver(bus, timers, settings.dataReturn(), Metrics.disabled()))
                .await();
        deployment = vertx.deployVerticle(new Coordinator(
                        vertx,
                        bus,
                        engine,
                        settings,
                        RunningService.CLOCK,
                        timers,
                        config -> new HdConnector(vertx, bus, config, settings.dataReturn()),
                        Crypto::randomHex,
                        new FairLimit(settings.memory().spillBytes()),
                        Metrics.disabled()))
                .await();
        bus.request(ConnectorList.CHANGED, ConnectorList.of(List.of(ConnectorConfig.embedded("prod", proxy, "token"))))
                .await();
        client = new CoordinatorClient(vertx, bus, CompletableFuture.completedFuture(null));
    }

    @Override
    public void close() throws SQLException, InterruptedException, IOException {
        vertx.undeploy(deployment).await();
        engine.close();
        assertThat(settings.memory().spillParent())
                .as("the engine closed cleanly, with no Arrow buffer or spill file left")
                .isEmptyDirectory();
    }
}
