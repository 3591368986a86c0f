package io.hdmcp.connector.files.column;

import static java.util.stream.Collectors.joining;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What the user says about one dataset's files, where the files cannot say it.
 *
 * @param timeColumn a column's name, or {@link #NO_TIME_COLUMN}
 * @param zone for times written without one
 * @param textColumns those to keep as text, each as its {@link io.hdmcp.model.SqlNames#foldCase}
 */
public record ReadOptions(
        @Nullable String timeColumn,
        ZoneId zone,
        @Nullable RepeatedHour repeatedHour,
        @Nullable DateOrder dateOrder,
        @Nullable Character decimalMark,
        Set<String> textColumns,
        @Nullable Long headerLine) {
    public static final ReadOptions DEFAULTS = new ReadOptions(null, ZoneOffset.UTC, null, null, null, Set.of(), null);

    /** For a list whose dates, such as when an indicator was first seen, are no reason to leave a row out. */
    static final String NO_TIME_COLUMN = "none";

    /** Of a date such as 01/02/2026. */
    public enum DateOrder {
        DMY,
        MDY
    }

    /** Which is meant of the two times that clocks show an hour, when they are put back. */
    public enum RepeatedHour {
        FIRST,
        SECOND
    }

    /** Differs whenever the same file would be read differently. The zone's rules come with the JDK, and may be corrected. */
    public String fingerprint() {
        return Arrays.asList(
                        timeColumn,
                        zone,
                        zone.getRules().hashCode(),
                        repeatedHour,
                        dateOrder,
                        decimalMark,
                        new TreeSet<>(textColumns),
                        headerLine)
                .stream()
                .map(option -> option == null ? "" : "=" + option)
                .collect(joining("\n"));
    }

    /** For a format that has its own way to write numbers. */
    public ReadOptions withoutDecimalMark() {
        return new ReadOptions(timeColumn, zone, repeatedHour, dateOrder, null, textColumns, headerLine);
    }
}
