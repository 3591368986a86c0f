package io.hdmcp.connector.files;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.column.AddressParser;
import io.hdmcp.connector.files.column.Evidence;
import io.hdmcp.connector.files.column.InferredType;
import io.hdmcp.connector.files.column.TypeInference;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.util.Optional;

/**
 * Refuses a column whose values are still ambiguous after all of the dataset's rows have been seen. Each error names an
 * option that resolves the ambiguity.
 */
final class ColumnCheck {
    private ColumnCheck() {}

    /**
     * Throws if the column is ambiguous. Returns a note to attach to every answer if the option that the user chose may
     * leave some values wrong.
     */
    static Optional<String> check(ColumnStatistics column, TypeInference inference, ReadOptions options) {
        String name = column.name();
        inference.ambiguity(name).ifPresent(ambiguity -> {
            throw ambiguity.error(
                    name,
                    ambiguity.inferredType() == InferredType.AMBIGUOUS_DATE
                            ? "which could be more than one day. Pass --date-order dmy or --date-order mdy."
                            : "which could be more than one number. Pass --decimal-mark . or --decimal-mark , or --text-column "
                                    + name + ".");
        });
        if (column.type() == FieldType.STRING && !column.isList()) {
            checkText(column, inference, options);
        }
        Evidence twelveHour = column.clock().twelveHour();
        if (twelveHour != null && !column.clock().has24Hours()) {
            throw twelveHour.error(
                    name,
                    "and no hour in it is above 12, so it may use a 12-hour clock with no AM or PM. Pass --pm-before 8 if the hours below 8 are in the afternoon, or --pm-before 1 if no hour needs correcting.");
        }
        return repeatedHourNote(column, options);
    }

    private static void checkText(ColumnStatistics column, TypeInference inference, ReadOptions options) {
        String name = column.name();
        Optional<Evidence> stray = inference.firstStray(name);
        if (column.isMostlyNumericText()) {
            boolean mayHaveSeparators = options.decimalMark() == null
                    && stray.filter(value -> value.value().matches("[-+]?\\d+([,.'\\pZ]\\d+)+"))
                            .isPresent()
                    && inference.obeysDecimalMark(name);
            String advice = "most of its values are numbers or times, which as text would sort wrongly. Pass "
                    + (mayHaveSeparators ? "--decimal-mark . or --decimal-mark , for numbers with separators, or " : "")
                    + "--text-column " + name + " to keep it as text.";
            throw stray.map(value -> value.error(name, "and " + advice))
                    .orElseGet(() -> new SetupException(
                            "Column " + Failure.quote(name) + " has values of several types, and " + advice));
        }
        stray.filter(value -> inference.isMeantForAddresses(name) && !AddressParser.isHostNameOrMac(value.value()))
                .ifPresent(value -> {
                    throw value.error(
                            name,
                            "and more than 1% of its values are not addresses. Pass --text-column " + name
                                    + " to keep it as text.");
                });
    }

    /**
     * When daylight saving time ends, one local hour occurs twice. Neither choice is right for a log that spans both
     * occurrences, so every answer says which one was chosen.
     */
    private static Optional<String> repeatedHourNote(ColumnStatistics column, ReadOptions options) {
        Evidence repeated = column.clock().repeatedHour();
        if (repeated == null) {
            return Optional.empty();
        }
        String twice = "which clocks in " + options.zone() + " showed twice. ";
        if (options.repeatedHour() == null) {
            throw repeated.error(column.name(), twice + "Pass --repeated-hour first or --repeated-hour second.");
        }
        return Optional.of("Column " + Failure.quote(column.name()) + " holds times such as "
                + Failure.quote(repeated.value()) + ", " + twice + "All such times are read as the "
                + SqlNames.foldCase(options.repeatedHour().name())
                + " occurrence, so any from the other occurrence are an hour off.");
    }
}
