package io.hdmcp.cli;

import io.hdmcp.cli.logging.Logging;
import io.hdmcp.config.Settings;
import java.sql.SQLException;
import java.time.Clock;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "serve",
        description = "Serve MCP over HTTP. Settings are environment variables; see docs/reference/settings.md.")
final class ServeCommand implements Callable<Integer> {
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
        Logging.applyFormat(settings.operation());
        Clock clock = Clock.systemUTC();
        try (CommandRuntime runtime = new CommandRuntime()) {
            Service service = new Service(runtime, settings, clock).start(() -> data.load(runtime, settings, clock));
            Service.Ports ports = service.openEndpoints();
            String page = explore ? ", Data Explore at " + settings.http().url(service.openExplore(ports)) : "";
            String metrics = ports.metrics() == null
                    ? ""
                    : ", metrics at " + settings.http().url(ports.metrics()) + "/metrics";
            runtime.awaitStopSignal(
                    "MCP at " + settings.http().url(ports.mcp()) + ", streams at "
                            + settings.http().url(ports.stream()) + page + metrics,
                    service.imported());
            service.drain();
        }
        return 0;
    }
}
