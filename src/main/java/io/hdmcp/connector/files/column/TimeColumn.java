package io.hdmcp.connector.files.column;

import static java.util.stream.Collectors.joining;

import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.util.List;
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

    /** The one that the user names, or else the one with a usual name. */
    public static Optional<ColumnSource> byName(FileChunk chunk, String dataset, @Nullable String wanted) {
        if (ReadOptions.NO_TIME_COLUMN.equals(wanted)) {
            return Optional.empty();
        }
        if (wanted == null) {
            return COMMON_NAMES.stream()
                    .flatMap(names ->
                            singleMatch(
                                    chunk.sources(), chunk.locationOfRow().apply(0), source -> hasName(source, names))
                                    .stream())
                    .findFirst();
        }
        Optional<ColumnSource> named =
                singleMatch(chunk.sources(), chunk.locationOfRow().apply(0), source -> source.isNamed(wanted));
        if (named.isEmpty()) {
            throw new SetupException(chunk.locationOfRow().apply(0) + ": --time-column is " + Failure.quote(wanted)
                    + ", but the columns are " + names(chunk.sources())
                    + ". For one dataset alone, write --time-column "
                    + dataset + "=COLUMN, or =none.");
        }
        return named;
    }

    static boolean hasCommonName(ColumnSource source) {
        return hasName(source, COMMON_NAMES.get(0));
    }

    private static boolean hasName(ColumnSource source, Pattern names) {
        return names.matcher(SqlNames.foldCase(source.name()).replace("_", "")).matches();
    }

    public static Optional<ColumnSource> singleMatch(
            List<ColumnSource> all, String location, Predicate<ColumnSource> predicate) {
        List<ColumnSource> sources = all.stream().filter(predicate).toList();
        if (sources.size() > 1) {
            throw new SetupException(location + ": any of " + names(sources)
                    + " could be the time column. Name one with --time-column, or two as DATE+CLOCK.");
        }
        return sources.stream().findFirst();
    }

    public static SetupException unparsableError(String column, TypeInference.Evidence mismatch) {
        return mismatch.error(
                column,
                "which is not a whole date and time, "
                        + (mismatch.value().matches("\\d\\d?[-/.].*")
                                ? "with day and month in the order of the others. Mend it, or pass the right --date-order."
                                : DateTimeColumnPair.TIME_OF_DAY
                                                .matcher(mismatch.value())
                                                .matches()
                                        ? "as it has no date. Name the column that has it too, with --time-column DATE+CLOCK."
                                        : "such as 2026-01-31T12:00:00Z or 1769860800. Mend it, or name another column, or none, with --time-column."));
    }

    public static SetupException missingTimeError(String location, String column, String dataset) {
        return new SetupException(location + ": it has no " + Failure.quote(column)
                + ", so no window would hold it. Give it a time, name another column with --time-column, or pass --time-column "
                + dataset + "=none for a list that is whole in every window.");
    }

    private static String names(List<ColumnSource> sources) {
        return sources.stream().map(ColumnSource::name).collect(joining(", "));
    }
}
