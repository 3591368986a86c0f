package io.hdmcp.cli;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;
import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static io.hdmcp.model.error.ErrorCode.TIMEOUT;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.cli.logging.Logging;
import io.hdmcp.config.Durations;
import io.hdmcp.config.Settings;
import io.hdmcp.connector.Catalog;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.request.Requests;
import io.hdmcp.query.request.RowSpool;
import io.hdmcp.runtime.Cancellation;
import java.io.IOException;
import java.io.PrintWriter;
import java.sql.SQLException;
import java.time.Clock;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "query",
        description =
                "Run one SQL query, and print every row of the result. Without --start or --last, it scans all records.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class QueryCommand implements Callable<Integer> {
    private final Map<String, String> environment;

    @Spec
    private CommandSpec command;

    @Parameters(paramLabel = "SQL", description = "One SELECT in DuckDB's dialect. Each dataset is a table.")
    private String sql;

    @Option(
            names = "--proxy",
            paramLabel = "NAME",
            description = "The Proxy to ask, if there are several. Default: the Proxy that --data or --demo creates.")
    private @Nullable String connectorName;

    @Option(names = "--start", paramLabel = "TIME", description = "The window's start, in Unix seconds or ISO 8601.")
    private @Nullable String start;

    @Option(names = "--end", paramLabel = "TIME", description = "The window's end, not included. Default: now.")
    private @Nullable String end;

    @Option(names = "--last", paramLabel = "SPAN", description = "The window up to now, such as 90s, 15m, 6h or 2d.")
    private @Nullable String last;

    @Option(
            names = "--window-by",
            paramLabel = "start|active",
            description = "'active' also includes flows that began before the window and were still open at its start.")
    private @Nullable String windowBy;

    @Option(names = "--format", paramLabel = "FORMAT", description = "table (default), csv or json.")
    private ResultPrinter.Format format = ResultPrinter.Format.TABLE;

    @Mixin
    private DataOptions data = new DataOptions();

    QueryCommand(Map<String, String> environment) {
        // The default timeout is raised to about as long as a person at a terminal would wait.
        this.environment = Settings.withDefaults(
                Settings.withDefaults(environment, Settings.FREE_RETURN_PORT), Map.of("HD_MCP_QUERY_TIMEOUT", "15m"));
    }

    @Override
    public Integer call() throws SQLException, IOException {
        Logging.logOnlyErrors();
        Settings settings = Settings.from(environment);
        Clock clock = Clock.systemUTC();
        try (RowSpool rows = RowSpool.unlimited(settings.memory().spillParent());
                CommandRuntime runtime = new CommandRuntime()) {
            Arguments arguments = arguments();
            Requests.Execute request = Requests.Execute.from(
                    Caller.local(settings.access()),
                    connectorName != null || settings.access().pinnedConnector() != null
                            ? connectorName
                            : data.onlyConnectorName(),
                    CallerSql.from(arguments),
                    arguments,
                    Requests.FullScanConsent.CANNOT_ASK,
                    rows);
            Service service =
                    new Service(runtime, settings, clock).start(() -> data.load(runtime, settings, clock, System.in));
            QueryResult answer = ask(service, request);
            data.hideProgress();
            PrintWriter out = command.commandLine().getOut();
            new ResultPrinter(answer, rows, out).print(format);
            boolean outputClosed = out.checkError();
            if (format != ResultPrinter.Format.JSON) {
                answer.notes()
                        .forEach(note -> command.commandLine()
                                .getErr()
                                .println("Note: " + note.replace("window_by:", "--window-by")));
            }
            return outputClosed ? 1 : 0;
        } catch (Failure failure) {
            throw withOptionNames(failure);
        }
    }

    /**
     * Runs the query, which waits only for the imports of the datasets that it reads. If it times out while waiting, it
     * is run again after the next import ends, so that import time does not count against its deadline.
     */
    private static QueryResult ask(Service service, Requests.Execute request) {
        AtomicReference<QueryPhase> phase = new AtomicReference<>();
        CompletableFuture<?>[] importing = service.localData().unfinishedImports();
        try {
            return service.coordinator()
                    .execute(request, new Cancellation(), progress -> phase.set(progress.phase()))
                    .await();
        } catch (Failure failure) {
            if (failure.code() == TIMEOUT && phase.get() == QueryPhase.QUEUED && importing.length > 0) {
                CompletableFuture.anyOf(importing).join();
                return ask(service, request);
            }
            // If the query failed because a file could not be imported, the import's own error is reported, as in the
            // other commands.
            Optional<SetupException> cause = service.localData().importFailures().stream()
                    .filter(unreadable ->
                            failure.getMessage().contains(Catalog.asSentenceFragment(unreadable.getMessage())))
                    .findFirst();
            throw cause.isPresent() ? cause.get() : failure;
        }
    }

    /**
     * Replaces the names of tool arguments in an error with the names of this command's options. Other kinds of error
     * are left alone, because they may quote the user's SQL.
     */
    private static Failure withOptionNames(Failure failure) {
        return failure.code() != INVALID_ARGUMENT && failure.code() != REFUSED
                ? failure
                : new Failure(
                        failure.code(),
                        failure.getMessage()
                                .replace("proxy_name", "--proxy")
                                .replace("start_time", "--start")
                                .replace("end_time", "--end")
                                .replace("last_seconds", "--last")
                                .replaceAll("window_by:?", "--window-by"));
    }

    private Arguments arguments() {
        if (last != null && (start != null || end != null)) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "--last stands for both --start and --end, so it cannot be combined with either.");
        }
        ObjectNode values = Json.object()
                .put("sql_query", sql)
                .put("start_time", start)
                .put("end_time", end)
                .put("window_by", windowBy)
                .put("last_seconds", last == null ? null : seconds(last));
        return new Arguments(
                values, values.propertyStream().map(Map.Entry::getKey).toList());
    }

    private static Long seconds(String span) {
        return Durations.parse(span)
                .filter(duration -> duration.toMillisPart() == 0)
                .orElseThrow(() -> new Failure(
                        INVALID_ARGUMENT, "--last is " + Failure.quote(span) + ". It must be like 90s, 15m, 6h or 2d."))
                .toSeconds();
    }
}
