package io.hdmcp.clickhouse;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.hdmcp.filter.Clause;
import io.hdmcp.filter.Domain;
import io.hdmcp.filter.Filter;
import io.hdmcp.filter.Values;
import io.hdmcp.schema.Address;
import io.hdmcp.schema.Field;
import io.hdmcp.schema.FieldType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Writes a filter as ClickHouse's SQL. It may pass too much, never too little. */
final class Where {
    /** By default the server takes 256 KiB and 50,000 parts. */
    private static final int MAX_CHARACTERS = 100_000;

    /** What every DateTime64 can be compared with: 1900 to 2262. */
    private static final long FIRST_FINE_SECOND = -2_208_988_800L;

    private static final long LAST_FINE_SECOND = 9_214_646_400L;

    private final Table table;

    Where(Table table) {
        this.table = table;
    }

    /** The narrowest filter around {@code wanted} that this can find and that the server takes. */
    Filter fit(Filter wanted) {
        Filter filter = wanted.map(clause -> clause.values().keySet().stream()
                .filter(field -> !canTest(field, clause.of(field)))
                .reduce(clause, Clause::without, (one, other) -> one));
        while (sql(filter).length() > MAX_CHARACTERS) {
            int most = filter.clauses().stream()
                    .flatMap(clause -> clause.values().values().stream())
                    .mapToInt(values -> values.ranges().size())
                    .max()
                    .orElse(0);
            filter = most <= 1 && filter.clauses().size() > 1
                    ? fit(filter.inOneClause())
                    : filter.map(clause -> widened(clause, most));
        }
        return filter;
    }

    private static Clause widened(Clause clause, int most) {
        Clause wider = clause;
        for (Field field : clause.values().keySet()) {
            Values values = clause.of(field);
            if (values.ranges().size() == most) {
                wider = field.type() == FieldType.TEXT || most <= 1
                        ? wider.without(field)
                        : wider.with(field, values.inRanges(most * 3 / 4));
            }
        }
        return wider;
    }

    /** A text with \x in it may stand for bytes that are not UTF-8. */
    private static boolean canTest(Field field, Values values) {
        return field.type() != FieldType.TEXT
                || Domain.texts(values)
                        .map(texts -> texts.stream().noneMatch(text -> text.contains("\\x")))
                        .orElseGet(() -> excluded(field, values).isPresent());
    }

    private static Optional<List<String>> excluded(Field field, Values values) {
        return Domain.texts(Domain.notNull(field).minus(values));
    }

    String sql(Filter filter) {
        return any(filter.clauses().stream()
                .map(clause -> all(clause.values().entrySet().stream()
                        .map(entry -> test(table.column(entry.getKey()), entry.getValue()))
                        .toList()))
                .toList());
    }

    private static String any(List<String> tests) {
        return tests.isEmpty() ? "0" : "(" + String.join(" OR ", tests) + ")";
    }

    private static String all(List<String> tests) {
        return tests.isEmpty() ? "1" : String.join(" AND ", tests);
    }

    private static String test(Table.Column column, Values values) {
        List<String> tests = new ArrayList<>(
                values.ranges().isEmpty()
                        ? List.of()
                        : column.field().type() == FieldType.TEXT
                                ? List.of(textTest(column, values))
                                : rangeTests(column, values));
        if (values.nulls()) {
            tests.add("isNull(" + Sql.name(column.field().name()) + ")");
        }
        return any(tests);
    }

    private static String textTest(Table.Column column, Values values) {
        Optional<List<String>> listed = Domain.texts(values);
        List<String> texts = listed.or(() -> excluded(column.field(), values)).orElseThrow();
        return texts.isEmpty()
                ? isNotNull(column)
                : column.compared() + (listed.isPresent() ? " IN (" : " NOT IN (")
                        + texts.stream().map(Sql::literal).collect(joining(", ")) + ")";
    }

    private static String isNotNull(Table.Column column) {
        return "isNotNull(" + Sql.name(column.field().name()) + ")";
    }

    private static List<String> rangeTests(Table.Column column, Values values) {
        Values comparable = comparable(column);
        List<String> points = new ArrayList<>();
        List<String> tests = new ArrayList<>();
        for (Values.Range range : values.ranges()) {
            BigInteger first = stored(column, range.first(), RoundingMode.CEILING);
            BigInteger last = stored(column, range.last(), RoundingMode.FLOOR);
            // A bound that the column cannot be compared with moves outwards, or goes.
            List<String> bounds = new ArrayList<>();
            if (first.compareTo(comparable.first()) > 0) {
                bounds.add(column.compared() + " >= " + constant(column, first.min(comparable.last())));
            }
            if (last.compareTo(comparable.last()) < 0) {
                bounds.add(column.compared() + " <= " + constant(column, last.max(comparable.first())));
            }
            if (first.equals(last) && bounds.size() == 2 && column.field().offsetUnit() == null) {
                points.add(constant(column, first));
            } else if (first.compareTo(last) <= 0) {
                tests.add(bounds.isEmpty() ? isNotNull(column) : all(bounds));
            }
        }
        if (!points.isEmpty()) {
            tests.add(column.compared() + " IN (" + String.join(", ", points) + ")");
        }
        return tests;
    }

    /** A time in the column's own unit. */
    private static BigInteger stored(Table.Column column, BigInteger value, RoundingMode direction) {
        TimeUnit unit = column.type().unit();
        long ticks = unit == null || unit == TimeUnit.NANOSECONDS ? 1 : unit.toMicros(1);
        return new BigDecimal(value)
                .divide(BigDecimal.valueOf(ticks), 0, direction)
                .toBigIntegerExact();
    }

    private static Values comparable(Table.Column column) {
        TimeUnit unit = column.type().unit();
        if (unit == null) {
            return Domain.notNull(column.field());
        }
        return column.type().constant() == ColumnType.Constant.FINE_TIME
                ? Values.between(
                        BigInteger.valueOf(unit.convert(FIRST_FINE_SECOND, TimeUnit.SECONDS)),
                        BigInteger.valueOf(unit.convert(LAST_FINE_SECOND, TimeUnit.SECONDS)))
                : Domain.integers(
                        column.field().bytes() * Byte.SIZE,
                        column.field().type().isSigned());
    }

    private static String constant(Table.Column column, BigInteger value) {
        Address address = Address.of(value);
        return switch (column.type().constant()) {
            case NUMBER, TEXT ->
                column.field().type() == FieldType.IPV4 ? Long.toString(address.ipv4Number()) : value.toString();
            case WIDE_NUMBER -> "to" + column.type().wire() + "('" + value + "')";
            case FINE_TIME ->
                "fromUnixTimestamp64"
                        + switch (requireNonNull(column.type().unit())) {
                            case MILLISECONDS -> "Milli";
                            case MICROSECONDS -> "Micro";
                            default -> "Nano";
                        }
                        + "(toInt64(" + value + "))";
            case IPV4 -> "toIPv4('" + address + "')";
            case IPV6 -> "toIPv6('" + (address.isIpv4() ? "::ffff:" : "") + address + "')";
            case IPV6_BYTES ->
                "toFixedString(unhex('" + HexFormat.of().toHexDigits(address.high())
                        + HexFormat.of().toHexDigits(address.low()) + "'), 16)";
        };
    }
}
