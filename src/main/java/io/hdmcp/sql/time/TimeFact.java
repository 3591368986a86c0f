package io.hdmcp.sql.time;

import io.hdmcp.model.filter.ValueSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What {@link TimeConditions} knows of one value in a plan. */
sealed interface TimeFact {
    TimeFact NONE = new Unrelated();

    /** The value does not depend on when a record happened. */
    record Unrelated() implements TimeFact {}

    /** One scan of a column, or one aggregate of it. Only conditions on the same source are intersected. */
    record Source(String column, int number) {}

    /**
     * The value depends on a time column.
     *
     * @param function how the value is computed from the time, or null if that is unknown
     * @param isAggregate whether the value depends on other records, as max(ts) and lag(ts) do
     * @param isShifted whether a constant has been added to the time or subtracted from it
     * @param isRounded whether the value represents a span of time, as a date or a bucket does
     */
    record Time(
            Source source, @Nullable TimeFunction function, boolean isAggregate, boolean isShifted, boolean isRounded)
            implements TimeFact {
        Time(Source source, @Nullable TimeFunction function) {
            this(source, function, false, false, false);
        }

        Time with(@Nullable TimeFunction other) {
            return new Time(source, other, isAggregate, isShifted, isRounded);
        }
    }

    /**
     * The value is a {@code function} of the time from one record to another, which cannot be longer than the window.
     * The function is null if it is not known.
     */
    record Gap(Source source, @Nullable TimeFunction function) implements TimeFact {}

    /**
     * A condition, as the alternatives that make it true and those that make it false. Each alternative maps sources to
     * the times that it allows for them.
     */
    record Condition(Set<Map<Source, ValueSet>> whenTrue, Set<Map<Source, ValueSet>> whenFalse) implements TimeFact {
        /**
         * Above this many combinations, the alternatives of two conditions are checked separately instead of in pairs.
         */
        private static final int MAX_ALTERNATIVES = 256;

        static final Condition AT_ANY_TIME = new Condition(Set.of(Map.of()), Set.of(Map.of()));

        static Condition of(Source source, ValueSet times) {
            return new Condition(
                    Set.of(Map.of(source, times)), Set.of(Map.of(source, TimeFunction.ALL_TIMES.minus(times))));
        }

        Condition not() {
            return new Condition(/* whenTrue= */ whenFalse, /* whenFalse= */ whenTrue);
        }

        Condition and(Condition other) {
            return new Condition(both(whenTrue, other.whenTrue), either(whenFalse, other.whenFalse));
        }

        Condition or(Condition other) {
            return not().and(other.not()).not();
        }

        private static Set<Map<Source, ValueSet>> either(
                Set<Map<Source, ValueSet>> one, Set<Map<Source, ValueSet>> other) {
            Set<Map<Source, ValueSet>> all = new LinkedHashSet<>(one);
            all.addAll(other);
            return all;
        }

        private static Set<Map<Source, ValueSet>> both(
                Set<Map<Source, ValueSet>> one, Set<Map<Source, ValueSet>> other) {
            if ((long) one.size() * other.size() > MAX_ALTERNATIVES) {
                return either(one, other);
            }
            Set<Map<Source, ValueSet>> all = new LinkedHashSet<>();
            for (Map<Source, ValueSet> first : one) {
                for (Map<Source, ValueSet> second : other) {
                    Map<Source, ValueSet> common = new HashMap<>(first);
                    second.forEach((source, times) -> common.merge(source, times, ValueSet::intersect));
                    all.add(common);
                }
            }
            return all;
        }
    }
}
