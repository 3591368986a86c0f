package io.hdmcp.connector.files;

import static java.util.stream.Collectors.joining;

import io.hdmcp.connector.files.column.ColumnSource;
import io.hdmcp.connector.files.column.InferredType;
import io.hdmcp.connector.files.column.ReadOptions;
import io.hdmcp.connector.files.column.TimeColumn;
import io.hdmcp.connector.files.column.TypeInference;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Unites the columns of a dataset's files by name, and refuses what the whole of them shows to be doubtful. */
final class SchemaUnion {
    private static final int MAX_NOTES = 5;

    private SchemaUnion() {}

    /** Nothing if no file has a header or a record. */
    static Optional<FileSnapshot> of(DataPath data, ReadOptions options, RefreshPass.Outcome imported) {
        Map<Path, Path> copies = imported.copies();
        List<ImportedFile> files = imported.files().stream()
                .filter(file -> !copies.containsKey(file.listed().path()))
                .toList();
        List<ImportedSegment> segments =
                files.stream().flatMap(ImportedFile::segments).toList();
        if (segments.isEmpty()) {
            return Optional.empty();
        }
        Map<String, ColumnStatistics> byName = new LinkedHashMap<>();
        segments.forEach(segment -> segment.columns().stream()
                .map(ImportedSegment.Column::statistics)
                .forEach(column -> byName.merge(SqlNames.foldCase(column.name()), column, ColumnStatistics::merge)));
        // A separator at the end of each line makes no column.
        List<ColumnStatistics> columns = byName.values().stream()
                .filter(column ->
                        column.nonNullCount() > 0 || !column.name().matches(ColumnSource.UNNAMED_PREFIX + "\\d+"))
                .toList();
        columns.forEach(column -> check(column, imported.inference()));
        List<String> ambiguousTimeNotes = columns.stream()
                .flatMap(column -> ambiguousTimeNote(column, options).stream())
                .toList();
        List<ImportedSegment> nonEmpty =
                segments.stream().filter(segment -> segment.rows() > 0).toList();
        String time = timeColumnOf(nonEmpty.isEmpty() ? segments.subList(0, 1) : nonEmpty, data.name());
        Dataset dataset = ColumnStatistics.layOut(
                data.name(),
                description(data, options, files, time),
                columns,
                nonEmpty.stream().mapToLong(ImportedSegment::rows).sum(),
                time,
                FileSnapshot.RANGE_STEP_SECONDS);
        if (columns.size() > Dataset.MAX_FIELDS) {
            throw new SetupException(data.path() + ": its " + columns.size()
                    + " columns are too many for one dataset. Serve each kind of file as its own.");
        }
        return Optional.of(new FileSnapshot(
                dataset,
                nonEmpty.stream().map(ImportedSegment::segment).toList(),
                Stream.concat(ambiguousTimeNotes.stream().limit(1), notes(files, copies).stream())
                        .toList()));
    }

    private static void check(ColumnStatistics column, TypeInference inference) {
        String asText = "--text-column " + column.name();
        inference.ambiguity(column.name()).ifPresent(ambiguity -> {
            throw ambiguity.error(
                    column.name(),
                    ambiguity.inferredType() == InferredType.AMBIGUOUS_DATE
                            ? "which could be more than one day. Pass --date-order dmy or --date-order mdy."
                            : "which could be more than one number. Pass --decimal-mark . or --decimal-mark , or "
                                    + asText + ".");
        });
        if (column.isMostlyNumericText()) {
            TypeInference.Evidence mismatch = inference.widest(column.name());
            throw mismatch.error(
                    column.name(),
                    "and most of its values are numbers or times, which as text would sort wrongly. Mend it, or pass "
                            + (mismatch.value().matches(".*\\d[,.'\\pZ]\\d.*")
                                    ? "--decimal-mark . or --decimal-mark , for numbers with separators, or "
                                    : "")
                            + asText + ".");
        }
    }

    /** No choice is right for a log that spans both hours, so answers say which was made. */
    private static Optional<String> ambiguousTimeNote(ColumnStatistics column, ReadOptions options) {
        TypeInference.Evidence repeated = column.firstAmbiguousTime();
        if (repeated == null) {
            return Optional.empty();
        }
        String twice = "which clocks in " + options.zone() + " showed twice. ";
        if (options.repeatedHour() == null) {
            throw repeated.error(column.name(), twice + "Pass --repeated-hour first or --repeated-hour second.");
        }
        return Optional.of("Column " + Failure.quote(column.name()) + " holds times such as "
                + Failure.quote(repeated.value()) + ", " + twice + "All are taken for the "
                + SqlNames.foldCase(options.repeatedHour().name()) + " time, so any from the other are an hour off.");
    }

    private static @Nullable String timeColumnOf(List<ImportedSegment> segments, String dataset) {
        String time = segments.stream()
                .map(ImportedSegment::timeColumn)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        for (ImportedSegment segment : segments) {
            String own = segment.timeColumn();
            if (time != null && (own == null || !SqlNames.foldCase(own).equals(SqlNames.foldCase(time)))) {
                throw TimeColumn.missingTimeError(segment.location(), time, dataset);
            }
        }
        return time;
    }

    private static String description(
            DataPath data, ReadOptions options, List<ImportedFile> files, @Nullable String time) {
        String formats = files.stream()
                .map(ImportedFile::format)
                .filter(format -> !format.isEmpty())
                .distinct()
                .limit(MAX_NOTES)
                .collect(joining(", and "));
        return (files.size() == 1
                        ? "The file " + files.get(0).listed().path().getFileName()
                        : files.size() + " files of " + data.path().getFileName())
                + ", read as " + formats + ". "
                + (time == null
                        ? "It has no time column, so it is whole in every window."
                        : "The time is in " + time + ", and in "
                                + (options.zone().equals(ZoneOffset.UTC) ? "UTC" : options.zone())
                                + " where no zone is written.");
    }

    private static List<String> notes(List<ImportedFile> files, Map<Path, Path> copies) {
        List<String> notes = Stream.concat(
                        files.stream().flatMap(file -> file.note().stream()),
                        copies.entrySet().stream()
                                .map(copy -> copy.getKey().getFileName() + " is not counted, as "
                                        + copy.getValue().getFileName() + " has all its lines."))
                .toList();
        return notes.size() <= MAX_NOTES
                ? notes
                : Stream.concat(
                                notes.stream().limit(MAX_NOTES),
                                Stream.of("There are notes like these for " + (notes.size() - MAX_NOTES)
                                        + " more files."))
                        .toList();
    }
}
