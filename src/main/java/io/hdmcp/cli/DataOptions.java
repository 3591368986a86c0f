package io.hdmcp.cli;

import io.hdmcp.config.Settings;
import io.hdmcp.failure.Failure;
import io.hdmcp.failure.SetupException;
import io.hdmcp.local.demo.DemoStore;
import io.hdmcp.local.files.DataFile;
import io.hdmcp.local.files.FileImport;
import io.hdmcp.local.files.TimeOptions;
import io.hdmcp.local.store.Store;
import io.hdmcp.schema.Field;
import io.hdmcp.schema.Names;
import java.time.Clock;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;

/** The options that put records into a local HD instance. */
final class DataOptions {
    private static final Logger LOG = LoggerFactory.getLogger(DataOptions.class);

    @Option(
            names = "--demo",
            description = "Serve a generated day of flows, up to now, as dataset 'flows' of Proxy 'demo'.")
    private boolean demo;

    @Option(
            names = "--data",
            paramLabel = "[NAME=]PATH",
            description = "Serve a CSV file or a Zeek log as a dataset of Proxy 'local'. Repeatable.")
    private List<String> files = new ArrayList<>();

    @Option(
            names = "--time-column",
            paramLabel = "[NAME=]COLUMN",
            description = "The time column, or 'none', of dataset NAME or of every file. Repeatable.")
    private List<String> timeColumns = new ArrayList<>();

    @Option(
            names = "--time-zone",
            paramLabel = "ZONE",
            description = "The zone of times written without one, such as Europe/Berlin. Default: UTC.")
    private ZoneId timeZone = ZoneOffset.UTC;

    /** The same options, for a command that runs in any folder. */
    List<String> asArguments() {
        List<String> arguments = new ArrayList<>(demo ? List.of("--demo") : List.of());
        files.stream()
                .map(DataFile::parse)
                .forEach(file -> arguments.addAll(
                        List.of("--data", file.name() + "=" + file.path().toAbsolutePath())));
        timeColumns.forEach(column -> arguments.addAll(List.of("--time-column", column)));
        if (!timeZone.equals(ZoneOffset.UTC)) {
            arguments.addAll(List.of("--time-zone", timeZone.getId()));
        }
        return arguments;
    }

    /** The stores by Proxy name. Blocks while the files are read. */
    Map<String, List<Store>> load(Settings settings, Clock clock) {
        List<DataFile> dataFiles = files.stream().map(DataFile::parse).toList();
        Map<String, String> columns = timeColumnsOf(dataFiles);
        Map<String, List<Store>> stores = new LinkedHashMap<>();
        if (demo) {
            stores.put("demo", List.of(new DemoStore(clock)));
        }
        if (!dataFiles.isEmpty()) {
            stores.put(
                    "local",
                    requireDistinct(dataFiles.stream()
                            .map(file -> load(file, columns.get(Names.key(file.name())), settings))
                            .toList()));
        }
        return stores;
    }

    /** By dataset. A file's own option comes before one for every file. */
    private Map<String, String> timeColumnsOf(List<DataFile> dataFiles) {
        Set<String> datasets =
                dataFiles.stream().map(file -> Names.key(file.name())).collect(Collectors.toSet());
        Map<String, String> columns = new HashMap<>();
        List<String> forEveryFile = new ArrayList<>();
        for (String option : timeColumns) {
            String[] parts = option.split("=", 2);
            if (parts.length == 1) {
                forEveryFile.add(option);
            } else if (datasets.contains(Names.key(parts[0]))) {
                columns.putIfAbsent(Names.key(parts[0]), parts[1]);
            } else {
                throw new SetupException("--time-column " + Failure.quote(option) + " names no dataset of --data.");
            }
        }
        if (!forEveryFile.isEmpty()) {
            datasets.forEach(dataset -> columns.putIfAbsent(dataset, forEveryFile.get(0)));
        }
        return columns;
    }

    private Store load(DataFile file, @Nullable String timeColumn, Settings settings) {
        Store store = FileImport.load(
                file, new TimeOptions(timeColumn, timeZone), settings.memory().bytes());
        Field time = store.dataset().timeField();
        LOG.info(
                "Read {} as '{}', {}",
                file.path(),
                file.name(),
                time == null ? "with no time column" : "with the time in '" + time.name() + "'");
        return store;
    }

    static List<Store> requireDistinct(List<Store> stores) {
        Set<String> names = new HashSet<>();
        for (Store store : stores) {
            if (!names.add(Names.key(store.dataset().name()))) {
                throw new SetupException("Two datasets are named '"
                        + store.dataset().name() + "'. Give one another name with --data NAME=PATH.");
            }
        }
        return stores;
    }
}
