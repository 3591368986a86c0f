package io.hdmcp.connector.files.column;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Joins a date column and a time-of-day column into one time column. If the date alone were used, every row would be at
 * midnight.
 */
public final class DateTimeColumnPair {
    private static final Pattern TIME_OF_DAY = Pattern.compile("\\d\\d?:\\d\\d(\\D.*)?");

    /** Matches a value that includes a time of day. Unix times and forms such as 20260131T120000 have no colon. */
    private static final Pattern HAS_TIME_OF_DAY = Pattern.compile("(?s).*:.*|\\d{8}[\\dT].*");

    private static final Pattern DATE_COLUMN_NAME = Pattern.compile("(?i).*(date|day|datum)");

    /** Matches the midnight that a spreadsheet appends to a plain date. */
    private static final Pattern MIDNIGHT = Pattern.compile("[ T](0?0:00(:00(\\.0+)?)?|12:00(:00)? AM)$");

    private static final long DAY_MICROS = 86_400_000_000L;

    private DateTimeColumnPair() {}

    /** Returns the column name for a --time-column value. For DATE+CLOCK, that is the name of the joined column. */
    public static String nameOf(String wanted) {
        return Stream.of(wanted.split("\\+", 2)).map(SqlNames::identifier).collect(joining("_"));
    }

    /**
     * Adds the joined column if the time column is DATE+CLOCK, or defaults to columns named date and time. The two
     * source columns are kept.
     */
    public static RawBatch addJoined(RawBatch batch, ReadOptions options) {
        String wanted = requireNonNullElse(TimeColumn.wantedBy(batch, options), "");
        List<RawColumn> pair = Stream.of(wanted.split("\\+", 2))
                .flatMap(name -> batch.column(name).stream())
                .toList();
        if (pair.size() < 2) {
            return batch;
        }
        String name = pair.get(0).name() + "_" + pair.get(1).name();
        if (batch.column(name).isPresent()) {
            throw new SetupException(batch.locationOf(0) + ": two columns would both be named " + Failure.quote(name)
                    + ". Name one column with --time-column.");
        }
        TextColumn dates = pair.get(0).texts();
        TextColumn clocks = pair.get(1).texts();
        TextColumn joined = TextColumn.of(IntStream.range(0, batch.rows())
                .mapToObj(row -> dates.length(row) == 0 || clocks.length(row) == 0
                        ? ""
                        : MIDNIGHT.matcher(dates.text(row).strip()).replaceFirst("") + " "
                                + clocks.text(row).strip())
                .toList());
        return batch.withColumns(Stream.concat(
                        batch.columns().stream(), Stream.of(new RawColumn(name, DeclaredType.TIME, false, joined)))
                .toList());
    }

    /**
     * Throws if the automatically chosen column at index {@code time} holds only dates, and another column may hold
     * their times of day.
     */
    public static void check(
            List<RawColumn> sources, List<TypedColumn> values, int time, ZoneId zone, String location) {
        String date = sources.get(time).name();
        TypedColumn dates = values.get(time);
        if (!hasOnlyDates(date, dates, zone)) {
            return;
        }
        for (int i = 0; i < sources.size(); i++) {
            TypedColumn other = values.get(i);
            boolean isTimeOfDay = other.inferredType == InferredType.TEXT
                    && holdsForMostRows(
                            other,
                            row -> TIME_OF_DAY.matcher(other.texts().text(row)).matches());
            long micros = other.inferredType.fieldType == FieldType.TIMESTAMP
                    ? 1
                    : other.inferredType.fieldType == FieldType.INT64 ? 1_000_000 : 0;
            if (isTimeOfDay
                    || (micros > 0
                            && other.list == null
                            && holdsForMostRows(
                                    other, row -> isLaterOnDay(other.low[row] * micros, dates.low[row], zone)))) {
                throw new SetupException(location + ": column " + Failure.quote(date) + " has dates alone, and "
                        + Failure.quote(sources.get(i).name()) + " may have their time of day. Pass --time-column "
                        + (isTimeOfDay ? date + "+" : "") + sources.get(i).name() + "; or " + date
                        + ", to put every row at midnight; or none, to return all rows for every window.");
            }
        }
    }

    /**
     * Returns whether the column holds plain dates. A few rows could all be at midnight by chance, so the column must
     * also be named or formatted as a date.
     */
    private static boolean hasOnlyDates(String name, TypedColumn column, ZoneId zone) {
        return column.isPresent.length > 0
                && nonNullRows(column).allMatch(row -> isMidnight(column.low[row], zone))
                && (DATE_COLUMN_NAME.matcher(name).matches()
                        || (column.hasTexts()
                                && !HAS_TIME_OF_DAY
                                        .matcher(column.texts().text(0))
                                        .matches()));
    }

    private static boolean isMidnight(long micros, ZoneId zone) {
        return micros % DAY_MICROS == 0
                || LocalTime.ofInstant(Instant.EPOCH.plus(micros, ChronoUnit.MICROS), zone)
                        .equals(LocalTime.MIDNIGHT);
    }

    private static boolean isLaterOnDay(long micros, long day, ZoneId zone) {
        return Math.abs(micros - day) < DAY_MICROS && !isMidnight(micros, zone);
    }

    private static boolean holdsForMostRows(TypedColumn column, IntPredicate test) {
        IntPredicate hasValue = row -> !column.hasTexts() || !column.texts().isNullMarker(row);
        return 2 * nonNullRows(column).filter(test).count()
                > nonNullRows(column).filter(hasValue).count();
    }

    private static IntStream nonNullRows(TypedColumn column) {
        return IntStream.range(0, column.isPresent.length).filter(row -> column.isPresent[row]);
    }
}
