package io.hdmcp.query.plan;

import static io.hdmcp.model.error.ErrorCode.NOT_FETCHED;

import io.hdmcp.model.Field;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.filter.FieldDomain;
import io.hdmcp.model.filter.Filter;
import io.hdmcp.model.filter.ValueSet;
import io.hdmcp.sql.ExecutableStatement;
import io.hdmcp.sql.pushdown.ScanRequirement;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.Instant;
import java.util.Optional;

/** Holds what a statement needs against what a window, or a filtered fetch of it, has. */
public final class CoverageCheck {
    private final TimeWindow window;
    private final long fetchedAt;

    /** Nothing after {@code fetchedAt} could have been fetched, so asking for it is no fault. */
    public CoverageCheck(TimeWindow window, long fetchedAt) {
        this.window = window;
        this.fetchedAt = fetchedAt;
    }

    /** Refuses SQL that plainly asks for time that the window lacks. Its answer would look like that of the longer span.
     * Gives a note where the SQL compares the time in a way that cannot be followed. */
    public Optional<String> checkTimes(ExecutableStatement statement, ScanRequirement requirement) {
        Field time = requirement.dataset().timeField();
        if (time == null) {
            return Optional.empty();
        }
        boolean bounded = false;
        ValueSet all = FieldDomain.notNull(time);
        for (ValueSet requested : requirement.timeConditions()) {
            // Open at both ends, it only leaves some time out.
            if (requested.first().equals(all.first()) && requested.last().equals(all.last())) {
                continue;
            }
            bounded = true;
            for (ValueSet.Range range : requested.ranges()) {
                if (isOutsideWindow(time, range)) {
                    String from = range.first().equals(all.first())
                            ? "any time"
                            : formatTime(time, range.first(), RoundingMode.FLOOR);
                    String to = range.last().equals(all.last())
                            ? " onwards"
                            : " to " + formatTime(time, range.last(), RoundingMode.CEILING);
                    throw new Failure(
                            NOT_FETCHED,
                            "The SQL asks for " + time.name() + " from " + from + to + ", but the window is " + window
                                    + ". Call execute_hd_query with a window that covers it, or drop the time condition.");
                }
            }
        }
        return bounded || window.isFullScan() || !statement.comparesTimeOf(requirement.dataset())
                ? Optional.empty()
                : Optional.of("A condition on " + time.name()
                        + " could not be checked against the window. Whatever it asks for, the answer covers only "
                        + window + ".");
    }

    private boolean isOutsideWindow(Field time, ValueSet.Range requested) {
        ValueSet all = FieldDomain.notNull(time);
        ValueSet inWindow = FieldDomain.timesBetween(time, window.start(), window.end());
        if (inWindow.intersect(ValueSet.between(requested.first(), requested.last()))
                .isEmpty()) {
            return true;
        }
        boolean startsEarlier =
                !requested.first().equals(all.first()) && requested.first().compareTo(inWindow.first()) < 0;
        // BETWEEN with the window's own end is let pass.
        boolean endsLater = !requested.last().equals(all.last())
                && requested.last().compareTo(inWindow.last().add(BigInteger.ONE)) > 0
                && window.end() < fetchedAt;
        return startsEarlier || endsLater;
    }

    /** To the second, as the window is. */
    private static String formatTime(Field time, BigInteger ticks, RoundingMode direction) {
        Instant instant = FieldDomain.toInstant(time, ticks);
        boolean roundsUp = direction == RoundingMode.CEILING && instant.getNano() > 1000;
        return Instant.ofEpochSecond(instant.getEpochSecond() + (roundsUp ? 1 : 0))
                .toString();
    }

    /** The need's filter, without the time conditions that the whole window meets. */
    public Filter filterWithin(ScanRequirement requirement) {
        Field time = requirement.dataset().timeField();
        if (time == null) {
            return requirement.filter();
        }
        ValueSet inWindow = FieldDomain.timesBetween(time, window.start(), window.end());
        return requirement
                .filter()
                .map(clause -> clause.valuesOf(time).containsAll(inWindow) ? clause.without(time) : clause);
    }

    /** Whether a fetch with this filter has every record of the window that the statement needs. */
    public boolean holdsRecords(ScanRequirement requirement, Filter fetched) {
        Field time = requirement.dataset().timeField();
        Filter needed = time == null
                ? requirement.filter()
                : requirement
                        .filter()
                        .and(Filter.where(time, FieldDomain.timesBetween(time, window.start(), window.end())));
        return needed.implies(fetched);
    }
}
