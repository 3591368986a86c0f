package io.hdmcp.config;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.hdmcp.model.SqlNames;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The user's options for reading one dataset's files, for things that cannot be inferred from the files.
 *
 * @param timeColumn a column's name, or {@link #NO_TIME_COLUMN}
 * @param zone the time zone of times that are written without one
 * @param textColumns the columns to keep as text, with names folded by {@link io.hdmcp.model.SqlNames#foldCase}
 * @param pmBefore on a 12-hour clock without AM or PM, the hours below this one are in the afternoon
 */
public record ReadOptions(
        @Nullable String timeColumn,
        ZoneId zone,
        @Nullable RepeatedHour repeatedHour,
        @Nullable DateOrder dateOrder,
        @Nullable Character decimalMark,
        Set<String> textColumns,
        @Nullable Long headerLine,
        @Nullable Integer pmBefore) {
    public static final ReadOptions DEFAULTS =
            new ReadOptions(null, ZoneOffset.UTC, null, null, null, Set.of(), null, null);

    /** The keys in proxies.yaml. On the command line, time_zone is --time-zone, and so on. */
    public static final List<String> KEYS = List.of(
            "time_column",
            "time_zone",
            "repeated_hour",
            "date_order",
            "decimal_mark",
            "text_column",
            "header_line",
            "pm_before");

    /**
     * The value of time_column that turns off filtering by time. It suits a list whose dates, such as when an indicator
     * was first seen, must not exclude rows from a window.
     */
    public static final String NO_TIME_COLUMN = "none";

    /** The order of day and month in an ambiguous date such as 01/02/2026. */
    public enum DateOrder {
        DMY,
        MDY
    }

    /** Which occurrence a local time means in the hour that repeats when daylight saving time ends. */
    public enum RepeatedHour {
        FIRST,
        SECOND
    }

    /** Where the options come from: the command line, or a dataset in proxies.yaml. */
    public interface Source {
        /** Returns the option's values. Only the first is used, unless the option can be repeated. */
        List<String> valuesOf(String key);

        /** Returns the exception for an invalid value. {@code expected} says what the value must be. */
        RuntimeException invalid(String key, String value, String expected);

        /** Returns null if the option is absent. {@code parse} returns null for a value that it does not accept. */
        private <T> @Nullable T read(String key, String expected, Function<String, @Nullable T> parse) {
            return valuesOf(key).stream()
                    .findFirst()
                    .map(value ->
                            Optional.ofNullable(parse.apply(value)).orElseThrow(() -> invalid(key, value, expected)))
                    .orElse(null);
        }

        private <T> @Nullable T choice(String key, Map<String, T> choices) {
            return read(
                    key,
                    String.join(" or ", new TreeSet<>(choices.keySet())),
                    value -> choices.get(SqlNames.foldCase(value)));
        }
    }

    public static ReadOptions from(Source source) {
        return new ReadOptions(
                source.valuesOf("time_column").stream().findFirst().orElse(null),
                requireNonNullElse(
                        source.read("time_zone", "like Europe/Berlin or +01:00", ReadOptions::zoneNamed),
                        ZoneOffset.UTC),
                source.choice("repeated_hour", Map.of("first", RepeatedHour.FIRST, "second", RepeatedHour.SECOND)),
                source.choice("date_order", Map.of("dmy", DateOrder.DMY, "mdy", DateOrder.MDY)),
                source.choice("decimal_mark", Map.of(".", '.', ",", ',')),
                source.valuesOf("text_column").stream()
                        .map(SqlNames::identifier)
                        .map(SqlNames::foldCase)
                        .collect(Collectors.toSet()),
                source.read(
                        "header_line",
                        "a line's number, from 1",
                        text -> text.matches("[1-9]\\d{0,5}") ? Long.valueOf(text) : null),
                source.read(
                        "pm_before",
                        "an hour from 1 to 12",
                        text -> text.matches("[1-9]|1[0-2]") ? Integer.valueOf(text) : null));
    }

    private static @Nullable ZoneId zoneNamed(String name) {
        try {
            return ZoneId.of(name);
        } catch (DateTimeException unknown) {
            return null;
        }
    }

    ReadOptions withoutTimeColumn() {
        return new ReadOptions(
                NO_TIME_COLUMN, zone, repeatedHour, dateOrder, decimalMark, textColumns, headerLine, pmBefore);
    }

    public static String commandLineOption(String key) {
        return "--" + key.replace('_', '-');
    }

    /**
     * Returns a string that changes whenever the same file would be read differently. It covers the time zone's rules,
     * because a JDK update may change them.
     */
    public String fingerprint() {
        return Arrays.asList(
                        timeColumn,
                        zone,
                        zone.getRules().hashCode(),
                        repeatedHour,
                        dateOrder,
                        decimalMark,
                        new TreeSet<>(textColumns),
                        headerLine,
                        pmBefore)
                .stream()
                .map(option -> option == null ? "" : "=" + option)
                .collect(joining("\n"));
    }
}
