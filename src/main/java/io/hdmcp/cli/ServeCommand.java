package io.hdmcp.cli;

import io.hdmcp.config.Settings;
import java.sql.SQLException;
import java.time.Clock;
import java.util.Map;
import java.util.concurrent.Callable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "serve", description = "Serve MCP over HTTP. Settings are environment variables; see docs/settings.md.")
final class ServeCommand implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(ServeCommand.class);

    private final Map<String, String> environment;

    @Option(names = "--explore", description = "Serve Data Explore too.")
    private boolean explore;

    @Mixin
    private DataOptions data = new DataOptions();

    ServeCommand(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public Integer call() throws SQLException, InterruptedException {
        Settings settings = Settings.from(environment);
        Clock clock = Clock.systemUTC();
        try (Host host = new Host()) {
            Service service = new Service(host, settings, clock).start(() -> data.load(host, settings, clock));
            Service.Ports ports = service.openDoors();
            String page = explore ? ", Data Explore at " + settings.http().url(service.openExplore(ports)) : "";
            LOG.info(
                    "Ready. MCP at {}, streams at {}{}",
                    settings.http().url(ports.mcp()),
                    settings.http().url(ports.stream()),
                    page);
            host.awaitStop();
        }
        return 0;
    }
}
