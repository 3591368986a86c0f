package io.hdmcp.connector.files.column;

import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Evidence that the hour of some times in a column is ambiguous.
 *
 * @param repeatedHour the first local time in the hour that repeats when daylight saving time ends
 * @param twelveHour the first time that seems to be on a 12-hour clock with no AM or PM
 * @param has24Hours whether any hour is 0 or above 12, which rules out a 12-hour clock
 */
public record TimeAmbiguities(
        @Nullable Evidence repeatedHour, @Nullable Evidence twelveHour, boolean has24Hours) {
    public TimeAmbiguities merge(TimeAmbiguities other) {
        return new TimeAmbiguities(
                repeatedHour != null ? repeatedHour : other.repeatedHour,
                twelveHour != null ? twelveHour : other.twelveHour,
                has24Hours || other.has24Hours);
    }

    /** Collects the evidence while a column's times are parsed. */
    public static final class Finder {
        private static final long HALF_DAY_MICROS = 12 * 3_600_000_000L;
        /**
         * A step back from 12:30 to 1:00 suggests a 12-hour clock. A step back to an hour later than this one more
         * likely means that the log is sorted newest first.
         */
        private static final int LAST_AFTERNOON_HOUR = 6;

        private int repeatedHourRow = -1;
        private int twelveHourRow = -1;
        private boolean has24Hours;
        private int previousHour;
        private long previousMicros;

        /** Records one row's time, which must be the last value that {@code times} parsed. */
        void add(int row, long micros, TimeParser times) {
            if (times.wasRepeated && repeatedHourRow < 0) {
                repeatedHourRow = row;
            }
            int hour = times.unmarkedHour;
            if (hour >= 0) {
                has24Hours |= hour == 0 || hour > 12;
                boolean stepsBack = previousHour == 12
                        && hour <= LAST_AFTERNOON_HOUR
                        && micros < previousMicros
                        && previousMicros - micros < HALF_DAY_MICROS;
                if (twelveHourRow < 0 && (stepsBack || times.expects12Hours)) {
                    twelveHourRow = row;
                }
                previousHour = hour;
                previousMicros = micros;
            }
        }

        public TimeAmbiguities found(IntFunction<Evidence> evidenceAt) {
            return new TimeAmbiguities(
                    repeatedHourRow < 0 ? null : evidenceAt.apply(repeatedHourRow),
                    twelveHourRow < 0 ? null : evidenceAt.apply(twelveHourRow),
                    has24Hours);
        }
    }
}
