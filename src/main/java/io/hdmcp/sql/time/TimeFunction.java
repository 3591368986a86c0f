package io.hdmcp.sql.time;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.filter.ValueSet;
import io.hdmcp.sql.parse.BoundPlan;
import io.hdmcp.sql.pushdown.PlanConstant;
import io.hdmcp.sql.pushdown.PlanOperators;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import java.util.function.LongToIntFunction;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A monotonic function of a record's time, such as a bucket or a formatted date. Comparing it with a constant therefore
 * selects one span of time, which a binary search finds.
 */
final class TimeFunction {
    /** All times with a four-digit year, in microseconds since 1970. */
    static final ValueSet ALL_TIMES = between(-30_610_224_000_000_000L, 253_402_214_400_000_000L);

    static final TimeFunction TIMESTAMP = new TimeFunction(micros -> BigDecimal.valueOf(micros, 6));
    static final TimeFunction UNIX_SECONDS = TIMESTAMP.mapNumber(seconds -> floor(seconds, BigDecimal.ONE));

    private static final BigDecimal DAY = BigDecimal.valueOf(86_400);

    /** Monday 2000-01-03, from which time_bucket counts. */
    private static final BigDecimal BUCKET_ORIGIN = BigDecimal.valueOf(946_857_600);

    private static final Map<String, Integer> UNIT_SECONDS =
            Map.of("second", 1, "minute", 60, "hour", 3600, "day", 86_400, "week", 604_800);
    private static final Map<String, Integer> UNIT_MONTHS = Map.of("month", 1, "quarter", 3, "year", 12);
    private static final Map<String, Integer> EPOCH_DIGITS =
            Map.of("epoch_ms", 3, "epoch_us", 6, "epoch_ns", 9, "make_timestamp", 6);

    /** The formats whose texts sort as their times do. */
    private static final Pattern SORTABLE_FORMAT =
            Pattern.compile("%Y([^%]*%m([^%]*%d([^%]*%H([^%]*%M([^%]*%S)?)?)?)?)?[^%]*");

    /** Maps microseconds since 1970 to a String or a BigDecimal. A time or an interval is represented in seconds. */
    private final LongFunction<Object> valueAt;

    private TimeFunction(LongFunction<Object> valueAt) {
        this.valueAt = valueAt;
    }

    /**
     * Returns the value of a difference of two times as a function of the microseconds between them, or null if that
     * function is unknown. {@code operand} is the function that was applied to both times before the subtraction, such
     * as epoch_ms.
     */
    static @Nullable TimeFunction ofDifference(JsonNode call, @Nullable TimeFunction operand) {
        if (BoundPlan.functionName(call).equals("-")
                && !PlanOperators.resultTypeOf(call).equals("INTERVAL")) {
            boolean isOfDates =
                    PlanOperators.resultTypeOf(call.at("/children/0")).equals("DATE");
            return operand == null || operand.isText()
                    ? null
                    : operand.changeOverTime(isOfDates ? DAY : BigDecimal.ONE);
        }
        String unit = unitOf(call.at("/children/0/value/value").asText());
        int seconds = UNIT_SECONDS.getOrDefault(unit, UNIT_MONTHS.containsKey(unit) ? 28 * 86_400 : 1);
        return TIMESTAMP.mapNumber(gap -> gap.divide(BigDecimal.valueOf(seconds), MathContext.DECIMAL128));
    }

    /**
     * Returns a function from elapsed microseconds to the change in this function's value, measured in {@code unit}.
     */
    private TimeFunction changeOverTime(BigDecimal unit) {
        long origin = BUCKET_ORIGIN.movePointRight(6).longValue();
        BigDecimal atOrigin = (BigDecimal) valueAt.apply(origin);
        return new TimeFunction(micros -> valueAt.apply(origin + micros))
                .mapNumber(value -> value.subtract(atOrigin).divide(unit, MathContext.DECIMAL128));
    }

    /**
     * Returns the composition of {@code call} with this function, which is the call's argument at {@code index}.
     * Returns empty unless the call is known to be monotonic.
     */
    Optional<TimeFunction> through(JsonNode call, int index) {
        List<PlanConstant> constants = constantsOf(call);
        if (constants.size() != call.path("children").size() - 1
                || constants.stream().anyMatch(PlanConstant::isNull)) {
            return Optional.empty();
        }
        try {
            String name = BoundPlan.functionName(call);
            return Optional.ofNullable(
                    isText() ? throughTextCall(name, index, constants) : throughCall(call, index, constants));
        } catch (NoSuchElementException | DateTimeException | ArithmeticException unusableConstant) {
            return Optional.empty();
        }
    }

    static List<PlanConstant> constantsOf(JsonNode call) {
        return call.path("children")
                .valueStream()
                .flatMap(argument -> PlanConstant.of(argument).stream())
                .toList();
    }

    private @Nullable TimeFunction throughCall(JsonNode call, int index, List<PlanConstant> constants) {
        String name = BoundPlan.functionName(call);
        String from = PlanOperators.resultTypeOf(call.path("children").path(index));
        String to = PlanOperators.resultTypeOf(call);
        String text = constants.isEmpty() ? "" : constants.get(0).text();
        return switch (name) {
            case "__cast" -> cast(from, to);
            case "epoch", "to_timestamp", "normalized_interval" -> this;
            case "epoch_ms", "epoch_us", "epoch_ns", "make_timestamp" ->
                constants.isEmpty()
                        ? mapNumber(number -> number.movePointRight(
                                EPOCH_DIGITS.getOrDefault(name, 0) * (to.equals("TIMESTAMP") ? -1 : 1)))
                        : null;
            case "floor" -> mapNumber(number -> floor(number, BigDecimal.ONE));
            case "+", "-", "*", "/", "//" ->
                constants.isEmpty() || (from.equals("DATE") && !to.startsWith("TIMESTAMP"))
                        ? null
                        : arithmetic(name, index, numberOf(constants.get(0)));
            case "date_trunc", "datetrunc" -> truncated(unitOf(text));
            case "time_bucket" ->
                bucket(numberOf(constants.get(0)), constants.size() == 1 ? BUCKET_ORIGIN : originOf(constants.get(1)));
            case "year" -> from.equals("INTERVAL") ? null : mapTime(time -> BigDecimal.valueOf(time.getYear()));
            case "date_diff", "datediff" -> difference(unitOf(text), index, numberOf(constants.get(1)));
            case "timezone" -> constants.isEmpty() ? null : inZone(ZoneId.of(text), to.equals("TIMESTAMP"));
            case "strftime" -> SORTABLE_FORMAT.matcher(text).matches() ? formatted(text) : null;
            default -> null;
        };
    }

    private @Nullable TimeFunction throughTextCall(String name, int index, List<PlanConstant> constants) {
        boolean keepsStart = name.equals("left")
                || (name.matches("substr(ing)?|array_slice")
                        && constants.size() == 2
                        && constants.get(0).text().equals("1"));
        int length = index == 0 && keepsStart
                ? numberOf(constants.get(constants.size() - 1)).intValueExact()
                : 0;
        return length > 0 ? startOfText(length) : null;
    }

    TimeFunction startOfText(int length) {
        return new TimeFunction(micros -> {
            String text = (String) valueAt.apply(micros);
            return text.substring(0, Math.min(length, text.length()));
        });
    }

    private @Nullable TimeFunction cast(String from, String to) {
        if (to.equals("VARCHAR")) {
            return from.equals("DATE")
                    ? formatted("%Y-%m-%d")
                    : from.startsWith("TIMESTAMP") ? formatted("%Y-%m-%d %H:%M:%S") : null;
        }
        return to.equals("DATE")
                ? bucket(DAY, BigDecimal.ZERO)
                : to.matches("TIMESTAMP.*|.*INT(EGER)?|DOUBLE|DECIMAL") ? this : null;
    }

    private @Nullable TimeFunction arithmetic(String operator, int index, BigDecimal constant) {
        if (operator.contains("/") && (index == 1 || constant.signum() == 0)) {
            return null;
        }
        return mapNumber(number -> switch (operator) {
            case "+" -> number.add(constant);
            case "-" -> index == 0 ? number.subtract(constant) : constant.subtract(number);
            case "*" -> number.multiply(constant);
            case "/" -> number.divide(constant, MathContext.DECIMAL128);
            default -> number.divide(constant, 0, RoundingMode.FLOOR);
        });
    }

    private @Nullable TimeFunction truncated(String unit) {
        Integer seconds = UNIT_SECONDS.get(unit);
        Integer months = UNIT_MONTHS.get(unit);
        if (seconds != null) {
            return bucket(BigDecimal.valueOf(seconds), BUCKET_ORIGIN);
        }
        return months == null
                ? null
                : mapTime(time -> secondsOf(
                        LocalDateTime.of(time.getYear(), (time.getMonthValue() - 1) / months * months + 1, 1, 0, 0)
                                .toInstant(ZoneOffset.UTC)));
    }

    private @Nullable TimeFunction bucket(BigDecimal width, BigDecimal origin) {
        return width.signum() > 0
                ? mapNumber(time -> floor(time.subtract(origin), width).add(origin))
                : null;
    }

    /** date_diff counts the boundaries of the unit between its second argument and its third. */
    private @Nullable TimeFunction difference(String unit, int index, BigDecimal other) {
        BigDecimal width = BigDecimal.valueOf(UNIT_SECONDS.getOrDefault(unit, 0));
        return width.signum() == 0 || unit.equals("week")
                ? null
                : mapNumber(time ->
                        floor(time, width).subtract(floor(other, width)).divide(index == 2 ? width : width.negate()));
    }

    /**
     * Local time is not monotonic when daylight saving ends, so the binary search may be off by up to the repeated
     * hour.
     */
    private TimeFunction inZone(ZoneId zone, boolean givesLocalTime) {
        return mapTime(time -> secondsOf(
                givesLocalTime
                        ? LocalDateTime.ofInstant(time.toInstant(ZoneOffset.UTC), zone)
                                .toInstant(ZoneOffset.UTC)
                        : time.atZone(zone).toInstant()));
    }

    private TimeFunction formatted(String format) {
        String pattern = format.replaceAll("%([YmdHMS])", "%1\\$t$1");
        return mapTime(time -> String.format(Locale.ROOT, pattern, time));
    }

    private TimeFunction mapNumber(Function<BigDecimal, Object> next) {
        return new TimeFunction(micros -> next.apply((BigDecimal) valueAt.apply(micros)));
    }

    private TimeFunction mapTime(Function<LocalDateTime, Object> next) {
        return mapNumber(seconds -> {
            BigDecimal inRange = seconds.movePointRight(6)
                    .max(new BigDecimal(ALL_TIMES.first()))
                    .min(new BigDecimal(ALL_TIMES.last()));
            return next.apply(LocalDateTime.ofInstant(
                    Instant.EPOCH.plus(inRange.longValue(), ChronoUnit.MICROS), ZoneOffset.UTC));
        });
    }

    private static BigDecimal secondsOf(Instant instant) {
        return BigDecimal.valueOf(instant.getEpochSecond()).add(BigDecimal.valueOf(instant.getNano(), 9));
    }

    private static BigDecimal floor(BigDecimal number, BigDecimal step) {
        return number.divide(step, 0, RoundingMode.FLOOR).multiply(step);
    }

    private static String unitOf(String text) {
        return text.toLowerCase(Locale.ROOT).replaceFirst("s$", "");
    }

    private static BigDecimal originOf(PlanConstant constant) {
        return constant.intervalMicros().isPresent() ? BUCKET_ORIGIN.add(numberOf(constant)) : numberOf(constant);
    }

    /** Returns the constant as a number. Throws for an interval with months, because months have no fixed length. */
    private static BigDecimal numberOf(PlanConstant constant) {
        return constant.intervalMicros()
                .filter(micros -> !constant.hasMonths())
                .map(micros -> new BigDecimal(micros, 6))
                .or(constant::number)
                .orElseThrow();
    }

    boolean isText() {
        return valueAt.apply(0) instanceof String;
    }

    /**
     * Whether the two functions are the same, judged by their values at two sample times that lie on no bucket
     * boundary.
     */
    boolean isSameAs(TimeFunction other) {
        return LongStream.of(1_234_567_891_234_567L, 1_789_123_456_789_123L)
                .allMatch(micros -> valueAt.apply(micros).equals(other.valueAt.apply(micros)));
    }

    /** The times at which the function's value is less than, equal to and greater than a constant. */
    record Split(ValueSet less, ValueSet equal, ValueSet greater) {}

    Split splitAt(String text) {
        return split(micros -> ((String) valueAt.apply(micros)).compareTo(text));
    }

    /**
     * Splits all times at the constant. Returns empty for a NULL, and for a constant that cannot be compared with the
     * function's value.
     */
    Optional<Split> splitAt(PlanConstant constant) {
        if (constant.isNull()) {
            return Optional.empty();
        }
        return isText()
                ? Optional.of(splitAt(constant.text()))
                : constant.intervalMicros()
                        .map(micros -> new BigDecimal(micros, 6))
                        .or(constant::number)
                        // The optimiser writes an open end as an infinite time.
                        .or(() -> Optional.of(constant.text())
                                .filter(ticks -> ticks.matches("-?\\d+"))
                                .map(BigDecimal::new))
                        .map(number -> split(micros -> ((BigDecimal) valueAt.apply(micros)).compareTo(number)));
    }

    private static Split split(LongToIntFunction order) {
        long first = ALL_TIMES.first().longValue();
        long last = ALL_TIMES.last().longValue();
        int direction = order.applyAsInt(first) > 0 && order.applyAsInt(last) <= 0 ? -1 : 1;
        long firstEqual = firstWhere(micros -> direction * order.applyAsInt(micros) >= 0);
        long firstPast = firstWhere(micros -> direction * order.applyAsInt(micros) > 0);
        ValueSet before = between(first, firstEqual - 1);
        ValueSet after = between(firstPast, last);
        return new Split(
                direction > 0 ? before : after, between(firstEqual, firstPast - 1), direction > 0 ? after : before);
    }

    private static long firstWhere(LongPredicate holds) {
        long low = ALL_TIMES.first().longValue();
        long high = ALL_TIMES.last().longValue() + 1;
        while (low < high) {
            long middle = low + (high - low) / 2;
            if (holds.test(middle)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }

    static ValueSet between(long firstMicros, long lastMicros) {
        return ValueSet.between(BigInteger.valueOf(firstMicros), BigInteger.valueOf(lastMicros));
    }
}
