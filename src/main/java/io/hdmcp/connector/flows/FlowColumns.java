package io.hdmcp.connector.flows;

import static java.util.stream.Collectors.joining;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.Lifetime;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.SqlType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Builds the SQL expressions that convert a dataset's columns to the types of a flow view.
 *
 * <p>A {@code names} argument lists the names that a column may have, in lower case and separated by spaces. The
 * expression evaluates to the first of those columns that is not NULL in the row. If the dataset has none of them, the
 * method returns {@link #ABSENT}. List columns are ignored.
 */
public record FlowColumns(Dataset dataset) {
    /** The expression for a value that the dataset has no column for. */
    public static final String ABSENT = "NULL";

    /** The dataset's table alias in a view's SQL. */
    static final String ROW = "r";

    private List<Field> fields(String names) {
        return Stream.of(names.split(" "))
                .flatMap(name -> dataset.fields().stream()
                        .filter(field -> field.elementType() == null
                                && SqlNames.foldCase(field.name()).equals(name)))
                .toList();
    }

    public Optional<Field> field(String names) {
        return fields(names).stream().findFirst();
    }

    public boolean has(String names) {
        return field(names).isPresent();
    }

    static String reference(Field field) {
        return ROW + "." + SqlNames.quoted(field.name());
    }

    /** {@code templateFor} returns the conversion for a column of a given type, with %1$s in place of the column. */
    private String firstOf(String names, Function<SqlType, String> templateFor) {
        List<String> values = fields(names).stream()
                .map(field -> templateFor.apply(field.sqlType()).formatted(reference(field)))
                .toList();
        return values.isEmpty()
                ? ABSENT
                : values.size() == 1 ? values.get(0) : "coalesce(" + String.join(", ", values) + ")";
    }

    /** Returns the column as text, whatever its type. */
    public String text(String names) {
        return firstOf(names, type -> type == SqlType.VARCHAR ? "%1$s" : "%1$s::VARCHAR");
    }

    /** Returns an IP address expression. Text that is not an address fails the query. */
    public String address(String names) {
        return firstOf(names, type -> type == SqlType.ADDRESS ? "%1$s" : "nullif(%1$s::VARCHAR, '')::INET");
    }

    /**
     * Like {@link #address}, for a column that also holds MAC addresses. Text that is not an IP address becomes NULL.
     */
    public String addressIfIp(String names) {
        return firstOf(names, type -> type == SqlType.ADDRESS ? "%1$s" : "try_address(%1$s::VARCHAR)");
    }

    /** Returns an expression for a packet or byte count. Unlike {@link #number}, it leaves a HUGEINT column uncast. */
    public String count(String names) {
        return firstOf(names, type -> type == SqlType.BIGINT || type == SqlType.HUGEINT ? "%1$s" : "%1$s::BIGINT");
    }

    /** Returns the column as a BIGINT. For a port that the log may write as a service name, use {@link #port}. */
    public String number(String names) {
        return firstOf(names, type -> type == SqlType.BIGINT ? "%1$s" : "%1$s::BIGINT");
    }

    /**
     * Returns a port number expression, for a column of numbers or service names. An unknown name fails the query,
     * because a NULL would silently leave the flow out of a search for its port.
     */
    public String port(String names) {
        return firstOf(
                names,
                type -> type != SqlType.VARCHAR
                        ? "%1$s::BIGINT"
                        : "coalesce(try_cast(%1$s AS BIGINT), service_port(%1$s), CASE WHEN %1$s <> '*'"
                                + " THEN error('INVALID_SQL: The port ' || %1$s || ' has no known number. Export the flows with numeric ports.') END)");
    }

    /** Returns an IP protocol number expression, for a column of numbers or protocol names. */
    public String protocol(String names) {
        return firstOf(names, type -> type == SqlType.VARCHAR ? "protocol_number(%1$s)" : "%1$s::BIGINT");
    }

    /**
     * Returns a TCP flags expression, for a column that spells the flags as letters. {@code bits} maps a regular
     * expression to the flag bits that are set if the column matches it.
     */
    public String flagsOfLetters(String names, Map<String, Integer> bits) {
        return firstOf(
                names,
                type -> new TreeMap<>(bits)
                        .entrySet().stream()
                                .map(flag -> "regexp_matches(%1$s::VARCHAR, '" + flag.getKey() + "')::BIGINT * "
                                        + flag.getValue())
                                .collect(joining(" | ", "(", ")")));
    }

    /** Formats {@code template} with the expressions, or returns {@link #ABSENT} if any of them is absent. */
    public static String combine(String template, String... values) {
        return List.of(values).contains(ABSENT) ? ABSENT : template.formatted((Object[]) values);
    }

    /** Returns the expression {@code one}, or {@code other} if {@code one} is {@link #ABSENT}. */
    public static String orElse(String one, String other) {
        return one.equals(ABSENT) ? other : one;
    }

    /**
     * Returns the columns that say when a record was active, or empty unless the dataset has a start time and either an
     * end time or a duration in seconds. Pass "" for a column that the format never has. Never pass an end time as the
     * start: if a log has only an end and a duration, add a start column in {@code KnownFormat.correct}.
     */
    public Optional<Lifetime> lifetime(String startNames, String endNames, String durationNames) {
        return field(startNames)
                .filter(Field::isTimestamp)
                .flatMap(start -> field(endNames)
                        .filter(Field::isTimestamp)
                        .map(end -> new Lifetime(start, end, false))
                        .or(() -> field(durationNames)
                                .filter(seconds ->
                                        seconds.sqlType() == SqlType.DOUBLE || seconds.sqlType() == SqlType.BIGINT)
                                .map(seconds -> new Lifetime(start, seconds, true))));
    }
}
