package io.hdmcp.cli;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;
import static java.util.Objects.requireNonNull;

import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.config.ReadOptions;
import io.hdmcp.config.Settings;
import io.hdmcp.connector.files.DataPath;
import io.hdmcp.connector.files.FileDatasets;
import io.hdmcp.connector.files.FollowedPath;
import io.hdmcp.localhd.demo.DemoFlows;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.segment.PrivateFiles;
import java.io.IOException;
import java.io.InputStream;
import java.time.Clock;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The command-line options for data that this process serves itself: the demo flows, files and lists. */
final class DataOptions {

    @Option(
            names = "--demo",
            description = "Serve a generated day of flows, up to now, as dataset 'flows' of Proxy 'demo'.")
    private boolean demo;

    @Option(
            names = "--data",
            paramLabel = "[NAME=]PATH",
            description =
                    "Serve a file, a folder or a quoted glob as a dataset of Proxy 'local', and follow it. Repeatable. For query, - is standard input.")
    private List<String> paths = new ArrayList<>();

    @Option(
            names = "--list",
            paramLabel = "[NAME=]PATH",
            description =
                    "A table, such as a block list, that SQL on any Proxy can join. Time windows do not apply to it. Repeatable.")
    private List<String> lists = new ArrayList<>();

    @Option(
            names = "--time-column",
            paramLabel = "[NAME=]COLUMN",
            description =
                    "The time column of dataset NAME, or of every dataset. Write DATE+CLOCK for separate date and time columns, or 'none'.")
    private List<String> timeColumns = new ArrayList<>();

    @Option(
            names = "--time-zone",
            paramLabel = "[NAME=]ZONE",
            description = "The zone of times written without one, such as Europe/Berlin. Default: UTC.")
    private List<String> timeZones = new ArrayList<>();

    @Option(
            names = "--repeated-hour",
            paramLabel = "[NAME=]first|second",
            description = "How to read a time in the hour that repeats when the clocks go back.")
    private List<String> repeatedHours = new ArrayList<>();

    @Option(
            names = "--date-order",
            paramLabel = "[NAME=]dmy|mdy",
            description = "How to read a date such as 01/02/2026.")
    private List<String> dateOrders = new ArrayList<>();

    @Option(names = "--decimal-mark", paramLabel = "[NAME=].|,", description = "How to read a number such as 1,234.")
    private List<String> decimalMarks = new ArrayList<>();

    @Option(
            names = "--text-column",
            paramLabel = "[NAME=]COLUMN",
            description = "A column to keep as text, whatever it looks like. Repeatable.")
    private List<String> textColumns = new ArrayList<>();

    @Option(
            names = "--header-line",
            paramLabel = "[NAME=]NUMBER",
            description = "The number of the line that names the columns, if it cannot be detected.")
    private List<String> headerLines = new ArrayList<>();

    @Option(
            names = "--pm-before",
            paramLabel = "[NAME=]HOUR",
            description = "On a 12-hour clock with no AM or PM, the hours below this one are in the afternoon.")
    private List<String> pmBefore = new ArrayList<>();

    private @Nullable ProgressBar progress;

    /** Returns the values of each option for reading files, keyed by its name in {@link ReadOptions#KEYS}. */
    private Map<String, List<String>> perDatasetOptions() {
        return new TreeMap<>(Map.of(
                "time_column",
                timeColumns,
                "time_zone",
                timeZones,
                "repeated_hour",
                repeatedHours,
                "date_order",
                dateOrders,
                "decimal_mark",
                decimalMarks,
                "text_column",
                textColumns,
                "header_line",
                headerLines,
                "pm_before",
                pmBefore));
    }

    /** Returns the name of the connector that --demo or --data creates, or null if neither or both were given. */
    @Nullable
    String onlyConnectorName() {
        return demo != paths.isEmpty() ? null : demo ? LocalData.HD_CONNECTOR : LocalData.FILES_CONNECTOR;
    }

    /** Returns these options as command-line arguments, with absolute paths so that they work from any folder. */
    List<String> asArguments() {
        List<String> arguments = new ArrayList<>(demo ? List.of("--demo") : List.of());
        paths.forEach(path -> arguments.addAll(List.of("--data", absolute(path))));
        lists.forEach(path -> arguments.addAll(List.of("--list", absolute(path))));
        perDatasetOptions()
                .forEach((option, values) -> values.forEach(
                        value -> arguments.addAll(List.of(ReadOptions.commandLineOption(option), value))));
        return arguments;
    }

    private static String absolute(String argument) {
        DataPath data = DataPath.parse(argument);
        return (data.origin() == DataPath.Origin.PATH ? "" : data.name() + "=")
                + data.path().toAbsolutePath();
    }

    /** Begins to import the files, and follows them until the command stops. */
    LocalData load(CommandRuntime runtime, Settings settings, Clock clock) {
        return load(runtime, settings, clock, null);
    }

    /** Begins to import the files. The path "-" reads {@code standardInput}, and is an error if that is null. */
    LocalData load(CommandRuntime runtime, Settings settings, Clock clock, @Nullable InputStream standardInput) {
        List<DataPath> data = paths.stream()
                .map(path -> DataPath.parse(path.equals("-") ? "stdin=-" : path))
                .toList();
        if (data.stream().filter(DataOptions::isStandardInput).count() > (standardInput == null ? 0 : 1)) {
            throw new SetupException(
                    "--data - reads standard input to its end, so only the query command takes it, and only once.");
        }
        List<DataPath> listed = lists.stream().map(DataPath::parse).toList();
        listed.forEach(DataPath::requireExists);
        Set<String> names = requireDistinct(Stream.concat(data.stream(), listed.stream())
                .map(DataPath::name)
                .toList());
        perDatasetOptions()
                .forEach((option, values) -> values.forEach(value -> {
                    if (value.contains("=") && !names.contains(SqlNames.foldCase(value.split("=", 2)[0]))) {
                        throw new SetupException(ReadOptions.commandLineOption(option) + " " + Failure.quote(value)
                                + " names no dataset of --data or --list.");
                    }
                }));
        FileDatasets files =
                new FileDatasets(settings.cacheParents(), settings.memory().bytes());
        runtime.onClose(files);
        List<FollowedPath> followed = new ArrayList<>();
        try {
            for (DataPath each : data) {
                ReadOptions options = optionsOf(each.name());
                if (isStandardInput(each)) {
                    followed.add(files.followStream(each.name(), requireNonNull(standardInput), options));
                } else {
                    each.requireExists();
                    followed.add(files.follow(each, options));
                }
            }
        } catch (IOException failed) {
            throw new SetupException(
                    "Standard input could not be copied to the import cache: " + PrivateFiles.reasonOf(failed) + ".");
        } finally {
            // The cache is swept even if there is no --data or its file is missing, because the cached import of a
            // deleted file must be deleted too.
            files.startSweeping();
        }
        progress = new ProgressBar(runtime.vertx, files);
        runtime.onClose(progress);
        return new LocalData(
                demo ? List.of(VersionedDataset.of(new DemoFlows(clock))) : List.of(),
                files,
                followed,
                listed.stream()
                        .map(list ->
                                ConnectorConfig.list(list.name(), list.path(), optionsOf(list.name()), "", null, true))
                        .toList());
    }

    private static boolean isStandardInput(DataPath data) {
        return data.path().toString().equals("-");
    }

    /** Clears the terminal's line for a command's output. */
    void hideProgress() {
        if (progress != null) {
            progress.close();
        }
    }

    private ReadOptions optionsOf(String dataset) {
        String own = SqlNames.foldCase(dataset) + "=";
        return ReadOptions.from(new ReadOptions.Source() {
            /** Returns the values given for this dataset, followed by the values given for all datasets. */
            @Override
            public List<String> valuesOf(String key) {
                List<String> values = requireNonNull(perDatasetOptions().get(key));
                return Stream.concat(
                                values.stream()
                                        .filter(value ->
                                                SqlNames.foldCase(value).startsWith(own))
                                        .map(value -> value.substring(own.length())),
                                values.stream().filter(value -> !value.contains("=")))
                        .toList();
            }

            @Override
            public RuntimeException invalid(String key, String value, String expected) {
                return new Failure(
                        INVALID_ARGUMENT,
                        ReadOptions.commandLineOption(key) + " is " + Failure.quote(value) + ". It must be " + expected
                                + (expected.endsWith(".") ? "" : "."));
            }
        });
    }

    /** Returns the case-folded names, and throws if two of them are equal. */
    static Set<String> requireDistinct(List<String> names) {
        Set<String> keys = new HashSet<>();
        for (String name : names) {
            if (!keys.add(SqlNames.foldCase(name))) {
                throw new SetupException(
                        "Two datasets are named '" + name
                                + "'. Rename one with --data NAME=PATH, or pass their folder or a glob to serve them as one dataset.");
            }
        }
        return keys;
    }
}
