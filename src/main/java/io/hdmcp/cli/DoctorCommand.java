package io.hdmcp.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.cli.logging.Logging;
import io.hdmcp.config.Settings;
import io.hdmcp.connector.DoctorCheck;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.query.doctor.DoctorReport;
import io.hdmcp.query.doctor.MachineChecks;
import io.hdmcp.query.request.Requests;
import io.hdmcp.runtime.Cancellation;
import java.io.PrintWriter;
import java.sql.SQLException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "doctor",
        description =
                "Check that hd-mcp works on this machine, and print an MCP client configuration. Changes nothing.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DoctorCommand implements Callable<Integer> {
    private final Map<String, String> environment;

    @Spec
    private CommandSpec command;

    @Option(names = "--proxy", paramLabel = "NAME", description = "Check only this Proxy.")
    private @Nullable String connectorName;

    @Option(names = "--format", paramLabel = "FORMAT", description = "text (default) or json.")
    private ReportFormat format = ReportFormat.TEXT;

    @Mixin
    private DataOptions data = new DataOptions();

    DoctorCommand(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public Integer call() throws SQLException {
        Logging.logOnlyErrors();
        DoctorReport report = diagnose();
        ObjectNode configuration = McpClientConfiguration.of(environment, data.asArguments());
        PrintWriter out = command.commandLine().getOut();
        if (format == ReportFormat.JSON) {
            out.println(report.json().<ObjectNode>set("client_configuration", configuration));
        } else {
            out.println(report.text());
            out.println(
                    report.allPass()
                            ? "All checks passed. To have an MCP client launch hd-mcp, add this to its configuration:"
                            : "Fix the failed checks. Then, to have an MCP client launch hd-mcp, add this to its configuration:");
            out.println(configuration.toPrettyString());
        }
        return report.allPass() ? 0 : 1;
    }

    private DoctorReport diagnose() throws SQLException {
        Settings settings;
        try {
            settings = Settings.from(Settings.withDefaults(environment, Settings.FREE_RETURN_PORT));
        } catch (SetupException bad) {
            return new DoctorReport(List.of(DoctorCheck.fail("settings", bad.getMessage())), Map.of());
        }
        Clock clock = Clock.systemUTC();
        try (CommandRuntime runtime = new CommandRuntime()) {
            try {
                Service service =
                        new Service(runtime, settings, clock).start(() -> data.load(runtime, settings, clock));
                LocalData.await(service.imported());
                service.localData().importFailures().stream().findFirst().ifPresent(unreadable -> {
                    throw unreadable;
                });
                DoctorReport found = service.coordinator()
                        .diagnose(
                                new Requests.Diagnose(Caller.local(settings.access()), connectorName),
                                new Cancellation())
                        .await();
                return new DoctorReport(
                        Stream.concat(found.serviceChecks().stream(), Stream.of(MachineChecks.ports(settings.http())))
                                .toList(),
                        found.connectorChecks());
            } catch (SetupException unusable) {
                List<DoctorCheck> checks = new ArrayList<>(
                        MachineChecks.run(runtime.vertx, settings).await());
                checks.add(DoctorCheck.fail("start", unusable.getMessage()));
                return new DoctorReport(checks, Map.of());
            }
        }
    }
}
