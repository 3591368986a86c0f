package io.hdmcp.cli;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;

import io.hdmcp.config.Settings;
import io.hdmcp.connector.files.DataPath;
import io.hdmcp.connector.files.FileDatasets;
import io.hdmcp.connector.files.column.ReadOptions;
import io.hdmcp.localhd.demo.DemoFlows;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.time.Clock;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that give this process records of its own to serve. */
final class DataOptions {

    @Option(
            names = "--demo",
            description = "Serve a generated day of flows, up to now, as dataset 'flows' of Proxy 'demo'.")
    private boolean demo;

    @Option(
            names = "--data",
            paramLabel = "[NAME=]PATH",
            description =
                    "Serve a file, a folder or a quoted glob as a dataset of Proxy 'local', and follow it. Repeatable.")
    private List<String> paths = new ArrayList<>();

    @Option(
            names = "--time-column",
            paramLabel = "[NAME=]COLUMN",
            description = "The time column, DATE+CLOCK for two, or 'none', of dataset NAME or of all.")
    private List<String> timeColumns = new ArrayList<>();

    @Option(
            names = "--time-zone",
            paramLabel = "[NAME=]ZONE",
            description = "The zone of times written without one, such as Europe/Berlin. Default: UTC.")
    private List<String> timeZones = new ArrayList<>();

    @Option(
            names = "--repeated-hour",
            paramLabel = "[NAME=]first|second",
            description = "How to read a time in the hour that the zone's clocks go through twice.")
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
            description = "The line that names the columns, where that is in doubt.")
    private List<String> headerLines = new ArrayList<>();

    private @Nullable ProgressBar progress;

    private Map<String, List<String>> perDatasetOptions() {
        return new TreeMap<>(Map.of(
                "--time-column",
                timeColumns,
                "--time-zone",
                timeZones,
                "--repeated-hour",
                repeatedHours,
                "--date-order",
                dateOrders,
                "--decimal-mark",
                decimalMarks,
                "--text-column",
                textColumns,
                "--header-line",
                headerLines));
    }

    /** Null if they make none, or two. */
    @Nullable
    String onlyConnectorName() {
        return demo != paths.isEmpty() ? null : demo ? LocalData.HD_CONNECTOR : LocalData.FILES_CONNECTOR;
    }

    /** The same options, for a command that runs in any folder. */
    List<String> asArguments() {
        List<String> arguments = new ArrayList<>(demo ? List.of("--demo") : List.of());
        paths.stream()
                .map(DataPath::parse)
                .forEach(data -> arguments.addAll(
                        List.of("--data", data.name() + "=" + data.path().toAbsolutePath())));
        perDatasetOptions()
                .forEach((option, values) -> values.forEach(value -> arguments.addAll(List.of(option, value))));
        return arguments;
    }

    /** Begins to import the files, and follows them until the command stops. */
    LocalData load(CommandRuntime runtime, Settings settings, Clock clock) {
        List<DataPath> data = paths.stream().map(DataPath::parse).toList();
        Set<String> names = requireDistinct(data.stream().map(DataPath::name).toList());
        perDatasetOptions()
                .forEach((option, values) -> values.forEach(value -> {
                    if (value.contains("=") && !names.contains(SqlNames.foldCase(value.split("=", 2)[0]))) {
                        throw new SetupException(option + " " + Failure.quote(value) + " names no dataset of --data.");
                    }
                }));
        FileDatasets files =
                new FileDatasets(settings.cacheParents(), settings.memory().bytes());
        runtime.onClose(files);
        try {
            data.forEach(each -> files.follow(each, optionsOf(each.name())));
        } finally {
            // Also without --data, or when its file has gone: that file's import is among what has to be deleted.
            files.startSweeping();
        }
        progress = new ProgressBar(runtime.vertx, files.followers());
        runtime.onClose(progress);
        return new LocalData(demo ? List.of(VersionedDataset.of(new DemoFlows(clock))) : List.of(), files.followers());
    }

    /** Clears the terminal's line for a command's output. */
    void hideProgress() {
        if (progress != null) {
            progress.close();
        }
    }

    private ReadOptions optionsOf(String dataset) {
        return new ReadOptions(
                valuesOf(timeColumns, dataset).findFirst().orElse(null),
                valuesOf(timeZones, dataset).findFirst().map(DataOptions::zone).orElse(ZoneOffset.UTC),
                choice(
                        "--repeated-hour",
                        valuesOf(repeatedHours, dataset),
                        Map.of("first", ReadOptions.RepeatedHour.FIRST, "second", ReadOptions.RepeatedHour.SECOND)),
                choice(
                        "--date-order",
                        valuesOf(dateOrders, dataset),
                        Map.of("dmy", ReadOptions.DateOrder.DMY, "mdy", ReadOptions.DateOrder.MDY)),
                choice("--decimal-mark", valuesOf(decimalMarks, dataset), Map.of(".", '.', ",", ',')),
                valuesOf(textColumns, dataset)
                        .map(SqlNames::identifier)
                        .map(SqlNames::foldCase)
                        .collect(Collectors.toSet()),
                valuesOf(headerLines, dataset)
                        .findFirst()
                        .map(DataOptions::lineNumber)
                        .orElse(null));
    }

    /** The dataset's own come before those for all. */
    private static Stream<String> valuesOf(List<String> values, String dataset) {
        String own = SqlNames.foldCase(dataset) + "=";
        return Stream.concat(
                values.stream()
                        .filter(value -> SqlNames.foldCase(value).startsWith(own))
                        .map(value -> value.substring(own.length())),
                values.stream().filter(value -> !value.contains("=")));
    }

    private static long lineNumber(String text) {
        if (!text.matches("[1-9]\\d{0,5}")) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "--header-line is " + Failure.quote(text) + ". It must be a line's number, from 1.");
        }
        return Long.parseLong(text);
    }

    private static ZoneId zone(String name) {
        try {
            return ZoneId.of(name);
        } catch (DateTimeException unknown) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "--time-zone is " + Failure.quote(name) + ". It must be like Europe/Berlin or +01:00.");
        }
    }

    private static <T> @Nullable T choice(String option, Stream<String> values, Map<String, T> choices) {
        return values.findFirst()
                .map(value -> Optional.ofNullable(choices.get(value.toLowerCase(Locale.ROOT)))
                        .orElseThrow(() -> new Failure(
                                INVALID_ARGUMENT,
                                option + " is " + Failure.quote(value) + ". It must be "
                                        + String.join(" or ", new TreeSet<>(choices.keySet())))))
                .orElse(null);
    }

    /** Gives their keys. */
    static Set<String> requireDistinct(List<String> names) {
        Set<String> keys = new HashSet<>();
        for (String name : names) {
            if (!keys.add(SqlNames.foldCase(name))) {
                throw new SetupException(
                        "Two datasets are named '" + name
                                + "'. Give one another name with --data NAME=PATH, or name their folder or a glob to make them one.");
            }
        }
        return keys;
    }
}
