package io.hdmcp.sql.random;

import static java.util.stream.Collectors.joining;

import io.hdmcp.model.SqlType;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A random query and its expected rows, which are computed in plain Java and may be in any order. */
record RandomQuery(String sql, List<String> rows) {
    static RandomQuery filtered(RandomTable table, RandomCondition condition) {
        return new RandomQuery(
                "SELECT id FROM " + table.name + " WHERE " + condition.sql(""),
                ids(table.rows.stream().filter(condition::holds)));
    }

    static RandomQuery random(RandomTable table, RandomCondition p, RandomCondition q, Random random) {
        List<Map<String, Object>> rows = table.rows;
        List<Map<String, Object>> passed = rows.stream().filter(p::holds).toList();
        Function<String, String> sql = text -> text.replace("$t", table.name)
                .replace("$pa", p.sql("a"))
                .replace("$qb", q.sql("b"))
                .replace("$p", p.sql(""))
                .replace("$q", q.sql(""));
        String renamed = table.fields.stream().map(field -> "x" + field.name()).collect(joining(", "));
        return switch (random.nextInt(14)) {
            case 0 ->
                new RandomQuery(
                        sql.apply("WITH v(" + renamed + ") AS (FROM $t WHERE $q) SELECT xid FROM v WHERE "
                                + p.template().replace("@", "x")),
                        ids(passed.stream().filter(q::holds)));
            case 1 ->
                new RandomQuery(
                        sql.apply("SELECT id FROM $t WHERE $p UNION ALL SELECT id FROM $t WHERE $q"),
                        ids(Stream.concat(passed.stream(), rows.stream().filter(q::holds))));
            case 2 ->
                new RandomQuery(
                        sql.apply("WITH v AS (FROM $t) SELECT id FROM v WHERE $p EXCEPT SELECT id FROM v WHERE $q"),
                        ids(passed.stream().filter(row -> !q.holds(row))));
            case 3 ->
                new RandomQuery(
                        sql.apply("SELECT a.id, b.id FROM $t a LEFT JOIN $t b ON a.k = b.k AND $qb WHERE $pa"),
                        leftJoin(passed, rows, (a, b) -> q.holds(b), b -> true));
            case 4 ->
                new RandomQuery(
                        sql.apply("SELECT a.id, b.id FROM $t a LEFT JOIN $t b ON a.k = b.k WHERE $qb AND $pa"),
                        leftJoin(passed, rows, (a, b) -> true, q::holds));
            case 5 ->
                new RandomQuery(
                        sql.apply("SELECT a.id, b.id FROM $t b RIGHT JOIN $t a ON a.k = b.k AND $pa AND $qb"),
                        leftJoin(rows, rows, (a, b) -> p.holds(a) && q.holds(b), b -> true));
            case 6 ->
                new RandomQuery(
                        sql.apply("SELECT id FROM $t a WHERE $pa AND NOT EXISTS (FROM $t b WHERE a.k = b.k AND $qb)"),
                        ids(passed.stream().filter(a -> rows.stream().noneMatch(b -> sameKey(a, b) && q.holds(b)))));
            case 7 ->
                new RandomQuery(
                        sql.apply(
                                "SELECT id, n FROM (SELECT *, count(*) OVER (PARTITION BY k) AS n FROM $t WHERE $q) WHERE $p"),
                        passed.stream()
                                .filter(q::holds)
                                .map(a -> row(
                                        a.get("id"),
                                        rows.stream()
                                                .filter(b -> q.holds(b) && Objects.equals(a.get("k"), b.get("k")))
                                                .count()))
                                .toList());
            case 8 ->
                new RandomQuery(
                        sql.apply("SELECT id FROM (FROM $t WHERE $q ORDER BY id LIMIT 9) WHERE $p"),
                        ids(rows.stream().filter(q::holds).limit(9).filter(p::holds)));
            case 9 ->
                new RandomQuery(
                        sql.apply("SELECT id, $q FROM $t WHERE $p"),
                        passed.stream()
                                .map(a -> row(a.get("id"), q.test().apply(a)))
                                .toList());
            case 10, 11 ->
                table.fields.stream()
                        .filter(field -> field.sqlType() == SqlType.ADDRESS)
                        .findFirst()
                        .map(field -> addresses(sql.apply("$t WHERE $p"), field.name(), passed))
                        .orElseGet(() -> filtered(table, p));
            default -> filtered(table, p);
        };
    }

    private static RandomQuery addresses(String source, String column, List<Map<String, Object>> passed) {
        Map<BigInteger, Long> counts = passed.stream()
                .map(row -> (BigInteger) row.get(column))
                .filter(Objects::nonNull)
                .collect(Collectors.groupingBy(address -> address, TreeMap::new, Collectors.counting()));
        List<String> rows = new ArrayList<>();
        String previous = null;
        for (Map.Entry<BigInteger, Long> entry : counts.entrySet()) {
            String text = '"' + ReferenceAddresses.print(entry.getKey()) + '"';
            rows.add(row(
                    text,
                    text,
                    '"'
                            + ReferenceAddresses.prefix(
                                    entry.getKey(), ReferenceAddresses.isIpv4(entry.getKey()) ? 96 + 23 : 33)
                            + '"',
                    previous,
                    entry.getValue()));
            previous = text;
        }
        return new RandomQuery(
                "SELECT h, {h: [h]}.h[1] || '', ip_prefix(h, 23, 33), lag(h) OVER (ORDER BY h), count(*) FROM (SELECT "
                        + column + " FROM " + source + ") s(h) WHERE h IS NOT NULL GROUP BY h",
                rows);
    }

    private static List<String> leftJoin(
            List<Map<String, Object>> left,
            List<Map<String, Object>> right,
            BiPredicate<Map<String, Object>, Map<String, Object>> on,
            Predicate<Map<String, Object>> where) {
        return left.stream()
                .flatMap(a -> {
                    List<Map<String, Object>> matches = right.stream()
                            .filter(b -> sameKey(a, b) && on.test(a, b))
                            .toList();
                    return (matches.isEmpty() ? Stream.of(new HashMap<String, Object>()) : matches.stream())
                            .filter(where)
                            .map(b -> row(a.get("id"), b.get("id")));
                })
                .toList();
    }

    private static boolean sameKey(Map<String, Object> a, Map<String, Object> b) {
        return a.get("k") != null && a.get("k").equals(b.get("k"));
    }

    private static List<String> ids(Stream<Map<String, Object>> rows) {
        return rows.map(each -> row(each.get("id"))).toList();
    }

    private static String row(Object... cells) {
        return Arrays.stream(cells).map(String::valueOf).collect(joining(",", "[", "]"));
    }
}
