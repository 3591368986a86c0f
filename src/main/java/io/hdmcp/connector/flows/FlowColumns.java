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
 * Gives SQL for a dataset's columns in the types of a flow view. Each method takes the names that a column may have, in lower case
 * and separated by spaces. It gives the first value that a row has among them, or {@link #ABSENT} if the dataset has none of them.
 */
public record FlowColumns(Dataset dataset) {
    public static final String ABSENT = "NULL";

    /** The name by which a view's SQL knows the dataset. */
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

    /** {@code templateFor} gives SQL with %1$s for the column. */
    private String firstOf(String names, Function<SqlType, String> templateFor) {
        List<String> values = fields(names).stream()
                .map(field -> templateFor.apply(field.sqlType()).formatted(reference(field)))
                .toList();
        return values.isEmpty()
                ? ABSENT
                : values.size() == 1 ? values.get(0) : "coalesce(" + String.join(", ", values) + ")";
    }

    public String text(String names) {
        return firstOf(names, type -> type == SqlType.VARCHAR ? "%1$s" : "%1$s::VARCHAR");
    }

    /** Text that is no address is an error. */
    public String address(String names) {
        return firstOf(names, type -> type == SqlType.ADDRESS ? "%1$s" : "nullif(%1$s::VARCHAR, '')::INET");
    }

    /** For a column that also holds MAC addresses, which give NULL. */
    public String addressIfIp(String names) {
        return firstOf(names, type -> type == SqlType.ADDRESS ? "%1$s" : "try_address(%1$s::VARCHAR)");
    }

    /** A count of packets or bytes keeps its own width. */
    public String count(String names) {
        return firstOf(names, type -> type == SqlType.BIGINT || type == SqlType.HUGEINT ? "%1$s" : "%1$s::BIGINT");
    }

    public String number(String names) {
        return firstOf(names, type -> type == SqlType.BIGINT ? "%1$s" : "%1$s::BIGINT");
    }

    /** A number, or the name of a service. An unknown name is an error, because a NULL would leave the flow out of a search for its port. */
    public String port(String names) {
        return firstOf(
                names,
                type -> type != SqlType.VARCHAR
                        ? "%1$s::BIGINT"
                        : "coalesce(try_cast(%1$s AS BIGINT), service_port(%1$s), CASE WHEN %1$s <> '*'"
                                + " THEN error('INVALID_SQL: The port ' || %1$s || ' has no known number. Have the flows exported with numeric ports.') END)");
    }

    /** A number, or a name. */
    public String protocol(String names) {
        return firstOf(names, type -> type == SqlType.VARCHAR ? "protocol_number(%1$s)" : "%1$s::BIGINT");
    }

    /** The TCP flags for a column of letters. Each entry of {@code bits} has a pattern, and the flags that a match stands for. */
    public String flagsOfLetters(String names, Map<String, Integer> bits) {
        return firstOf(
                names,
                type -> new TreeMap<>(bits)
                        .entrySet().stream()
                                .map(flag -> "regexp_matches(%1$s::VARCHAR, '" + flag.getKey() + "')::BIGINT * "
                                        + flag.getValue())
                                .collect(joining(" | ", "(", ")")));
    }

    /** Fills in {@code template}, unless one of the values is absent. */
    public static String combine(String template, String... values) {
        return List.of(values).contains(ABSENT) ? ABSENT : template.formatted((Object[]) values);
    }

    public static String firstPresent(String one, String other) {
        return one.equals(ABSENT) ? other : one;
    }

    /** Nothing unless the dataset has the start, and an end or a duration in seconds. */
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
