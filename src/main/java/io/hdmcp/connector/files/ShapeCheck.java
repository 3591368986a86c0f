package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNull;

import io.hdmcp.connector.files.known.Formats;
import io.hdmcp.connector.files.known.KnownFormat;
import io.hdmcp.model.error.SetupException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Refuses to make one dataset of files whose columns have little in common, because its counts and sums would mean
 * nothing.
 */
final class ShapeCheck {
    private ShapeCheck() {}

    private record Shape(Path path, Set<String> columns, KnownFormat known) {}

    /**
     * Compares each file with the one that has the most columns. Throws if they are different kinds of file, and
     * returns a note if they are related but clearly differ.
     */
    static Optional<String> check(List<ImportedFile> files, @Nullable String timeColumn) {
        List<Shape> shapes = files.stream()
                .filter(ImportedFile::hasRows)
                .map(file -> {
                    Set<String> columns = new HashSet<>(file.columnNames());
                    KnownFormat known = Formats.recognize(columns);
                    columns.remove(timeColumn);
                    return new Shape(file.listed().path(), columns, known);
                })
                .toList();
        Shape widest = shapes.stream()
                .max(Comparator.comparingInt(shape -> shape.columns.size()))
                .orElse(null);
        String note = null;
        for (Shape shape : shapes) {
            long shared = shape.columns.stream()
                    .filter(requireNonNull(widest).columns::contains)
                    .count();
            boolean areBothKnown = shape.known.isOneKindOfLog() && widest.known.isOneKindOfLog();
            // Tolerate some difference, because the keys in a JSON log depend on which events it holds.
            if (5 * shared >= 4L * shape.columns.size()
                    || (areBothKnown && shape.known == widest.known)
                    || isRotated(shape.path, widest.path)) {
                continue;
            }
            if (2 * shared < shape.columns.size() || (areBothKnown && shape.known != widest.known)) {
                throw new SetupException(
                        shape.path + " and " + widest.path + " are different kinds of file: they share " + shared
                                + " of the first one's " + shape.columns.size()
                                + " columns, apart from the time. Serve each kind as a dataset of its own, with a glob.");
            }
            note = shape.path.getFileName() + " and " + widest.path.getFileName()
                    + " have partly different columns. Their rows are counted together, with NULL for the columns that a file lacks.";
        }
        return Optional.ofNullable(note);
    }

    /**
     * Whether the names suggest rotations of one log. CSV files and names that do not start with a letter are excluded,
     * because numbered spreadsheet exports and files named only by date may be unrelated.
     */
    private static boolean isRotated(Path one, Path other) {
        String name = String.valueOf(one.getFileName());
        return Character.isLetter(name.charAt(0)) && !name.contains(".csv") && DuplicateFiles.isSameLog(one, other);
    }
}
