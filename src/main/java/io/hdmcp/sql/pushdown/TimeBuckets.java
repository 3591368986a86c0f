package io.hdmcp.sql.pushdown;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.ZoneId;
import java.time.zone.ZoneRules;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Recognises the functions of a time that have the same result throughout a bucket, so that a store can group by that
 * bucket. Buckets start at the Unix epoch. Their length is the greatest common divisor of every width, origin and
 * offset that the expression applies to the column.
 */
final class TimeBuckets {
    private static final long MINUTE = 60;
    private static final long HOUR = 3600;
    private static final long DAY = 86_400;

    /**
     * Nearly every zone's offset is a multiple of this, so a difference between Java's and DuckDB's rules is harmless.
     */
    private static final long QUARTER_HOUR = 900;

    private static final Pattern DAY_OR_LONGER = Pattern.compile(
            "(day|week|month|quarter|year|decade)s?|(iso)?dow|doy|isoyear|dayof(week|month|year)|weekday|weekofyear|yearweek|dayname|monthname|last_day");
    private static final Pattern FORMAT_SPECIFIER = Pattern.compile("(?s)%-?(.)");
    private static final Set<String> EXACT_TIMESTAMPS = Set.of("TIMESTAMP", "TIMESTAMP WITH TIME ZONE", "TIMESTAMP_NS");

    /** Says that the statement depends on {@code time} only through its bucket of this many seconds. */
    record Bucketed(PlanValue time, long seconds) {}

    private TimeBuckets() {}

    /** Returns the bucket to which the call truncates a time or a number of seconds, or empty for any other call. */
    static Optional<Bucketed> ofCall(PlanValue.Expression call) {
        return switch (call.name()) {
            case "time_bucket" -> {
                Optional<Long> seconds = Optional.of(DAY);
                for (int i = 0; i < call.argumentCount(); i++) {
                    seconds = i == 1
                            ? seconds
                            : gcd(seconds, call.constantArgument(i).flatMap(TimeBuckets::alignmentOf));
                }
                yield bucketed(call, 1, seconds);
            }
            case "date_trunc", "datetrunc", "date_part", "datepart" ->
                bucketed(call, 1, call.constantArgument(0).flatMap(unit -> secondsIn(unit.text())));
            case "strftime" ->
                bucketed(call, 0, call.constantArgument(1).flatMap(format -> finestUnitIn(format.text())));
            case "OPERATOR_CAST" ->
                call.resultType().equals("DATE") ? bucketed(call, 0, Optional.of(DAY)) : Optional.empty();
            case "//" -> PlanConstant.isInteger(call.resultType()) ? quotient(call) : Optional.empty();
            case "floor" ->
                call.argument(0) instanceof PlanValue.Expression division
                                && division.name().equals("/")
                                && division.resultType().equals("DOUBLE")
                        ? quotient(division).map(TimeBuckets::throughEpochOfMillis)
                        : Optional.empty();
            default -> call.argumentCount() == 1 ? bucketed(call, 0, secondsIn(call.name())) : Optional.empty();
        };
    }

    /**
     * Given that the call's result is needed in buckets of {@code seconds}, returns the buckets needed of its operand.
     * Returns empty unless the call only converts or shifts a time.
     */
    static Optional<Bucketed> throughCall(PlanValue.Expression call, long seconds) {
        Optional<Long> same = Optional.of(seconds);
        return switch (call.name()) {
            case "OPERATOR_CAST" ->
                call.isPlainCast() && keepsValue(call)
                        ? Optional.of(new Bucketed(call.argument(0), seconds))
                        : Optional.empty();
            case "+", "-" ->
                call.argumentType(1).path("id").asText().equals("INTERVAL")
                        ? bucketed(
                                call,
                                0,
                                gcd(
                                        gcd(same, Optional.of(DAY)),
                                        call.constantArgument(1).flatMap(TimeBuckets::alignmentOf)))
                        : Optional.empty();
            case "timezone" ->
                bucketed(call, 1, gcd(same, call.constantArgument(0).flatMap(zone -> alignmentOfZone(zone.text()))));
            case "to_timestamp" -> Optional.of(new Bucketed(call.argument(0), seconds));
            // With a fraction of a second, the result could be rounded into the next bucket.
            case "epoch" ->
                call.argument(0)
                        .asField()
                        .filter(field -> field.offsetUnit() == TimeUnit.SECONDS)
                        .map(field -> new Bucketed(call.argument(0), seconds));
            case "epoch_ms" ->
                call.argument(0) instanceof PlanValue.Expression product
                                && product.name().equals("*")
                                && wholeConstant(product, 1).equals(Optional.of(1000L))
                        ? Optional.of(new Bucketed(product.argument(0), seconds))
                        : Optional.empty();
            default -> Optional.empty();
        };
    }

    private static boolean keepsValue(PlanValue.Expression cast) {
        String from = cast.argumentType(0).path("id").asText();
        String to = cast.resultType();
        return EXACT_TIMESTAMPS.contains(from)
                ? EXACT_TIMESTAMPS.contains(to)
                : Stream.of(from, to).allMatch(type -> PlanConstant.isInteger(type) || type.equals("DOUBLE"));
    }

    private static Optional<Bucketed> bucketed(PlanValue.Expression call, int timeArgument, Optional<Long> seconds) {
        return seconds.filter(known -> EXACT_TIMESTAMPS.contains(
                        call.argumentType(timeArgument).path("id").asText()))
                .map(known -> new Bucketed(call.argument(timeArgument), known));
    }

    private static Optional<Bucketed> quotient(PlanValue.Expression division) {
        return wholeConstant(division, 1).map(seconds -> new Bucketed(division.argument(0), seconds));
    }

    /**
     * Removes an epoch() around a millisecond column. A DOUBLE holds Unix seconds precisely enough that dividing them
     * cannot round a millisecond into the next bucket.
     */
    private static Bucketed throughEpochOfMillis(Bucketed need) {
        return need.time() instanceof PlanValue.Expression call
                        && call.name().equals("epoch")
                        && call.argument(0)
                                .asField()
                                .filter(field -> field.offsetUnit() == TimeUnit.MILLISECONDS)
                                .isPresent()
                ? new Bucketed(call.argument(0), need.seconds())
                : need;
    }

    private static Optional<Long> wholeConstant(PlanValue.Expression call, int index) {
        return call.constantArgument(index)
                .flatMap(PlanConstant::number)
                .filter(number -> number.signum() > 0 && number.compareTo(BigDecimal.valueOf(Integer.MAX_VALUE)) < 0)
                .filter(number -> number.stripTrailingZeros().scale() <= 0)
                .map(BigDecimal::longValue);
    }

    private static Optional<Long> secondsIn(String unit) {
        String name = unit.toLowerCase(Locale.ROOT);
        return DAY_OR_LONGER.matcher(name).matches()
                ? Optional.of(DAY)
                : Optional.ofNullable(
                        Map.of("hour", HOUR, "minute", MINUTE, "second", 1L).get(name.replaceFirst("s$", "")));
    }

    private static Optional<Long> finestUnitIn(String format) {
        Set<String> specifiers = FORMAT_SPECIFIER
                .matcher(format)
                .results()
                .map(found -> found.group(1))
                .collect(Collectors.toSet());
        specifiers.removeIf("%aAbBdjmuUVwWyYG"::contains);
        if (specifiers.stream().allMatch("HIp"::contains)) {
            return Optional.of(specifiers.isEmpty() ? DAY : HOUR);
        }
        return specifiers.stream().allMatch("HIpM"::contains) ? Optional.of(MINUTE) : Optional.empty();
    }

    /**
     * Returns the seconds of an interval or an origin modulo one day, or the alignment of a named zone. Returns empty
     * if the constant has a fraction of a second.
     */
    private static Optional<Long> alignmentOf(PlanConstant constant) {
        if (constant.type().path("id").asText().equals("VARCHAR")) {
            return alignmentOfZone(constant.text());
        }
        return constant.intervalMicros()
                .map(micros -> new BigDecimal(micros, 6))
                .or(constant::number)
                .filter(seconds -> seconds.stripTrailingZeros().scale() <= 0)
                .map(seconds -> seconds.remainder(BigDecimal.valueOf(DAY)).longValue());
    }

    /**
     * Returns a number of seconds that divides each of the zone's offsets since 1970, and each time at which its clocks
     * changed. Returns empty for an unknown zone.
     */
    private static Optional<Long> alignmentOfZone(String name) {
        if (!ZoneId.getAvailableZoneIds().contains(name)) {
            return Optional.empty();
        }
        ZoneRules rules = ZoneId.of(name).getRules();
        return Optional.of(LongStream.concat(
                        LongStream.of(rules.getOffset(Instant.EPOCH).getTotalSeconds()),
                        rules.getTransitions().stream()
                                .filter(change -> change.toEpochSecond() > 0)
                                .flatMapToLong(change -> LongStream.of(
                                        change.toEpochSecond(),
                                        change.getOffsetAfter().getTotalSeconds())))
                .reduce(name.equals("UTC") ? DAY : QUARTER_HOUR, TimeBuckets::gcd));
    }

    private static Optional<Long> gcd(Optional<Long> one, Optional<Long> other) {
        return one.flatMap(first -> other.map(second -> gcd(first, second)));
    }

    private static long gcd(long one, long other) {
        return BigInteger.valueOf(one).gcd(BigInteger.valueOf(other)).longValue();
    }
}
