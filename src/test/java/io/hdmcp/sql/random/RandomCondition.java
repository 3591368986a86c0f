package io.hdmcp.sql.random;

import static io.hdmcp.sql.random.RandomTable.TEXT_ADDRESS;
import static io.hdmcp.sql.random.RandomTable.TEXT_PREFIX;
import static io.hdmcp.sql.random.RandomTable.pick;

import io.hdmcp.cli.RunningService;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.SqlType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;

/**
 * A random condition, both as SQL and as a Java function of a row. The function returns null for SQL's UNKNOWN.
 *
 * @param template the SQL, with {@code @} before each column as a placeholder for the table's alias
 */
record RandomCondition(String template, Function<Map<String, Object>, Boolean> test) {
    private static final Map<String, IntPredicate> OPERATORS = new TreeMap<>(Map.of(
            "=",
            order -> order == 0,
            "<>",
            order -> order != 0,
            "<",
            order -> order < 0,
            "<=",
            order -> order <= 0,
            ">",
            order -> order > 0,
            ">=",
            order -> order >= 0));

    /** {@code value} is a BigDecimal, a Boolean, a String or null. */
    private record Literal(String sql, Object value) {}

    String sql(String alias) {
        return template.replace("@", alias.isEmpty() ? "" : alias + ".");
    }

    boolean holds(Map<String, Object> row) {
        return Boolean.TRUE.equals(test.apply(row));
    }

    static RandomCondition random(RandomTable table, Random random, int depth) {
        return switch (depth == 0 ? 9 : random.nextInt(8)) {
            case 0, 1, 2 -> random(table, random, depth - 1).and(random(table, random, depth - 1));
            case 3, 4 -> random(table, random, depth - 1).or(random(table, random, depth - 1));
            case 5 -> random(table, random, depth - 1).not();
            default -> new Leaves(table, pick(random, table.fields), random).next();
        };
    }

    RandomCondition not() {
        return new RandomCondition("(NOT " + template + ")", row -> test.apply(row) == null ? null : !test.apply(row));
    }

    RandomCondition and(RandomCondition other) {
        return new RandomCondition("(" + template + " AND " + other.template + ")", row -> {
            Boolean left = test.apply(row);
            Boolean right = other.test.apply(row);
            return (Boolean.FALSE.equals(left) || Boolean.FALSE.equals(right))
                    ? Boolean.FALSE
                    : left == null ? null : right;
        });
    }

    RandomCondition or(RandomCondition other) {
        return not().and(other.not()).not().written("(" + template + " OR " + other.template + ")");
    }

    private RandomCondition written(String sql) {
        return new RandomCondition(sql, test);
    }

    /** Generates the leaves of a condition tree, which each test a single field. */
    private record Leaves(RandomTable table, Field field, Random random) {
        RandomCondition next() {
            boolean holdsAddresses = isAddress()
                    || (!isTime()
                            && Set.of(FieldType.UINT32, FieldType.INT64, FieldType.UINT64)
                                    .contains(field.type()));
            return switch (random.nextInt(holdsAddresses ? 14 : 9)) {
                case 0 ->
                    maybeNot(new RandomCondition("(" + column() + " IS NULL)", row -> row.get(field.name()) == null));
                case 1 -> between();
                case 2, 3 -> in();
                case 4 -> distinct();
                case 5 ->
                    field.type() == FieldType.BOOLEAN
                            ? new RandomCondition(column(), row -> (Boolean) row.get(field.name()))
                            : compared("=", literal());
                case 9, 10, 11 -> within(random.nextInt(6));
                case 12 -> isAddress() ? asText() : within(0);
                case 13 -> field.type() == FieldType.IPV4 ? masked() : within(0);
                default -> compared(pick(random, List.copyOf(OPERATORS.keySet())), bound());
            };
        }

        private String column() {
            return "@" + field.name();
        }

        private boolean isAddress() {
            return field.sqlType() == SqlType.ADDRESS;
        }

        private boolean isTime() {
            return field.name().equals("ts") || field.isTimestamp();
        }

        private RandomCondition maybeNot(RandomCondition condition) {
            return random.nextInt(3) == 0 ? condition.not() : condition;
        }

        private <T> RandomCondition onValue(String sql, Class<T> type, Predicate<T> test) {
            return new RandomCondition(
                    "(" + sql + ")",
                    row -> row.get(field.name()) == null ? null : test.test(type.cast(row.get(field.name()))));
        }

        private RandomCondition compared(String operator, Literal literal) {
            String mirrored = operator.equals("<>")
                    ? operator
                    : operator.replace('<', '!').replace('>', '<').replace('!', '>');
            String sql = random.nextInt(4) == 0
                    ? literal.sql() + " " + mirrored + " " + column()
                    : column() + " " + operator + " " + literal.sql();
            return literal.value() == null
                    ? new RandomCondition("(" + sql + ")", row -> null)
                    : onValue(
                            sql, Object.class, value -> OPERATORS.get(operator).test(order(value, literal.value())));
        }

        private static int order(Object stored, Object literal) {
            if (stored instanceof BigInteger number) {
                return new BigDecimal(number).compareTo((BigDecimal) literal);
            }
            return stored instanceof Boolean truth
                    ? truth.compareTo((Boolean) literal)
                    : ((String) stored).compareTo((String) literal);
        }

        private RandomCondition between() {
            Literal low = bound();
            Literal high = bound();
            return compared(">=", low)
                    .and(compared("<=", high))
                    .written("(" + column() + " BETWEEN " + low.sql() + " AND " + high.sql() + ")");
        }

        private RandomCondition in() {
            List<String> items = new ArrayList<>();
            RandomCondition any = new RandomCondition("false", row -> false);
            for (int i = random.nextInt(40) == 0 ? 300 : random.nextInt(1, 5); i > 0; i--) {
                Literal literal = literal();
                RandomCondition item = isAddress() && i < 3 && random.nextBoolean()
                        ? within(-1)
                        : compared("=", literal).written(literal.sql());
                items.add(item.template());
                RandomCondition sofar = any;
                any = new RandomCondition("", row -> {
                    Boolean before = sofar.test().apply(row);
                    Boolean here = item.test().apply(row);
                    return (Boolean.TRUE.equals(before) || Boolean.TRUE.equals(here))
                            ? Boolean.TRUE
                            : before == null ? null : here;
                });
            }
            boolean negated = random.nextInt(3) == 0;
            return (negated ? any.not() : any)
                    .written("(" + column() + (negated ? " NOT" : "") + " IN (" + String.join(", ", items) + "))");
        }

        private RandomCondition distinct() {
            Literal literal = literal();
            return maybeNot(new RandomCondition("(" + column() + " IS DISTINCT FROM " + literal.sql() + ")", row -> {
                Object value = row.get(field.name());
                return (value == null || literal.value() == null)
                        ? !Objects.equals(value, literal.value())
                        : order(value, literal.value()) != 0;
            }));
        }

        /**
         * Returns a test for membership of a random prefix. {@code form} picks the syntax, and -1 makes the SQL only
         * the prefix's literal.
         */
        private RandomCondition within(int form) {
            BigInteger any = isAddress() ? (BigInteger) RandomTable.value(field, random) : RandomTable.ipv4(random);
            BigInteger address =
                    any.bitLength() <= 49 && !ReferenceAddresses.isIpv4(any) ? BigInteger.ONE.shiftLeft(127) : any;
            int bits = ReferenceAddresses.isIpv4(address)
                    ? 96 + pick(random, List.of(0, 1, 8, 23, 24, 31, 32))
                    : pick(random, List.of(3, 32, 63, 64, 65, 127, 128));
            String prefix = "'" + ReferenceAddresses.prefix(address, bits) + "'";
            String sql = List.of("%s <<= %s", "%2$s >>= %1$s", "%s << %s", "%s = %s", "%s <<= %s::INET", "%s IN (%s)")
                    .get(Math.max(0, form))
                    .formatted(column(), prefix);
            RandomCondition condition = onValue(
                    sql,
                    BigInteger.class,
                    value -> ReferenceAddresses.network(isAddress() ? value : value.add(RandomTable.MAPPED), bits)
                            .equals(ReferenceAddresses.network(address, bits)));
            return form < 0 ? condition.written(prefix) : condition;
        }

        private RandomCondition asText() {
            String start = pick(random, List.of("10.", "1", "2001:", "::", "255.255"));
            String sql = pick(
                            random, List.of("%s LIKE '%s%%'", "starts_with(%s::VARCHAR, '%s')", "%s || '' LIKE '%s%%'"))
                    .formatted(column(), start);
            return onValue(
                    sql,
                    BigInteger.class,
                    value -> ReferenceAddresses.print(value).startsWith(start));
        }

        private RandomCondition masked() {
            int shift = pick(random, List.of(1, 8, 24, 31));
            long top = RandomTable.ipv4(random).subtract(RandomTable.MAPPED).longValue() >> shift;
            String sql = random.nextBoolean()
                    ? column() + " >> " + shift + " = " + top
                    : "(%s & 0x%X) = 0x%x".formatted(column(), 0xffffffffL >> shift << shift, top << shift);
            return onValue(
                    sql,
                    BigInteger.class,
                    value -> value.subtract(RandomTable.MAPPED).longValue() >> shift == top);
        }

        /**
         * Returns a literal for the end of a range. The product refuses to compare text with an address or a prefix
         * there, so those are skipped.
         */
        private Literal bound() {
            Literal literal = literal();
            return TEXT_ADDRESS.equals(literal.value()) || TEXT_PREFIX.equals(literal.value()) ? bound() : literal;
        }

        private Literal literal() {
            if (random.nextInt(25) == 0) {
                return new Literal("NULL", null);
            }
            Object stored = pick(random, table.rows).get(field.name());
            Object value =
                    stored == null || (!isTime() && random.nextInt(4) == 0) ? RandomTable.value(field, random) : stored;
            if (value instanceof BigInteger number) {
                return isTime() ? time(number) : isAddress() ? address(number) : number(number);
            }
            return new Literal(
                    value instanceof String text ? "'" + text.replace("'", "''") + "'" : value.toString(), value);
        }

        private Literal number(BigInteger near) {
            BigInteger whole = near.add(BigInteger.valueOf(random.nextInt(-1, 2) * (long) random.nextInt(2)));
            // DuckDB has no literal for these numbers, or none that it compares exactly with a 128-bit column.
            if (whole.bitLength() > (field.type().isSigned() ? 126 : 128)
                    || (whole.signum() < 0 && field.type() == FieldType.UINT128)) {
                whole = BigInteger.ONE;
            }
            int form = random.nextInt(10);
            BigDecimal value = new BigDecimal(whole);
            if (form == 0 && field.bytes() <= 8) {
                value = value.add(new BigDecimal("0.5"));
            } else if (form == 1 && whole.signum() >= 0) {
                return new Literal("0x" + whole.toString(16), value);
            } else if (form == 2 && field.bytes() <= 4) {
                return new Literal(whole + "e0", value);
            } else if (form == 3
                    && field.type() == FieldType.UINT32
                    && whole.signum() >= 0
                    && whole.bitLength() <= 32) {
                return new Literal("'" + ReferenceAddresses.print(whole.add(RandomTable.MAPPED)) + "'", value);
            }
            return new Literal(value.toPlainString(), value);
        }

        private Literal address(BigInteger near) {
            BigInteger address = near.add(BigInteger.valueOf(random.nextInt(-1, 2) * (long) random.nextInt(2)))
                    .mod(BigInteger.ONE.shiftLeft(128));
            String text = random.nextInt(4) == 0
                    ? ReferenceAddresses.inFull(address).toUpperCase(Locale.ROOT)
                    : ReferenceAddresses.print(address);
            return new Literal("'" + text + "'" + (random.nextInt(6) == 0 ? "::INET" : ""), new BigDecimal(address));
        }

        /**
         * Returns a time literal. For ts it lies strictly inside the window, because the product refuses a time outside
         * it.
         */
        private Literal time(BigInteger near) {
            long perSecond = field.isTimestamp() ? 1_000_000_000 : 1;
            long ticks = near.longValue();
            if (field.name().equals("ts")) {
                ticks = Math.min(
                        Math.max(ticks, (RunningService.START + 1) * perSecond),
                        (RunningService.START + RandomTable.SECONDS - 2) * perSecond);
            }
            BigDecimal value = BigDecimal.valueOf(ticks);
            if (!field.isTimestamp()) {
                return new Literal(value.toString(), value);
            }
            Instant instant = Instant.EPOCH.plusNanos(ticks);
            String sql = switch (ticks % 1000 == 0 ? random.nextInt(4) : 0) {
                case 1 ->
                    "'" + DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(instant.atOffset(ZoneOffset.ofHours(2))) + "'";
                case 2 -> "(now() - to_microseconds(" + (RunningService.NOW * 1_000_000 - ticks / 1000) + "))";
                default -> "'" + instant + "'";
            };
            return new Literal(sql, value);
        }
    }
}
