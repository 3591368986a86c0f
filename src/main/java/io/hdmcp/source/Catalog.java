package io.hdmcp.source;

import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Names;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The datasets of one store.
 *
 * @param unusable for each dataset that could not be understood, its name and the cause
 * @param warnings what the operator should mend, though everything works
 * @param notes by dataset, what anyone who gets an answer from it should know
 */
public record Catalog(
        List<Dataset> datasets, Map<String, String> unusable, List<String> warnings, Map<String, List<String>> notes) {
    public Catalog(List<Dataset> datasets, Map<String, String> unusable) {
        this(datasets, unusable, List.of(), Map.of());
    }

    public List<String> notesOn(Dataset dataset) {
        return notes.getOrDefault(dataset.name(), List.of()).stream()
                .map(note -> note + ".")
                .toList();
    }

    public Optional<Dataset> find(String name) {
        return datasets.stream()
                .filter(dataset -> Names.key(dataset.name()).equals(Names.key(name)))
                .findFirst();
    }

    public Optional<String> whyUnusable(String name) {
        return unusable.entrySet().stream()
                .filter(entry -> Names.key(entry.getKey()).equals(Names.key(name)))
                .map(Map.Entry::getValue)
                .findFirst();
    }

    public List<String> names() {
        return datasets.stream().map(Dataset::name).toList();
    }
}
