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

/** Tells which column a window applies to. */
public final class TimeColumn {
    /** In lower case, without underscores or a unit. When a flow began comes before when it was collected. */
    private static final List<Pattern> COMMON_NAMES = Stream.of(
                    "ts|time|timestamp|datetime|date|start|starttime|stime|eventtime|firstseen|timeflowstart|timestampstart|flowstart(?=.)",
                    "timereceived|timestamparrival|stampinserted|epoch")
            .map(names -> Pattern.compile("(" + names + ")([mun]s|(milli|micro|nano)?seconds|utc)?"))
            .toList();

    private TimeColumn() {}

    /**
     * The folded name of the column that these rows would have by themselves.
     *
     * @param ofDataset the column that the dataset has so far, which settles a tie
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

    /** The column that the user or the format names, or that columns named date and time make. */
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

    /** A key that only an odd line has is no rival to one that most lines have. */
    private static List<RawColumn> withoutStrays(List<RawColumn> columns, int rows) {
        List<RawColumn> usual = columns.size() < 2
                ? columns
                : columns.stream()
                        .filter(column ->
                                2 * column.valueCount() >= rows || column.valueCount() > Reject.maxTolerated(rows))
                        .toList();
        return usual.isEmpty() ? columns.subList(0, Math.min(1, columns.size())) : usual;
    }

    /** For {@link TypeInference#addTimeVotes}: each row votes for the chosen column if it has a value there. */
    public static Map<String, Long> votes(RawBatch batch, Optional<String> chosen) {
        // A column that is there but empty still shows that the rows were meant to have times.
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

    /** Sets aside a row whose time is {@code value}, which is empty if it has none. */
    public static Reject reject(RawBatch batch, int row, String column, String value, String dataset) {
        String reason = value.isEmpty()
                ? "the line has no " + Failure.quote(column) + ", so no window would hold it"
                : "column " + Failure.quote(column) + " holds " + Failure.quote(value)
                        + ", which is not a whole date and time";
        String advice;
        if (value.matches("\\d\\d?:\\d\\d(\\D.*)?")) {
            advice = "If another column has the date, pass --time-column DATE+CLOCK.";
        } else if (value.matches(".*\\d:\\d\\d.* ([A-Z]{2,3}[TK]|.* Time)")) {
            advice = "Pass the --time-zone that the name at its end stands for.";
        } else {
            advice = "Name another column with --time-column, or pass --time-column " + dataset
                    + "=none for a list that is whole in every window.";
        }
        return Reject.ofLine(
                batch.lineOfRow().applyAsLong(row),
                reason,
                advice,
                batch.textOfRow().apply(row));
    }
}
