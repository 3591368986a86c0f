package io.hdmcp.cli;

import io.hdmcp.config.Settings;
import io.hdmcp.schema.Address;
import java.sql.SQLException;
import java.time.Clock;
import java.util.Map;
import java.util.concurrent.Callable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "serve", description = "Serve MCP over HTTP. Settings are environment variables; see docs/settings.md.")
final class ServeCommand implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(ServeCommand.class);

    private final Map<String, String> environment;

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
            Service.Ports ports = new Service(host, settings, clock, data.load(settings, clock)).openDoors();
            Address bind = Address.of(settings.http().bind());
            String base = "http://" + (bind.isIpv4() ? bind : "[" + bind + "]");
            LOG.info("Ready. MCP at {}:{}, catalogue at {}:{}/v1/catalog", base, ports.mcp(), base, ports.stream());
            host.awaitStop();
        }
        return 0;
    }
}
