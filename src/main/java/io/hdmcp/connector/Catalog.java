package io.hdmcp.connector;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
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
 * @param unlisted empty tables that SQL may name, but that are not worth a place in a listing
 */
public record Catalog(
        List<Dataset> datasets,
        Map<String, String> unusable,
        List<String> warnings,
        Map<String, List<String>> notes,
        List<Dataset> unlisted) {
    public Catalog(
            List<Dataset> datasets,
            Map<String, String> unusable,
            List<String> warnings,
            Map<String, List<String>> notes) {
        this(datasets, unusable, warnings, notes, List.of());
    }

    public Catalog(List<Dataset> datasets, Map<String, String> unusable) {
        this(datasets, unusable, List.of(), Map.of());
    }

    /** Makes a note or a reason fit inside one of our sentences: on one line, bounded, and without its full stop. */
    public static String asClause(String text) {
        return text.replaceFirst("(?s)^(.{1000}).+", "$1")
                .replaceFirst("\\.$", "")
                .replaceAll("\\p{Cntrl}", " ");
    }

    public List<String> notesFor(Dataset dataset) {
        Stream<String> sampling = dataset.fields().stream()
                .filter(Field::isSamplingRate)
                .limit(1)
                .map(field -> "The rows of " + Failure.quote(dataset.name())
                        + " may be samples: for the real traffic, multiply by " + Failure.quote(field.name()));
        return Stream.concat(notes.getOrDefault(dataset.name(), List.of()).stream(), sampling)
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

    public List<String> names() {
        return datasets.stream().map(Dataset::name).toList();
    }
}
