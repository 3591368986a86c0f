package io.hdmcp.model.filter;

import static io.hdmcp.engine.address.NativeType.ADDRESS;
import static io.hdmcp.engine.address.NativeType.VARCHAR;

import io.hdmcp.model.Field;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.address.Prefix;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Writes a filter as SQL. */
final class FilterSqlWriter {
    /** A list of thousands of addresses would crowd the answer out of a model's context. */
    private static final int MAX_CHARACTERS = 2000;

    private final Field field;
    private final String name;

    private FilterSqlWriter(Field field) {
        this.field = field;
        this.name = SqlNames.quotedIfNeeded(field.name());
    }

    static String of(Filter filter) {
        List<String> clauses = filter.clauses().stream()
                .map(clause -> {
                    List<String> conditions = clause.values().entrySet().stream()
                            .sorted(Comparator.comparingInt(
                                    entry -> entry.getKey().position()))
                            .map(entry -> new FilterSqlWriter(entry.getKey()).alternatives(entry.getValue()))
                            .map(any -> any.size() > 1 && clause.values().size() > 1
                                    ? "(" + String.join(" OR ", any) + ")"
                                    : String.join(" OR ", any))
                            .toList();
                    String all = conditions.isEmpty() ? "true" : String.join(" AND ", conditions);
                    return conditions.size() > 1 && filter.clauses().size() > 1 ? "(" + all + ")" : all;
                })
                .toList();
        String text = clauses.isEmpty() ? "false" : String.join(" OR ", clauses);
        return text.length() > MAX_CHARACTERS
                ? text.substring(0, text.offsetByCodePoints(MAX_CHARACTERS, -1)) + "...[cut]"
                : text;
    }

    private List<String> alternatives(ValueSet values) {
        List<String> any = new ArrayList<>();
        ValueSet excluded = FieldDomain.notNull(field).minus(values);
        if (excluded.isEmpty()) {
            any.add(name + " IS NOT NULL");
        } else if (isListable(excluded) && !isListable(values)) {
            any.add(equalityOrInList(excluded.ranges(), " <> ", " NOT IN "));
        } else if (excluded.ranges().size() == 1 && values.ranges().size() == 2) {
            any.add("NOT " + range(excluded.ranges().get(0)));
        } else {
            List<ValueSet.Range> listable =
                    values.ranges().stream().filter(this::isListable).toList();
            if (!listable.isEmpty()) {
                any.add(equalityOrInList(listable, " = ", " IN "));
            }
            values.ranges().stream()
                    .filter(range -> !isListable(range))
                    .map(this::range)
                    .forEach(any::add);
        }
        if (values.hasNull()) {
            any.add(name + " IS NULL");
        }
        return any;
    }

    private boolean isListable(ValueSet values) {
        return values.ranges().stream().allMatch(this::isListable);
    }

    /**
     * Returns whether to write the range as a list of values. Filters only include or exclude individual strings, but
     * adjacent strings such as 'a' and 'b' merge into a short range, which must be listed again.
     */
    private boolean isListable(ValueSet.Range range) {
        return range.isSingle()
                || (field.sqlType() == SqlType.VARCHAR
                        && range.last().subtract(range.first()).bitLength() < Byte.SIZE
                        && !(field.bytes() == 1 && range.last().intValue() > 127));
    }

    private String equalityOrInList(List<ValueSet.Range> ranges, String one, String several) {
        List<String> literals = ranges.stream()
                .flatMap(ValueSet.Range::values)
                .map(this::literal)
                .toList();
        return literals.size() == 1
                ? name + one + literals.get(0)
                : name + several + "(" + String.join(", ", literals) + ")";
    }

    private String range(ValueSet.Range range) {
        ValueSet domain = FieldDomain.notNull(field);
        if (field.sqlType() == SqlType.ADDRESS) {
            Prefix prefix = new Prefix(
                    Address.of(range.first()),
                    128 - range.last().subtract(range.first()).bitLength());
            if (prefix.contains(prefix.first())
                    && prefix.last().number().equals(range.last())
                    && !prefix.holdsBothFamilies()) {
                return name + " <<= '" + prefix + "'";
            }
        }
        // A time is usually bounded by the start of the next span, not by the last tick of this one.
        boolean exclusive = field.isTimestamp()
                && range.last().add(BigInteger.ONE).mod(BigInteger.TEN).signum() == 0;
        String from = name + " >= " + literal(range.first());
        String to = exclusive
                ? name + " < " + literal(range.last().add(BigInteger.ONE))
                : name + " <= " + literal(range.last());
        if (range.first().equals(domain.first()) || range.last().equals(domain.last())) {
            return range.first().equals(domain.first()) ? to : from;
        }
        return exclusive
                ? "(" + from + " AND " + to + ")"
                : name + " BETWEEN " + literal(range.first()) + " AND " + literal(range.last());
    }

    private String literal(BigInteger value) {
        return switch (field.sqlType()) {
            case ADDRESS -> "'" + Address.of(value) + "'";
            case TIMESTAMP, TIMESTAMP_NS -> "'" + FieldDomain.toInstant(field, value) + "'";
            case VARCHAR -> "'" + FieldDomain.toText(value).replace("'", "''") + "'";
            case BOOLEAN -> String.valueOf(value.signum() != 0);
            default -> value.toString();
        };
    }
}
