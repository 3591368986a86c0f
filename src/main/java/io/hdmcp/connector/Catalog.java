package io.hdmcp.connector;

import static java.util.Objects.requireNonNull;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.View;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The datasets of one connector.
 *
 * @param unusable the reason why each unusable dataset could not be read, by dataset name
 * @param warnings problems that the operator should fix, but that do not stop queries
 * @param notes caveats to add to every answer from a dataset, by dataset name
 * @param unlisted tables that SQL may name but that listings omit, such as an empty table of rejected lines
 * @param flowViews one view for each dataset that has a known flow format
 */
public record Catalog(
        List<Dataset> datasets,
        Map<String, String> unusable,
        List<String> warnings,
        Map<String, List<String>> notes,
        List<Dataset> unlisted,
        List<View> flowViews) {
    public Catalog(
            List<Dataset> datasets,
            Map<String, String> unusable,
            List<String> warnings,
            Map<String, List<String>> notes) {
        this(datasets, unusable, warnings, notes, List.of(), List.of());
    }

    public Catalog(List<Dataset> datasets, Map<String, String> unusable) {
        this(datasets, unusable, List.of(), Map.of());
    }

    /** Returns this catalog's entries followed by those of {@code other}. */
    public Catalog plus(Catalog other) {
        return new Catalog(
                both(datasets, other.datasets),
                both(unusable, other.unusable),
                both(warnings, other.warnings),
                both(notes, other.notes),
                both(unlisted, other.unlisted),
                both(flowViews, other.flowViews));
    }

    private static <T> List<T> both(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    private static <T> Map<String, T> both(Map<String, T> first, Map<String, T> second) {
        Map<String, T> all = new LinkedHashMap<>(first);
        second.forEach(all::putIfAbsent);
        return all;
    }

    /** Formats text for use inside a sentence: on one line, at most 1,000 characters, and with no full stop. */
    public static String asSentenceFragment(String text) {
        return text.replaceFirst("(?s)^(.{1000}).+", "$1")
                .replaceFirst("\\.$", "")
                .replaceAll("\\p{Cntrl}", " ");
    }

    public List<String> notesFor(Dataset dataset) {
        return notes.getOrDefault(dataset.name(), List.of()).stream()
                .map(note -> note + ".")
                .toList();
    }

    public Optional<Dataset> find(String name) {
        return Stream.concat(datasets.stream(), unlisted.stream())
                .filter(dataset -> SqlNames.foldCase(dataset.name()).equals(SqlNames.foldCase(name)))
                .findFirst();
    }

    public Optional<String> unusableReason(String name) {
        return unusable.entrySet().stream()
                .filter(entry -> SqlNames.foldCase(entry.getKey()).equals(SqlNames.foldCase(name)))
                .map(Map.Entry::getValue)
                .findFirst();
    }

    /** The datasets and the flow views, as information_schema lists them. */
    public List<Dataset> tables() {
        return Stream.concat(
                        datasets.stream(),
                        flowViews.stream()
                                .map(view -> new Dataset(
                                        view.name(),
                                        view.name(),
                                        view.description(),
                                        0,
                                        requireNonNull(view.flows()).columns(),
                                        false,
                                        null,
                                        0)))
                .toList();
    }

    public List<String> names() {
        return datasets.stream().map(Dataset::name).toList();
    }
}
