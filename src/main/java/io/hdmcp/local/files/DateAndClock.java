package io.hdmcp.local.files;

import static java.util.Objects.requireNonNullElse;

import io.hdmcp.failure.Failure;
import io.hdmcp.failure.SetupException;
import io.hdmcp.schema.FieldType;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Some logs write the date and the clock in two columns. By the date alone, every row would be at midnight. */
final class DateAndClock {
    private static final Pattern CLOCK = Pattern.compile("\\d\\d?:\\d\\d(:\\d\\d.*| ?[AaPp][Mm])?");

    /** Unix times, and 20260131T120000, have no colon. */
    private static final Pattern HAS_CLOCK = Pattern.compile("(?s).*:.*|\\d{8}[\\dT].*");

    private DateAndClock() {}

    /** The column that DATE+CLOCK asks for, or that columns named date and time make. The two stay as they are. */
    static Optional<Cell> joined(List<Cell> cells, ReadOptions options) {
        String wanted = options.timeColumn();
        if (wanted == null && cells.stream().filter(TimeColumn::hasUsualName).count() != 2) {
            return Optional.empty();
        }
        List<Cell> pair = Stream.of(requireNonNullElse(wanted, "date+time").split("\\+", 2))
                .flatMap(name -> cells.stream()
                        .filter(cell -> cell.isNamed(name.strip()))
                        .limit(1))
                .toList();
        return pair.size() < 2
                ? Optional.empty()
                : Optional.of(new Cell(
                        pair.get(0).name() + "_" + pair.get(1).name(),
                        "trim(%s) || ' ' || trim(%s)"
                                .formatted(pair.get(0).text(), pair.get(1).text()),
                        Kind.times(options)));
    }

    /** Refuses a {@code time} column that we chose, if it has dates alone and another column may have their clocks. */
    static void check(List<Cell> cells, List<Values> values, int time, String place) {
        if (!allMatch(values.get(time), HAS_CLOCK.asMatchPredicate().negate())) {
            return;
        }
        String date = cells.get(time).name();
        for (int i = 0; i < cells.size(); i++) {
            Values other = values.get(i);
            boolean isClock = other.kind == Kind.TEXT && allMatch(other, CLOCK.asMatchPredicate());
            if (isClock
                    || (other.kind.type == FieldType.TIMESTAMP
                            && (!other.hasTexts() || allMatch(other, HAS_CLOCK.asMatchPredicate())))) {
                throw new SetupException(place + ": column " + Failure.quote(date) + " has dates alone, and "
                        + Failure.quote(cells.get(i).name()) + " may have their time of day. Pass --time-column "
                        + (isClock ? date + "+" : "") + cells.get(i).name() + ", or --time-column " + date
                        + " to put every row at midnight.");
            }
        }
    }

    /** Of those that are not NULL, and there must be one. */
    private static boolean allMatch(Values column, Predicate<String> test) {
        Supplier<IntStream> present =
                () -> IntStream.range(0, column.isPresent.length).filter(row -> column.isPresent[row]);
        return column.hasTexts()
                && present.get().findAny().isPresent()
                && present.get().allMatch(row -> test.test(column.texts().text(row)));
    }
}
