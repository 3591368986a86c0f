package io.hdmcp.cli;

import static io.hdmcp.model.error.ErrorCode.REFUSED;

import io.hdmcp.auth.Caller;
import io.hdmcp.cli.logging.Logging;
import io.hdmcp.config.Settings;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.server.mcp.transport.StdioTransport;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.sql.SQLException;
import java.time.Clock;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "stdio",
        description =
                "Serve MCP on standard input and output, for an MCP client that launches hd-mcp. Exits when standard input closes.")
final class StdioCommand implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(StdioCommand.class);

    private final Map<String, String> environment;

    @Mixin
    private DataOptions data = new DataOptions();

    StdioCommand(Map<String, String> environment) {
        this.environment = Settings.withDefaults(environment, Settings.FREE_RETURN_PORT);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        OutputStream protocol = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out));
        System.setOut(System.err);
        Settings settings = Settings.from(environment);
        Logging.applyFormat(settings.operation());
        Clock clock = Clock.systemUTC();
        try (CommandRuntime runtime = new CommandRuntime()) {
            Service service = new Service(runtime, settings, clock);
            StdioTransport transport = new StdioTransport(
                    runtime.vertx.getOrCreateContext(),
                    service.dispatcher(),
                    Caller.local(settings.access()).withSession("stdio"),
                    protocol);
            CountDownLatch firstMessage = new CountDownLatch(1);
            Thread starter =
                    new Thread(() -> start(service, firstMessage, () -> data.load(runtime, settings, clock)), "start");
            starter.setDaemon(true);
            starter.start();
            transport.serve(System.in, firstMessage::countDown);
            // A script that pipes calls in closes the input at once, and still expects the answers.
            if (!transport.awaitResponses(settings.operation().drainTimeout())) {
                LOG.warn("Cancelling the calls that are still running after HD_MCP_DRAIN_TIMEOUT");
            }
            return service.hasFailedToStart() ? 1 : 0;
        }
    }

    /**
     * Starts the service. If that fails, the process keeps running and answers every query with the error, because MCP
     * clients hide the output of a server that exits.
     */
    private static void start(Service service, CountDownLatch firstMessage, Supplier<LocalData> datasets) {
        try {
            // Starting waits briefly for the first message, so that it does not compete with the handshake for CPU.
            var unused = firstMessage.await(1, TimeUnit.SECONDS);
            service.start(datasets);
            LocalData.await(service.imported());
            LOG.info("Ready. MCP on standard input and output");
        } catch (SetupException unusable) {
            LOG.error("{}", unusable.getMessage());
            service.failStart(new Failure(
                    REFUSED,
                    "hd-mcp could not start: " + unusable.getMessage()
                            + " Ask the user to fix that and restart hd-mcp."));
        } catch (SQLException | InterruptedException | RuntimeException | LinkageError failed) {
            service.failStart(Failure.from(failed));
        }
    }
}
