package io.hdmcp.sql.random;

import static io.hdmcp.sql.random.RandomTable.pick;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Field;
import io.hdmcp.model.SqlType;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Builds a random aggregating query, and computes its expected rows in plain Java. */
final class RandomAggregate {
    private record Term(String sql, Function<Map<String, Object>, Object> value) {}

    private record Aggregate(String sql, Function<List<Map<String, Object>>, Object> value) {}

    private final RandomTable table;
    private final Random random;

    RandomAggregate(RandomTable table, Random random) {
        this.table = table;
        this.random = random;
    }

    RandomQuery next() {
        List<Term> keys = Stream.generate(this::key)
                .limit(random.nextInt(3))
                .collect(Collectors.toMap(Term::sql, key -> key, (first, same) -> first, LinkedHashMap::new))
                .values()
                .stream()
                .toList();
        List<Aggregate> aggregates =
                Stream.generate(this::aggregate).limit(random.nextInt(1, 5)).toList();
        boolean rollsUp = !keys.isEmpty() && random.nextInt(4) == 0;
        int fewest = random.nextInt(4) == 0 ? 2 : 0;
        List<Map<String, Object>> rows = new ArrayList<>();
        String source = source(rows);

        List<String> expected = new ArrayList<>();
        for (int kept = rollsUp ? 0 : keys.size(); kept <= keys.size(); kept++) {
            Map<List<Object>, List<Map<String, Object>>> groups = new HashMap<>(
                    kept == 0 ? Map.of(Collections.nCopies(keys.size(), null), new ArrayList<>()) : Map.of());
            for (Map<String, Object> row : rows) {
                List<Object> values = new ArrayList<>();
                for (int i = 0; i < keys.size(); i++) {
                    values.add(i < kept ? keys.get(i).value().apply(row) : null);
                }
                groups.computeIfAbsent(values, first -> new ArrayList<>()).add(row);
            }
            groups.forEach((values, group) -> {
                if (group.size() >= fewest) {
                    expected.add(Stream.concat(
                                    values.stream(),
                                    aggregates.stream().map(each -> each.value().apply(group)))
                            .map(RandomAggregate::cell)
                            .collect(joining(",", "[", "]")));
                }
            });
        }
        String positions =
                IntStream.range(0, keys.size()).mapToObj(i -> "" + (i + 1)).collect(joining(", "));
        return new RandomQuery(
                Stream.concat(keys.stream().map(Term::sql), aggregates.stream().map(Aggregate::sql))
                                .collect(joining(", ", "SELECT ", " FROM " + source))
                        + (keys.isEmpty()
                                ? ""
                                : (rollsUp ? " GROUP BY ROLLUP (%s)" : " GROUP BY %s").formatted(positions))
                        + (fewest == 0 ? "" : " HAVING count(*) >= " + fewest),
                expected);
    }

    /** Returns the SQL that follows FROM, and adds the rows of that source to {@code rows}. */
    private String source(List<Map<String, Object>> rows) {
        RandomCondition p = condition();
        RandomCondition q = condition();
        List<Map<String, Object>> passed = table.rows.stream().filter(p::holds).toList();
        String filtered = table.name + " WHERE " + p.sql("");
        switch (random.nextInt(8)) {
            case 0, 1 -> {
                rows.addAll(passed);
                return filtered;
            }
            case 2 -> {
                rows.addAll(passed);
                table.rows.stream().filter(q::holds).forEach(rows::add);
                return "(WITH v AS (SELECT *, 1 AS one FROM %s) FROM v WHERE %s UNION ALL FROM v WHERE %s)"
                        .formatted(table.name, p.sql(""), q.sql(""));
            }
            case 3 -> {
                for (int key : List.of(1, 2, 2, 99)) {
                    List<Map<String, Object>> matches = passed.stream()
                            .filter(row -> BigInteger.valueOf(key).equals(row.get("k")))
                            .toList();
                    rows.addAll(matches.isEmpty() ? List.of(new HashMap<>()) : matches);
                }
                return "(VALUES (1), (2), (2), (99)) l(n) LEFT JOIN (FROM " + filtered + ") ON k = n";
            }
            case 4 -> {
                passed.stream().limit(9).forEach(rows::add);
                return "(FROM " + filtered + " ORDER BY id LIMIT 9)";
            }
            case 5 -> {
                table.rows.stream()
                        .filter(row -> row.get("k") != null
                                && passed.stream()
                                        .anyMatch(other -> row.get("k").equals(other.get("k"))))
                        .forEach(rows::add);
                return table.name + " WHERE k IN (SELECT k FROM " + filtered + ")";
            }
            default -> {
                rows.addAll(table.rows);
                return table.name;
            }
        }
    }

    private RandomCondition condition() {
        return RandomCondition.random(table, random, 1);
    }

    private Term key() {
        Field field = pick(random, table.fields.subList(1, table.fields.size()));
        if (field.sqlType() == SqlType.ADDRESS) {
            return ofColumn(
                    "ip_prefix(%s, 23, 33)",
                    field,
                    address -> ReferenceAddresses.prefix(address, ReferenceAddresses.isIpv4(address) ? 96 + 23 : 33));
        }
        if (field.isTimestamp() || field.name().equals("ts")) {
            return bucket(field, pick(random, List.of(1, 7, 60, 120, 86_400)));
        }
        if (random.nextInt(3) == 0) {
            RandomCondition condition = condition();
            return new Term("(" + condition.sql("") + ")", condition.test()::apply);
        }
        return field.sqlType() == SqlType.BIGINT
                ? ofColumn("%s %% 3", field, n -> n.remainder(BigInteger.valueOf(3)))
                : column(field);
    }

    /** Returns a time bucket. The expected value rounds the time to microseconds first, as DuckDB does. */
    private static Term bucket(Field time, long seconds) {
        if (time.offsetUnit() == TimeUnit.MILLISECONDS && seconds != 120) {
            return ofColumn(
                    "floor(epoch(%s) / " + seconds + ")::BIGINT",
                    time,
                    nanos -> nanos.divide(BigInteger.valueOf(seconds * 1_000_000_000)));
        }
        return time.isTimestamp()
                ? ofColumn(
                        "epoch(time_bucket(INTERVAL " + seconds + " SECOND, %s, TIMESTAMP 'epoch'))::BIGINT",
                        time,
                        nanos -> BigInteger.valueOf((nanos.longValue() + 500) / 1_000_000_000 / seconds * seconds))
                : ofColumn("%s // " + seconds, time, value -> value.divide(BigInteger.valueOf(seconds)));
    }

    private static Term column(Field field) {
        return new Term(field.name(), row -> row.get(field.name()));
    }

    private static Term ofColumn(String sql, Field field, Function<BigInteger, Object> function) {
        return new Term(
                sql.formatted(field.name()),
                row -> row.get(field.name()) == null ? null : function.apply((BigInteger) row.get(field.name())));
    }

    private Term integerColumn() {
        return column(pick(
                random,
                table.fields.stream()
                        .filter(field ->
                                field.type().isInteger() && field.bytes() <= Long.BYTES && !field.isTimestamp())
                        .toList()));
    }

    private Term number() {
        Term a = integerColumn();
        Term b = integerColumn();
        RandomCondition condition = condition();
        return switch (random.nextInt(8)) {
            case 0 -> binary(a, "::HUGEINT * ", column(table.fields.get(1)), BigInteger::multiply);
            case 1 -> binary(a, "::HUGEINT - ", b, BigInteger::subtract);
            case 2 -> binary(a, "::HUGEINT * ", new Term("-8", row -> BigInteger.valueOf(-8)), BigInteger::multiply);
            case 3 ->
                new Term(
                        "CASE WHEN " + condition.sql("") + " THEN " + a.sql() + " ELSE 1 END",
                        row -> condition.holds(row) ? a.value().apply(row) : BigInteger.ONE);
            case 4 ->
                new Term(
                        "coalesce(" + a.sql() + ", " + b.sql() + ")",
                        row -> a.value().apply(row) == null
                                ? b.value().apply(row)
                                : a.value().apply(row));
            default -> a;
        };
    }

    private static Term binary(Term a, String operator, Term b, BinaryOperator<BigInteger> function) {
        return new Term(
                a.sql() + operator + b.sql(),
                row -> a.value().apply(row) instanceof BigInteger x && b.value().apply(row) instanceof BigInteger y
                        ? function.apply(x, y)
                        : null);
    }

    private Aggregate aggregate() {
        Aggregate plain = switch (random.nextInt(9)) {
            case 0 -> new Aggregate("count(*)", List::size);
            case 1 -> of("count(%s)", column(pick(random, table.fields)), List::size);
            case 2 ->
                of(
                        "count(DISTINCT %s)",
                        column(pick(random, table.fields)),
                        values -> Set.copyOf(values).size());
            case 3 -> of("min(%s)", number(), values -> reduce(values, BigInteger::min));
            case 4 -> of("max(%s)", number(), values -> reduce(values, BigInteger::max));
            case 5 ->
                of(
                        "avg(%s)",
                        number(),
                        values -> values.isEmpty()
                                ? null
                                : reduce(values, BigInteger::add).doubleValue() / values.size());
            default -> of("sum(%s)", number(), values -> reduce(values, BigInteger::add));
        };
        RandomCondition condition = condition();
        return random.nextInt(4) > 0
                ? plain
                : new Aggregate(
                        plain.sql() + " FILTER (" + condition.sql("") + ")",
                        rows -> plain.value()
                                .apply(rows.stream().filter(condition::holds).toList()));
    }

    private static Aggregate of(String sql, Term argument, Function<List<Object>, Object> ofValues) {
        return new Aggregate(
                sql.formatted(argument.sql()),
                rows -> ofValues.apply(rows.stream()
                        .map(argument.value())
                        .filter(Objects::nonNull)
                        .toList()));
    }

    private static BigInteger reduce(List<Object> values, BinaryOperator<BigInteger> function) {
        return values.stream().map(BigInteger.class::cast).reduce(function).orElse(null);
    }

    /** Java's average can differ from DuckDB's in the last digit, so it is compared as a float. */
    private static String cell(Object value) {
        return String.valueOf(value instanceof Double average ? (Object) average.floatValue() : value);
    }

    /** Formats a row of a result in the form that {@link RandomQuery#rows} uses. */
    static String format(JsonNode row) {
        return row.valueStream()
                .map(value -> cell(value.isFloatingPointNumber() ? (Object) value.doubleValue() : value.asText()))
                .collect(joining(",", "[", "]"));
    }
}
