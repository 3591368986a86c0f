package io.hdmcp.cli;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;
import static java.util.Objects.requireNonNullElse;

import io.hdmcp.cli.loadtest.LoadReport;
import io.hdmcp.cli.loadtest.LoadRun;
import io.hdmcp.cli.loadtest.Scenario;
import io.hdmcp.config.Durations;
import io.hdmcp.config.YamlFile;
import io.hdmcp.model.error.Failure;
import io.vertx.core.http.HttpHeaders;
import java.net.URI;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "load",
        description =
                "Run scripted clients against an MCP URL, check their answers, and print a report. Exits with 1 if any call fails.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class LoadCommand implements Callable<Integer> {
    @Spec
    private CommandSpec command;

    @Parameters(paramLabel = "SCENARIO", description = "A scenario file, such as conf/load/follow-ups.yaml.")
    private Path file;

    @Option(names = "--url", paramLabel = "URL", description = "The MCP endpoint. Default: ${DEFAULT-VALUE}.")
    private URI url = URI.create("http://127.0.0.1:8082/");

    @Option(
            names = "--transport",
            paramLabel = "NAME",
            description = "session, sessionless, stateless or sse. Overrides the scenario.")
    private Scenario.@Nullable Transport transport;

    @Option(names = "--clients", paramLabel = "N", description = "The number of clients. Overrides the scenario.")
    private @Nullable Integer clients;

    @Option(
            names = "--rate",
            paramLabel = "N",
            description = "Calls per second, or 0 to call as fast as answers arrive. Overrides the scenario.")
    private @Nullable Integer rate;

    @Option(
            names = "--duration",
            paramLabel = "SPAN",
            description = "How long to measure, such as 30s. Overrides the scenario.")
    private @Nullable String duration;

    @Option(names = "--header", paramLabel = "NAME=VALUE", description = "A header for every request. Repeatable.")
    private Map<String, String> headers = new LinkedHashMap<>();

    @Option(names = "--format", paramLabel = "FORMAT", description = "text (default) or json.")
    private ReportFormat format = ReportFormat.TEXT;

    @Override
    public Integer call() {
        if (url.getHost() == null || !List.of("http", "https").contains(String.valueOf(url.getScheme()))) {
            throw new Failure(INVALID_ARGUMENT, "--url must be like http://127.0.0.1:8082/mcp.");
        }
        try {
            HttpHeaders.headers().addAll(headers);
        } catch (IllegalArgumentException malformed) {
            throw new Failure(
                    INVALID_ARGUMENT, "--header must be NAME=VALUE, with a name and a value that HTTP allows.");
        }
        CommandLine line = command.commandLine();
        try (CommandRuntime runtime = new CommandRuntime()) {
            Scenario scenario = withOptions(
                    Scenario.from(new YamlFile(runtime.vertx, file).read().await()));
            LoadReport report = runtime.deploy(new LoadRun(scenario, url, headers, line.getErr()::println))
                    .outcome()
                    .await();
            line.getOut().print(format == ReportFormat.JSON ? report.json() + "\n" : report.text());
            return report.errorCount() == 0 ? 0 : 1;
        }
    }

    private Scenario withOptions(Scenario read) {
        Scenario scenario = new Scenario(
                requireNonNullElse(transport, read.transport()),
                requireNonNullElse(clients, read.clients()),
                requireNonNullElse(rate, read.rate()),
                read.warmup(),
                duration == null
                        ? read.duration()
                        : Durations.parse(duration)
                                .orElseThrow(() -> new Failure(INVALID_ARGUMENT, "--duration must be like 30s or 5m.")),
                read.setup(),
                read.steps());
        if (scenario.clients() < 1
                || scenario.clients() > Scenario.MAX_CLIENTS
                || scenario.rate() < 0
                || scenario.rate() > Scenario.MAX_RATE) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "--clients must be from 1 to " + Scenario.MAX_CLIENTS + ", and --rate from 0 to "
                            + Scenario.MAX_RATE + ".");
        }
        if (scenario.warmup().plus(scenario.duration()).toDays() >= 7) {
            throw new Failure(INVALID_ARGUMENT, "The warm-up and the duration must add up to less than 7 days.");
        }
        return scenario;
    }
}
