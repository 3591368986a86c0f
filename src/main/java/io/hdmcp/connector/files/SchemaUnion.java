package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.column.ColumnNames;
import io.hdmcp.connector.files.known.Formats;
import io.hdmcp.connector.files.known.KnownFormat;
import io.hdmcp.connector.flows.FlowColumns;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.segment.Segment;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Combines imported files into one dataset, matching their columns by name. */
final class SchemaUnion {
    private static final int MAX_NOTES = 5;
    /** describe_hd lists values without being asked for them, so it leaves out columns that may hold credentials. */
    private static final Pattern SECRET_NAME =
            Pattern.compile("(?i).*(pass(word|wd)?|pwd|secret|token|api_?key|cookie|authorization|community)");

    private final String name;
    private final DataPath data;
    private final ReadOptions options;
    private final RefreshPass.Outcome imported;
    private final List<ImportedFile> files;
    private final @Nullable String time;
    private final UnaryOperator<String> shownToUser;

    SchemaUnion(
            String name,
            DataPath data,
            ReadOptions options,
            RefreshPass.Outcome imported,
            UnaryOperator<String> shownToUser) {
        this.shownToUser = shownToUser;
        this.name = name;
        this.data = data;
        this.options = options;
        this.imported = imported;
        this.files = imported.files().stream()
                .filter(file -> !imported.duplicates()
                        .copies()
                        .containsKey(file.listed().path()))
                .toList();
        this.time = imported.inference().timeColumn().orElse(null);
    }

    /**
     * Builds the snapshot, or returns empty if no file has a header or a record. Throws a {@link SetupException} for
     * problems that show only when the files are checked together.
     */
    Optional<FileSnapshot> snapshot() {
        List<ImportedSegment> segments =
                files.stream().flatMap(ImportedFile::segments).toList();
        Map<String, ColumnStatistics> byName = new LinkedHashMap<>();
        segments.forEach(segment -> segment.columns()
                .forEach(column ->
                        byName.merge(SqlNames.foldCase(column.name()), column.statistics(), ColumnStatistics::merge)));
        // Drop the empty, unnamed column that a trailing separator on each line produces.
        List<ColumnStatistics> columns = byName.values().stream()
                .filter(column ->
                        column.nonNullCount() > 0 || !column.name().matches(ColumnNames.UNNAMED_PREFIX + "\\d+"))
                .toList();
        if (time != null && !columns.isEmpty() && !byName.containsKey(time)) {
            throw new SetupException(data.path() + ": --time-column is "
                    + Failure.quote(requireNonNullElse(options.timeColumn(), time)) + ", but the columns are "
                    + columns.stream().map(ColumnStatistics::name).collect(joining(", "))
                    + ". For one dataset alone, write --time-column " + data.name() + "=COLUMN, or =none.");
        }
        List<String> notes = new ArrayList<>();
        ShapeCheck.check(files, time).ifPresent(notes::add);
        columns.stream()
                .flatMap(column -> ColumnCheck.check(column, imported.inference(), options).stream())
                .toList()
                .stream()
                .limit(1)
                .forEach(notes::add);
        RejectSummary.check(files);
        if (columns.isEmpty()) {
            return Optional.empty();
        }
        if (columns.size() > Dataset.MAX_FIELDS) {
            throw new SetupException(data.path() + ": its " + columns.size()
                    + " columns are too many for one dataset. Serve each kind of file as a separate dataset.");
        }
        notes.addAll(fileNotes());
        KnownFormat known = Formats.recognize(byName.keySet());
        List<Segment> rows = segments.stream()
                .map(ImportedSegment::segment)
                .filter(segment -> segment.rows() > 0)
                .toList();
        String timeName = time == null ? null : requireNonNull(byName.get(time)).name();
        Dataset laidOut = ColumnStatistics.layOut(
                name,
                shownToUser.apply(description(known, timeName)),
                columns,
                rows.stream().mapToLong(Segment::rows).sum(),
                time,
                known::descriptionOf);
        Dataset dataset =
                laidOut.withLifetime(known.lifetime(new FlowColumns(laidOut)).orElse(null));
        return Optional.of(new FileSnapshot(
                dataset,
                rows,
                notes.stream().map(shownToUser).toList(),
                distinctValues(columns),
                files.stream()
                        .flatMap(ImportedFile::rejects)
                        .map(ImportedRejects::segment)
                        .toList(),
                RejectSummary.unread(files),
                dataset.lifetime()
                        .map(lifetime -> SegmentLifetimes.of(segments, lifetime))
                        .orElse(SegmentLifetimes.NONE),
                known.flows(new FlowColumns(dataset)).orElse(null)));
    }

    /**
     * Returns the distinct values of the text columns that have only a few. A column whose values rarely repeat is
     * skipped, because it has few values only because the file is small.
     */
    private static Map<String, List<String>> distinctValues(List<ColumnStatistics> columns) {
        Map<String, List<String>> values = new HashMap<>();
        for (ColumnStatistics column : columns) {
            Set<String> few = column.distinctValues();
            if (few != null
                    && !few.isEmpty()
                    && 2L * few.size() <= column.nonNullCount()
                    && !SECRET_NAME.matcher(column.name()).matches()) {
                values.put(column.name(), few.stream().sorted().toList());
            }
        }
        return values;
    }

    private String description(KnownFormat known, @Nullable String timeName) {
        String formats = files.stream()
                .map(file -> file.format().name())
                .filter(format -> !format.isEmpty())
                .distinct()
                .limit(MAX_NOTES)
                .collect(joining(", and "));
        return ((files.size() == 1
                                ? "The file " + files.get(0).listed().path().getFileName()
                                : files.size() + " files of " + data.path().getFileName())
                        + ", read as " + formats + ". "
                        + (timeName == null
                                ? "It has no time column, so every window includes all its rows."
                                : "The time is in " + timeName + ", read as "
                                        + (options.zone().equals(ZoneOffset.UTC) ? "UTC" : options.zone())
                                        + " unless a value has its own time zone.")
                        + " " + known.summary)
                .strip();
    }

    private List<String> fileNotes() {
        List<String> notes = Stream.concat(
                        files.stream().flatMap(file -> file.note().stream()),
                        imported.duplicates().notes())
                .distinct()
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
