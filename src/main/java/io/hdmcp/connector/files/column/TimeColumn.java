package io.hdmcp.connector.files.column;

import static java.util.stream.Collectors.joining;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses a file's time column, which a query's window applies to. */
public final class TimeColumn {
    /**
     * The usual names of a time column, in lower case and without underscores, with an optional unit. The first pattern
     * takes priority, so a flow's start is preferred to the time at which it was collected.
     */
    private static final List<Pattern> COMMON_NAMES = Stream.of(
                    "ts|time|timestamp|datetime|date|start|starttime|stime|eventtime|firstseen|timeflowstart|timestampstart|flowstart(?=.)",
                    "timereceived|timestamparrival|stampinserted|epoch")
            .map(names -> Pattern.compile("(" + names + ")([mun]s|(milli|micro|nano)?seconds|utc)?"))
            .toList();

    private TimeColumn() {}

    /**
     * Returns the folded name of the time column, judging by this batch alone, or empty if it has none.
     *
     * @param ofDataset the dataset's time column so far, which breaks a tie
     */
    public static Optional<String> choose(RawBatch batch, ReadOptions options, Optional<String> ofDataset) {
        String wanted = wantedBy(batch, options);
        if (wanted != null) {
            return Optional.of(wanted)
                    .filter(name -> !name.equals(ReadOptions.NO_TIME_COLUMN))
                    .map(DateTimeColumnPair::nameOf)
                    .map(SqlNames::foldCase);
        }
        Stream<Predicate<RawColumn>> rules = Stream.concat(
                COMMON_NAMES.stream().map(names -> column -> hasName(column, names)),
                Stream.of(column -> new ColumnParser(column, batch, options).holdsWrittenTimes()));
        List<RawColumn> matches = rules.map(rule ->
                        withoutStrays(batch.columns().stream().filter(rule).toList(), batch.rows()))
                .filter(columns -> !columns.isEmpty())
                .findFirst()
                .orElse(List.of());
        List<String> names =
                matches.stream().map(column -> SqlNames.foldCase(column.name())).toList();
        if (names.size() > 1 && ofDataset.filter(names::contains).isEmpty()) {
            throw new SetupException(batch.locationOf(0) + ": any of "
                    + matches.stream().map(RawColumn::name).collect(joining(", "))
                    + " could be the time column. Name one with --time-column, or two as DATE+CLOCK.");
        }
        return names.size() > 1 ? ofDataset : names.stream().findFirst();
    }

    /** Returns the time column that the user or the format names, "date+time" if the batch has that pair, or null. */
    static @Nullable String wantedBy(RawBatch batch, ReadOptions options) {
        String named = options.timeColumn() != null ? options.timeColumn() : batch.timeColumn();
        List<String> common = withoutStrays(
                        batch.columns().stream()
                                .filter(column -> hasName(column, COMMON_NAMES.get(0)))
                                .toList(),
                        batch.rows())
                .stream()
                .map(column -> SqlNames.foldCase(column.name()))
                .filter(name -> !name.equals("date_time"))
                .sorted()
                .toList();
        return named == null && common.equals(List.of("date", "time")) ? "date+time" : named;
    }

    /** Drops the candidates that only a few lines have, so that they do not tie with one that most lines have. */
    private static List<RawColumn> withoutStrays(List<RawColumn> columns, int rows) {
        List<RawColumn> usual = columns.size() < 2
                ? columns
                : columns.stream()
                        .filter(column ->
                                2 * column.valueCount() >= rows || column.valueCount() > Reject.maxTolerated(rows))
                        .toList();
        return usual.isEmpty() ? columns.subList(0, Math.min(1, columns.size())) : usual;
    }

    /**
     * Returns the votes for {@link TypeInference#addTimeVotes}. Each row votes for the chosen column if it has a value
     * there, and otherwise for having no time column.
     */
    public static Map<String, Long> votes(RawBatch batch, Optional<String> chosen) {
        // A time column that is present but empty still shows that the rows were meant to have times.
        long rows = chosen.flatMap(batch::column)
                .map(column -> column.valueCount() == 0 ? batch.rows() : column.valueCount())
                .orElse(0);
        Map<String, Long> votes = new HashMap<>(Map.of(TypeInference.NO_TIME, batch.rows() - rows));
        chosen.ifPresent(name -> votes.put(name, rows));
        return votes;
    }

    private static boolean hasName(RawColumn column, Pattern names) {
        return column.declared() != DeclaredType.TEXT
                && names.matcher(SqlNames.foldCase(column.name()).replace("_", ""))
                        .matches();
    }

    /** Returns the reject for a row whose time cannot be read. {@code value} is empty if the row has no time. */
    public static Reject reject(RawBatch batch, int row, String column, String value, String dataset) {
        String reason = value.isEmpty()
                ? "the line has no " + Failure.quote(column) + ", so it falls in no time window"
                : "column " + Failure.quote(column) + " holds " + Failure.quote(value)
                        + ", which is not a whole date and time";
        String advice;
        if (value.matches("\\d\\d?:\\d\\d(\\D.*)?")) {
            advice = "If another column has the date, pass --time-column DATE+CLOCK.";
        } else if (value.matches(".*\\d:\\d\\d.* ([A-Z]{2,3}[TK]|.* Time)")) {
            advice =
                    "The zone name at the end of the value is ambiguous or unknown. Pass --time-zone with the zone that it means.";
        } else {
            advice = "Name another column with --time-column, or pass --time-column " + dataset
                    + "=none to return all rows for every window.";
        }
        return Reject.ofLine(
                batch.lineOfRow().applyAsLong(row),
                reason,
                advice,
                batch.textOfRow().apply(row));
    }
}
