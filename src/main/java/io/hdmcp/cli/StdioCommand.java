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
                "Serve MCP on standard input and output, for a host that launches it. It ends when its input does.")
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
                LOG.warn("Cancelling the calls that have outlasted HD_MCP_DRAIN_TIMEOUT");
            }
            return service.hasFailedToStart() ? 1 : 0;
        }
    }

    /** Hosts hide what a server that exits has said, so a failed start is also the answer to every call. */
    private static void start(Service service, CountDownLatch firstMessage, Supplier<LocalData> datasets) {
        try {
            // Loading would take the cores from the handshake.
            var unused = firstMessage.await(1, TimeUnit.SECONDS);
            service.start(datasets);
            LocalData.await(service.imported());
            LOG.info("Ready. MCP on standard input and output");
        } catch (SetupException unusable) {
            LOG.error("{}", unusable.getMessage());
            service.failStart(new Failure(
                    REFUSED,
                    "hd-mcp could not start: " + unusable.getMessage() + " Have the person mend that and restart it."));
        } catch (SQLException | InterruptedException | RuntimeException | LinkageError failed) {
            service.failStart(Failure.from(failed));
        }
    }
}
