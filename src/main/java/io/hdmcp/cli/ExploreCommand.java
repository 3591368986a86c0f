package io.hdmcp.cli;

import io.hdmcp.cli.logging.Logging;
import io.hdmcp.config.Settings;
import io.hdmcp.runtime.Timers;
import io.hdmcp.server.explore.ApiForwarder;
import io.hdmcp.server.explore.ExploreServer;
import io.hdmcp.server.http.AccessHandler;
import io.hdmcp.server.http.GracefulShutdown;
import io.hdmcp.server.http.HttpEndpoint;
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
        Logging.applyFormat(settings.operation());
        try (CommandRuntime runtime = new CommandRuntime()) {
            GracefulShutdown shutdown = new GracefulShutdown();
            runtime.awaitStopSignal("Data Explore at "
                    + settings.http().url(start(runtime, settings, settings.explore(), false, shutdown)));
            shutdown.run(Future.succeededFuture(), settings.operation().drainTimeout());
        }
        return 0;
    }

    /** Starts the Data Explore server, and returns the port that it listens on. */
    static int start(
            CommandRuntime runtime,
            Settings settings,
            Settings.Explore explore,
            boolean isInServiceProcess,
            GracefulShutdown shutdown) {
        ApiForwarder forwarder =
                new ApiForwarder(runtime.vertx, explore, settings.access().auth(), isInServiceProcess);
        HttpEndpoint endpoint = new HttpEndpoint(
                settings.http(),
                explore.port(),
                "HD_EXPLORE_PORT",
                new AccessHandler(
                        runtime.vertx, Timers.of(runtime.vertx), settings, forwarder::checkForwardedKey, null),
                shutdown);
        return runtime.deploy(new ExploreServer(endpoint, forwarder)).port();
    }
}
