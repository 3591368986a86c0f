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
        try (Host host = new Host()) {
            Drain drain = new Drain();
            host.serve(
                    "Data Explore at " + settings.http().url(start(host, settings, settings.explore(), false, drain)));
            drain.run(Future.succeededFuture(), settings.operation().drainTimeout());
        }
        return 0;
    }

    /** Gives its port. */
    static int start(Host host, Settings settings, Settings.Explore explore, boolean ownProcess, Drain drain) {
        Upstream upstream = new Upstream(host.vertx, explore, settings.access().auth(), ownProcess);
        Listener listener = new Listener(
                settings.http(),
                explore.port(),
                "HD_EXPLORE_PORT",
                new Gate(host.vertx, Timers.of(host.vertx), settings, upstream::check, null),
                drain);
        return host.deploy(new ExploreServer(listener, upstream)).port();
    }
}
