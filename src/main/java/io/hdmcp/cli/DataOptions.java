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
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

    /** The stores by Proxy name. Blocks while the files are read. */
    Map<String, List<Store>> load(Settings settings, Clock clock) {
        List<String> prefixes = files.stream()
                .map(file -> Names.key(DataFile.parse(file).name()) + "=")
                .toList();
        for (String option : timeColumns) {
            if (option.contains("=") && prefixes.stream().noneMatch(Names.key(option)::startsWith)) {
                throw new SetupException("--time-column " + Failure.quote(option) + " names no dataset of --data.");
            }
        }
        Map<String, List<Store>> stores = new LinkedHashMap<>();
        if (demo) {
            stores.put("demo", List.of(new DemoStore(clock)));
        }
        if (!files.isEmpty()) {
            stores.put(
                    "local",
                    requireDistinct(files.stream()
                            .map(file -> load(DataFile.parse(file), settings))
                            .toList()));
        }
        return stores;
    }

    private Store load(DataFile file, Settings settings) {
        Store store = FileImport.load(
                file,
                new TimeOptions(timeColumnOf(file), timeZone),
                settings.memory().bytes());
        Field time = store.dataset().timeField();
        LOG.info(
                "Read {} as '{}', {}",
                file.path(),
                file.name(),
                time == null ? "with no time column" : "with the time in '" + time.name() + "'");
        return store;
    }

    private @Nullable String timeColumnOf(DataFile file) {
        String own = Names.key(file.name()) + "=";
        return timeColumns.stream()
                .filter(option -> Names.key(option).startsWith(own))
                .map(option -> option.substring(own.length()))
                .findFirst()
                .or(() -> timeColumns.stream()
                        .filter(option -> !option.contains("="))
                        .findFirst())
                .orElse(null);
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
