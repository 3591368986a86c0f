package io.hdmcp.connector.clickhouse;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.filter.Clause;
import io.hdmcp.model.filter.FieldDomain;
import io.hdmcp.model.filter.Filter;
import io.hdmcp.model.filter.ValueSet;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Writes a filter as ClickHouse SQL. The SQL may pass extra rows, but never rejects a row that the filter passes. */
final class WhereClauseWriter {
    /** Stays within the server's default limits of 256 KiB of SQL and 50,000 syntax tree elements. */
    private static final int MAX_CHARACTERS = 100_000;

    /** The start of the range, 1900 to 2262, with which a DateTime64 of any precision can be compared. */
    private static final long MIN_DATETIME64_SECOND = -2_208_988_800L;

    private static final long MAX_DATETIME64_SECOND = 9_214_646_400L;

    private final ClickHouseTable table;

    WhereClauseWriter(ClickHouseTable table) {
        this.table = table;
    }

    /** Returns a filter that the server accepts, and that passes all of {@code wanted} and as little else as it can. */
    Filter widenToFit(Filter wanted) {
        Filter filter = wanted.map(clause -> clause.values().keySet().stream()
                .filter(field -> !canPushDown(field, clause.valuesOf(field)))
                .reduce(clause, Clause::without, (one, other) -> one));
        while (sql(filter).length() > MAX_CHARACTERS) {
            int maxRanges = filter.clauses().stream()
                    .flatMap(clause -> clause.values().values().stream())
                    .mapToInt(values -> values.ranges().size())
                    .max()
                    .orElse(0);
            filter = maxRanges <= 1 && filter.clauses().size() > 1
                    ? widenToFit(filter.boundingClause())
                    : filter.map(clause -> widened(clause, maxRanges));
        }
        return filter;
    }

    private static Clause widened(Clause clause, int maxRanges) {
        Clause wider = clause;
        for (Field field : clause.values().keySet()) {
            ValueSet values = clause.valuesOf(field);
            if (values.ranges().size() == maxRanges) {
                wider = field.type() == FieldType.TEXT || maxRanges <= 1
                        ? wider.without(field)
                        : wider.with(field, values.widenedToRangeCount(maxRanges * 3 / 4));
            }
        }
        return wider;
    }

    /**
     * Whether ClickHouse can test the condition. A text that contains \x may be the decoder's escape for invalid UTF-8,
     * which would not match the stored bytes.
     */
    private static boolean canPushDown(Field field, ValueSet values) {
        return field.type() != FieldType.TEXT
                || FieldDomain.listedTexts(values)
                        .map(texts -> texts.stream().noneMatch(text -> text.contains("\\x")))
                        .orElseGet(() -> excluded(field, values).isPresent());
    }

    private static Optional<List<String>> excluded(Field field, ValueSet values) {
        return FieldDomain.listedTexts(FieldDomain.notNull(field).minus(values));
    }

    String sql(Filter filter) {
        return or(filter.clauses().stream()
                .map(clause -> and(clause.values().entrySet().stream()
                        .map(entry -> predicate(table.column(entry.getKey()), entry.getValue()))
                        .toList()))
                .toList());
    }

    private static String or(List<String> predicates) {
        return predicates.isEmpty() ? "0" : "(" + String.join(" OR ", predicates) + ")";
    }

    private static String and(List<String> predicates) {
        return predicates.isEmpty() ? "1" : String.join(" AND ", predicates);
    }

    private static String predicate(ClickHouseTable.Column column, ValueSet values) {
        List<String> predicates = new ArrayList<>(
                values.ranges().isEmpty()
                        ? List.of()
                        : column.field().type() == FieldType.TEXT
                                ? List.of(textPredicate(column, values))
                                : rangePredicates(column, values));
        if (values.hasNull()) {
            predicates.add("isNull(" + column.nameSql() + ")");
        }
        return or(predicates);
    }

    private static String textPredicate(ClickHouseTable.Column column, ValueSet values) {
        Optional<List<String>> listed = FieldDomain.listedTexts(values);
        List<String> texts = listed.or(() -> excluded(column.field(), values)).orElseThrow();
        return texts.isEmpty()
                ? isNotNull(column)
                : column.comparisonSql() + (listed.isPresent() ? " IN (" : " NOT IN (")
                        + texts.stream().map(SqlQuoting::literal).collect(joining(", ")) + ")";
    }

    private static String isNotNull(ClickHouseTable.Column column) {
        return "isNotNull(" + column.nameSql() + ")";
    }

    private static List<String> rangePredicates(ClickHouseTable.Column column, ValueSet values) {
        ValueSet comparable = comparableRange(column);
        List<String> points = new ArrayList<>();
        List<String> predicates = new ArrayList<>();
        for (ValueSet.Range range : values.ranges()) {
            BigInteger first = inStoredUnit(column, range.first(), RoundingMode.CEILING);
            BigInteger last = inStoredUnit(column, range.last(), RoundingMode.FLOOR);
            // A bound outside the column's comparable range is loosened or omitted, so that no row is lost.
            List<String> bounds = new ArrayList<>();
            if (first.compareTo(comparable.first()) > 0) {
                bounds.add(column.comparisonSql() + " >= " + literal(column, first.min(comparable.last())));
            }
            if (last.compareTo(comparable.last()) < 0) {
                bounds.add(column.comparisonSql() + " <= " + literal(column, last.max(comparable.first())));
            }
            if (first.equals(last) && bounds.size() == 2 && column.field().offsetUnit() == null) {
                points.add(literal(column, first));
            } else if (first.compareTo(last) <= 0) {
                predicates.add(bounds.isEmpty() ? isNotNull(column) : and(bounds));
            }
        }
        if (!points.isEmpty()) {
            predicates.add(column.comparisonSql() + " IN (" + String.join(", ", points) + ")");
        }
        return predicates;
    }

    /**
     * Returns an exact SQL test for {@code column >= boundary}, or empty if the column cannot be compared with that
     * value.
     */
    static Optional<String> isAtLeast(ClickHouseTable.Column column, BigInteger boundary) {
        BigInteger stored = inStoredUnit(column, boundary, RoundingMode.CEILING);
        return comparableRange(column).containsAll(ValueSet.between(stored, stored))
                ? Optional.of(column.comparisonSql() + " >= " + literal(column, stored))
                : Optional.empty();
    }

    /** Converts a time to the column's own unit. Any other value is returned unchanged. */
    private static BigInteger inStoredUnit(ClickHouseTable.Column column, BigInteger value, RoundingMode direction) {
        TimeUnit unit = column.type().unit();
        long ticks = unit == null || unit == TimeUnit.NANOSECONDS ? 1 : unit.toMicros(1);
        return new BigDecimal(value)
                .divide(BigDecimal.valueOf(ticks), 0, direction)
                .toBigIntegerExact();
    }

    private static ValueSet comparableRange(ClickHouseTable.Column column) {
        TimeUnit unit = column.type().unit();
        if (unit == null) {
            return FieldDomain.notNull(column.field());
        }
        return column.type().literalSyntax() == ColumnType.LiteralSyntax.DATETIME64
                ? ValueSet.between(
                        BigInteger.valueOf(unit.convert(MIN_DATETIME64_SECOND, TimeUnit.SECONDS)),
                        BigInteger.valueOf(unit.convert(MAX_DATETIME64_SECOND, TimeUnit.SECONDS)))
                : FieldDomain.integers(
                        column.field().bytes() * Byte.SIZE,
                        column.field().type().isSigned());
    }

    private static String literal(ClickHouseTable.Column column, BigInteger value) {
        Address address = Address.of(value);
        return switch (column.type().literalSyntax()) {
            case NUMBER, TEXT ->
                column.field().type() == FieldType.IPV4 ? Long.toString(address.ipv4Number()) : value.toString();
            case WIDE_NUMBER -> "to" + column.type().wireType() + "('" + value + "')";
            case DATETIME64 ->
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
