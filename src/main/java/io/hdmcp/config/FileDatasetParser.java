package io.hdmcp.config;

import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Reads the datasets of an entry of proxies.yaml whose type is files. */
final class FileDatasetParser {
    /** Each dataset is followed by a thread. */
    private static final int MAX_DATASETS = 200;

    private FileDatasetParser() {}

    static List<ConnectorConfig.FileDataset> parse(YamlMapping entry) {
        if (!entry.keys().contains("datasets")
                || entry.mapping("datasets").keys().isEmpty()) {
            throw entry.error(
                    "an entry of type files must list its datasets, such as datasets: {edge: {path: /var/cache/nfdump}}");
        }
        YamlMapping datasets = entry.mapping("datasets");
        if (datasets.keys().size() > MAX_DATASETS) {
            throw entry.errorAt("datasets", "an entry may have up to " + MAX_DATASETS + " datasets");
        }
        Set<String> taken = new HashSet<>();
        for (String name : datasets.keys()) {
            if (name.isEmpty() || !name.equals(SqlNames.identifier(name))) {
                throw datasets.errorAt(name, "a dataset's name is made of letters, digits and '_'");
            }
            if (!taken.add(SqlNames.foldCase(name))) {
                throw datasets.errorAt(name, "two datasets' names differ only in case, which SQL ignores here");
            }
        }
        return datasets.keys().stream().map(name -> dataset(datasets, name)).toList();
    }

    private static ConnectorConfig.FileDataset dataset(YamlMapping datasets, String name) {
        YamlMapping dataset = datasets.mapping(name);
        dataset.allowOnly(Stream.concat(Stream.of("path", "description", "columns"), ReadOptions.KEYS.stream())
                .toList());
        Path path = dataset.path("path");
        if (path == null) {
            throw datasets.errorAt(name, "'" + name + "' has no path");
        }
        return new ConnectorConfig.FileDataset(
                name, path, options(dataset), dataset.text("description").orElse(""), columnDescriptions(dataset));
    }

    private static ReadOptions options(YamlMapping dataset) {
        return ReadOptions.from(new ReadOptions.Source() {
            @Override
            public List<String> valuesOf(String key) {
                return key.equals("text_column")
                        ? dataset.texts(key)
                        : dataset.text(key).stream().toList();
            }

            @Override
            public RuntimeException invalid(String key, String value, String expected) {
                return dataset.errorAt(key, key + " is " + Failure.quote(value) + ", but must be " + expected);
            }
        });
    }

    private static Map<String, String> columnDescriptions(YamlMapping dataset) {
        Map<String, String> descriptions = new LinkedHashMap<>();
        if (dataset.keys().contains("columns")) {
            YamlMapping columns = dataset.mapping("columns");
            columns.keys()
                    .forEach(column -> descriptions.put(
                            SqlNames.foldCase(SqlNames.identifier(column)),
                            columns.text(column).orElseThrow()));
        }
        return descriptions;
    }
}
