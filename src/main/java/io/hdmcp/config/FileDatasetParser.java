package io.hdmcp.config;

import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Reads the files that proxies.yaml names: the datasets of an entry of type files, and the lists. */
final class FileDatasetParser {
    /** The number is limited because each dataset and each list has a thread that watches its files. */
    private static final int MAX_DATASETS = 200;

    private FileDatasetParser() {}

    static List<ConnectorConfig.FileDataset> parse(YamlMapping entry) {
        if (!entry.keys().contains("datasets")
                || entry.mapping("datasets").keys().isEmpty()) {
            throw entry.error(
                    "an entry of type files must list its datasets, such as datasets: {edge: {path: /var/cache/nfdump}}");
        }
        YamlMapping datasets = DefinitionParser.tablesUnder(entry, "datasets", MAX_DATASETS);
        return datasets.keys().stream()
                .map(name -> dataset(datasets, name, "columns"))
                .toList();
    }

    /** Parses the lists. {@code taken} holds the lists from the command line, whose names the file may not reuse. */
    static List<ConnectorConfig> lists(YamlMapping root, List<ConnectorConfig> taken) {
        if (!root.keys().contains("lists")) {
            return List.of();
        }
        YamlMapping lists = DefinitionParser.tablesUnder(root, "lists", MAX_DATASETS);
        return lists.keys().stream()
                .map(name -> {
                    if (taken.stream().anyMatch(other -> other.name().equalsIgnoreCase(name))) {
                        throw lists.errorAt(name, "the name '" + name + "' is taken by --list");
                    }
                    ConnectorConfig.FileDataset list = dataset(lists, name, "allow_groups");
                    if (list.options().timeColumn() != null) {
                        throw lists.mapping(name)
                                .errorAt(
                                        "time_column",
                                        "every window includes all rows of a list, so it has no time_column");
                    }
                    return ConnectorConfig.list(
                            name,
                            list.path(),
                            list.options(),
                            list.description(),
                            ConnectorListParser.allowGroups(lists.mapping(name)),
                            false);
                })
                .toList();
    }

    private static ConnectorConfig.FileDataset dataset(YamlMapping datasets, String name, String furtherKey) {
        YamlMapping dataset = datasets.mapping(name);
        dataset.allowOnly(Stream.concat(Stream.of("path", "description", furtherKey), ReadOptions.KEYS.stream())
                .toList());
        Path path = dataset.path("path");
        if (path == null) {
            throw datasets.errorAt(name, "'" + name + "' has no path");
        }
        return new ConnectorConfig.FileDataset(
                name,
                path,
                options(dataset),
                dataset.text("description").orElse(""),
                columnDescriptions(dataset),
                false);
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
