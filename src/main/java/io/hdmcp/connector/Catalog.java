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
 * @param unusable for each dataset that could not be understood, its name and the cause
 * @param warnings what the operator should mend, though everything works
 * @param notes by dataset, what anyone who gets an answer from it should know
 * @param unlisted tables that SQL may name, but that are not worth a place in a listing
 * @param flowViews one for each dataset of a known flow format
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

    /** This catalog, followed by the other. */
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

    /** Makes a note or a reason fit inside one of our sentences: on one line, bounded, and without its full stop. */
    public static String asClause(String text) {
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
