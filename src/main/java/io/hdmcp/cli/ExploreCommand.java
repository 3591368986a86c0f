package io.hdmcp.cli;

import io.hdmcp.access.Drain;
import io.hdmcp.access.Gate;
import io.hdmcp.access.Listener;
import io.hdmcp.config.Settings;
import io.hdmcp.explore.ExploreServer;
import io.hdmcp.explore.Upstream;
import io.hdmcp.failure.Timers;
import io.vertx.core.Future;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
        name = "explore",
        description =
                "Serve Data Explore alone, for the service at FERMIHDI_MCP_ENDPOINT and FERMIHDI_MCP_STREAM_ENDPOINT.")
final class ExploreCommand implements Callable<Integer> {

    private final Map<String, String> environment;

    ExploreCommand(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public Integer call() throws InterruptedException {
        Settings settings = Settings.from(environment);
        Logging.format(settings.operation());
        try (Host runtime = new Host()) {
            Drain shutdown = new Drain();
            runtime.awaitStopSignal("Data Explore at "
                    + settings.http().url(start(runtime, settings, settings.explore(), false, shutdown)));
            shutdown.run(Future.succeededFuture(), settings.operation().drainTimeout());
        }
        return 0;
    }

    /** Gives its port. */
    static int start(
            Host runtime, Settings settings, Settings.Explore explore, boolean isInServiceProcess, Drain shutdown) {
        Upstream forwarder =
                new Upstream(runtime.vertx, explore, settings.access().auth(), isInServiceProcess);
        Listener endpoint = new Listener(
                settings.http(),
                explore.port(),
                "HD_EXPLORE_PORT",
                new Gate(runtime.vertx, Timers.of(runtime.vertx), settings, forwarder::checkForwardedKey, null),
                shutdown);
        return runtime.deploy(new ExploreServer(endpoint, forwarder)).port();
    }
}
