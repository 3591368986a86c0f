package io.hdmcp.model;

import java.io.Serializable;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The columns that hold the start and the end of the period in which a record was active.
 *
 * @param isDuration whether {@code end} is a number of seconds from {@code start}, and not a time
 */
public record Lifetime(Field start, Field end, boolean isDuration) implements Serializable {
    private static final Pattern END_NAME =
            Pattern.compile("(te|end|end(ts|time)|(ts|time|timestamp|flow|timeflow)end|lastseen)([mun]s)?");
    private static final Pattern ARRIVAL_NAME = Pattern.compile(".*(received|arrival|inserted).*");

    /**
     * Guesses the lifetime for a dataset of unknown format. The start is the time field, unless that is an arrival
     * time. The end is a column of the same type with a conventional name, such as end_time.
     */
    static Optional<Lifetime> byName(Dataset dataset) {
        Field time = dataset.timeField();
        if (time == null || ARRIVAL_NAME.matcher(SqlNames.foldCase(time.name())).matches()) {
            return Optional.empty();
        }
        return dataset.fields().stream()
                .filter(field ->
                        !field.equals(time) && (time.isTimestamp() ? field.isTimestamp() : field.type() == time.type()))
                .filter(field -> END_NAME.matcher(
                                SqlNames.foldCase(field.name()).replace("_", ""))
                        .matches())
                .findFirst()
                .map(end -> new Lifetime(time, end, false));
    }

    /** Returns SQL for the time at which a record ended. {@code qualifier} is prefixed to each column name. */
    public String endSql(String qualifier) {
        String column = qualifier + SqlNames.quoted(end.name());
        return isDuration
                ? "(%s%s + to_microseconds(coalesce(try_cast(%s * 1e6 AS BIGINT), 0)))"
                        .formatted(qualifier, SqlNames.quoted(start.name()), column)
                : column;
    }
}
