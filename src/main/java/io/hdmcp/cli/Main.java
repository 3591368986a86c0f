package io.hdmcp.cli;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.hdmcp.cli.logging.Logging;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.io.BufferedWriter;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The {@code hd-mcp} command. It exits with 0, with 1 on a failure, and with 2 on wrong usage. */
@Command(
        name = "hd-mcp",
        description = "Lets AI assistants query a time window of live records with SQL, over MCP.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT)
public final class Main {
    /** The version in the jar's manifest, or "development" outside a jar. */
    static final String VERSION = requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "development");

    private Main() {}

    public static void main(String[] arguments) {
        // Jackson's classes are loaded on another thread, because a stdio client is waiting for its handshake.
        new Thread(() -> Json.bytes(Json.object()), "preload").start();
        // System.out is avoided because it hides a closed pipe and uses the locale's encoding.
        Writer out = new OutputStreamWriter(new FileOutputStream(FileDescriptor.out), UTF_8);
        Writer err = new OutputStreamWriter(System.err, UTF_8);
        // Numbers in SQL and messages must use ASCII digits, whatever the user's locale is.
        Locale.setDefault(Locale.ROOT);
        System.exit(
                run(System.getenv(), new PrintWriter(new BufferedWriter(out)), new PrintWriter(err, true), arguments));
    }

    static int run(Map<String, String> environment, PrintWriter out, PrintWriter err, String... arguments) {
        CommandLine commands = new CommandLine(new Main())
                .addSubcommand(new ServeCommand(environment))
                .addSubcommand(new StdioCommand(environment))
                .addSubcommand(new QueryCommand(environment))
                .addSubcommand(new DoctorCommand(environment))
                .addSubcommand(new ExploreCommand(environment))
                .addSubcommand(new LocalCommand(environment))
                .addSubcommand(new LoadCommand())
                .setOut(out)
                .setErr(err)
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((thrown, command, parsed) -> report(thrown, err));
        commands.getCommandSpec().version("hd-mcp " + VERSION);
        int exitCode = commands.execute(arguments);
        out.flush();
        Logging.flush();
        return exitCode;
    }

    private static int report(Exception thrown, PrintWriter err) {
        if (thrown instanceof SetupException setup) {
            err.println("hd-mcp: " + setup.getMessage());
            return CommandLine.ExitCode.SOFTWARE;
        }
        Failure failure = Failure.from(thrown);
        err.println(failure.text());
        return failure.code() == INVALID_ARGUMENT ? CommandLine.ExitCode.USAGE : CommandLine.ExitCode.SOFTWARE;
    }
}
