package io.hdmcp.connector.files.column;

import static java.util.Objects.requireNonNullElse;

import io.hdmcp.config.ReadOptions;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Parses times in the notations that people and programs use, to microseconds since 1970. The parsing methods return
 * null for any other text. Not thread-safe.
 */
final class TimeParser {
    private static final String TIME_OF_DAY =
            "(?:(?:T|[_+:-]|,? +(?:@ |at )?)(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d+))?)?"
                    + "[ \\u202f]?(?<half>[AP]M)? ?(?<zone>Z|UTC|GMT|(?:UTC|GMT)?[-+]\\d\\d?(?::?\\d\\d)?|(?-i:[A-Z]{2,3}[TK]|[A-Z][A-Za-z. ]{1,40} Time))?(?: UTC)?)?";
    private static final String WEEKDAY = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?";
    private static final Pattern YEAR_LAST =
            pattern("(?<day>\\d\\d?)(?<mark>[-/.])(?<month>\\d\\d?)\\k<mark>(?<year>\\d{4}|\\d\\d)" + TIME_OF_DAY);
    private static final List<Pattern> UNAMBIGUOUS = List.of(
            // Argus puts + between the date and the time. Without seconds that form is refused, because it could be a
            // date and its UTC offset.
            pattern("(?<year>\\d{4})[-/.](?<month>\\d\\d?)[-/.](?<day>\\d\\d?)(?![-+]\\d\\d:\\d\\d$)" + TIME_OF_DAY),
            pattern(WEEKDAY + "(?<day>\\d\\d?)\\.?[-/ ](?<month>[a-z]{3,9})\\.?[-/ ](?<year>\\d{4}|\\d\\d)"
                    + TIME_OF_DAY),
            pattern(WEEKDAY + "(?<month>[a-z]{3,9})\\.? +(?<day>\\d\\d?),? (?<year>\\d{4})" + TIME_OF_DAY));
    private static final Pattern CTIME = pattern("(" + WEEKDAY + "[a-z]{3} +\\d\\d?) (\\d\\d:.*) (\\d{4})");
    private static final Pattern COMPACT_DATE = Pattern.compile(
            "(19[7-9]\\d|20\\d\\d)([01]\\d)([0-3]\\d)(?:T?([0-2]\\d)([0-5]\\d)([0-5]\\d)?(Z|[-+]\\d{4})?)?");
    private static final Pattern NUMBER =
            Pattern.compile("(?!20[0-2]\\d[01]\\d[0-3]\\d[0-2]\\d$)\\d{9,19}([.,]\\d{1,12})?");

    private static final Pattern SECONDS =
            Pattern.compile("-?\\d{1,12}(\\.\\d{1,20})?|-?\\d(\\.\\d{1,20})?[eE][-+]?(0?\\d|1[01])");

    /**
     * The offsets, in hours, of the zone abbreviations that are unambiguous in practice. Others, such as CST and IST,
     * are accepted only if they name the user's zone.
     */
    private static final Map<String, Integer> OFFSET_BY_NAME = Stream.of(
                    "WET 0", "WEST 1", "CET 1", "CEST 2", "EET 2", "EEST 3", "MSK 3", "HKT 8", "SGT 8", "JST 9",
                    "KST 9", "AEST 10", "AEDT 11", "NZST 12", "NZDT 13", "EDT -4", "EST -5", "MDT -6", "PDT -7")
            .map(entry -> entry.split(" ", 2))
            .collect(Collectors.toMap(entry -> entry[0], entry -> Integer.valueOf(entry[1])));

    /**
     * The range of accepted Unix times is March 1973 to 2100. A number falls in that range in only one unit, which
     * identifies the unit.
     */
    private static final long FIRST_UNIX_SECOND = 100_000_000;

    private static final long LAST_UNIX_SECOND = 4_102_444_800L;

    final ZoneId zone;
    private final boolean hasExplicitDateOrder;

    private final ReadOptions.@Nullable RepeatedHour repeatedHour;

    private final @Nullable Integer pmBefore;

    /** Whether a plain number, such as a Unix time, is accepted as a time. */
    final boolean takesNumbers;

    final boolean expects12Hours;

    /** Whether the last parsed time is in the hour that repeats when daylight saving time ends. */
    boolean wasRepeated;

    /** The hour of the last parsed time, if it is written like 25/3/2026 1:00 with no AM or PM, and otherwise -1. */
    int unmarkedHour = -1;

    TimeParser(ReadOptions options, boolean takesNumbers, boolean expects12Hours) {
        this.repeatedHour = options.repeatedHour();
        this.zone = options.zone().normalized();
        this.hasExplicitDateOrder = options.dateOrder() != null;
        this.pmBefore = options.pmBefore();
        this.takesNumbers = takesNumbers;
        this.expects12Hours = expects12Hours;
    }

    void forgetLastTime() {
        wasRepeated = false;
        unmarkedHour = -1;
    }

    /** Returns whether the text is 0, which exporters write for an unknown time. */
    boolean isUnset(String text) {
        return takesNumbers && text.matches("0(\\.0+)?");
    }

    /**
     * Whether these numbers can only be Unix times: each is 0 or a time from 2001 to 2033, and at least one is not 0.
     */
    boolean areUnixTimes(List<String> numbers) {
        List<String> set = numbers.stream().filter(number -> !isUnset(number)).toList();
        return takesNumbers
                && !set.isEmpty()
                && set.stream().allMatch(number -> number.matches("1\\d{9}(\\.\\d+|(\\d{3}){0,3})"));
    }

    private static Pattern pattern(String regex) {
        return Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
    }

    @Nullable
    Long micros(String text, InferredType inferredType) {
        Long formatted = parseFormatted(text, inferredType);
        return formatted == null && takesNumbers ? parseNumeric(text) : formatted;
    }

    /**
     * Parses a number of up to 12 digits as Unix seconds, however small it is, and any other text as an ordinary time.
     */
    @Nullable
    Long unixSeconds(String text) {
        return SECONDS.matcher(text).matches()
                ? Long.valueOf(new BigDecimal(text).movePointRight(6).longValue())
                : micros(text, InferredType.TIME);
    }

    long seconds(LocalDateTime time, ZoneId timeZone) {
        if (timeZone instanceof ZoneOffset offset) {
            return time.toEpochSecond(offset);
        }
        ZonedDateTime first = time.atZone(timeZone);
        ZonedDateTime second = first.withLaterOffsetAtOverlap();
        wasRepeated |= !first.equals(second);
        return (repeatedHour == ReadOptions.RepeatedHour.FIRST ? first : second).toEpochSecond();
    }

    /**
     * Parses a Unix time in any unit from seconds to nanoseconds, or a date without separators, such as 20260131120000.
     */
    private @Nullable Long parseNumeric(String text) {
        Matcher compact = COMPACT_DATE.matcher(text);
        if (compact.matches()) {
            return parseFormatted(
                    compact.replaceFirst(
                            compact.group(4) == null
                                    ? "$1-$2-$3"
                                    : compact.group(6) == null ? "$1-$2-$3 $4:$5$7" : "$1-$2-$3 $4:$5:$6$7"),
                    InferredType.TIME);
        }
        if (!NUMBER.matcher(text).matches()) {
            return null;
        }
        BigDecimal seconds = new BigDecimal(text.replace(',', '.'));
        while (seconds.compareTo(BigDecimal.valueOf(LAST_UNIX_SECOND)) > 0) {
            seconds = seconds.movePointLeft(3);
        }
        return seconds.longValue() < FIRST_UNIX_SECOND
                ? null
                : seconds.movePointRight(6).longValue();
    }

    private @Nullable Long parseFormatted(String text, InferredType order) {
        try {
            for (Pattern pattern : UNAMBIGUOUS) {
                Matcher time = pattern.matcher(text);
                if (time.matches()) {
                    return micros(time, month(time.group("month")), number(time, "day"));
                }
            }
            Matcher time = YEAR_LAST.matcher(text);
            if (time.matches()) {
                return parseYearLast(time, order);
            }
            Matcher ctime = CTIME.matcher(text);
            return ctime.matches() ? parseFormatted(ctime.replaceFirst("$1 $3 $2"), order) : null;
        } catch (DateTimeException impossible) {
            return null;
        }
    }

    private @Nullable Long parseYearLast(Matcher time, InferredType order) {
        int first = number(time, "day");
        int second = number(time, "month");
        boolean hasDots = time.group("mark").equals(".");
        // A date with a two-digit year is ambiguous, because the year might come first. Without a time of day it may
        // not be a date at all, but a version or a switch port.
        if (time.group("year").length() == 2 && !hasExplicitDateOrder) {
            return order == InferredType.AMBIGUOUS_DATE && time.group("hour") != null ? 0L : null;
        }
        return switch (order) {
            // A date written with dots has the day first.
            case TIME -> first == second || hasDots ? micros(time, second, first) : null;
            case AMBIGUOUS_DATE -> first <= 12 && second <= 12 ? micros(time, second, first) : null;
            case DAY_FIRST -> micros(time, second, first);
            default -> micros(time, first, second);
        };
    }

    private static int month(String text) {
        if (Character.isDigit(text.charAt(0))) {
            return Integer.parseInt(text);
        }
        String start = text.toUpperCase(Locale.ROOT);
        return Arrays.stream(Month.values())
                .filter(month -> month.name().startsWith(start))
                .mapToInt(Month::getValue)
                .findFirst()
                .orElse(0);
    }

    private long micros(Matcher time, int month, int day) {
        int year = number(time, "year");
        int hour = number(time, "hour");
        String half = time.group("half");
        if (half != null) {
            hour = ChronoField.CLOCK_HOUR_OF_AMPM.checkValidIntValue(hour) % 12
                    + (half.equalsIgnoreCase("PM") ? 12 : 0);
        } else if (time.pattern().equals(YEAR_LAST) && time.group("hour") != null) {
            unmarkedHour = pmBefore == null ? hour : -1;
            hour += pmBefore != null && hour > 0 && hour < pmBefore ? 12 : 0;
        }
        LocalDateTime local = LocalDateTime.of(
                time.group("year").length() > 2 ? year : year + (year < 70 ? 2000 : 1900),
                month,
                day,
                hour,
                number(time, "minute"),
                number(time, "second"));
        String zoneName = time.group("zone");
        long seconds = seconds(local, zoneName == null ? zone : zoneNamed(zoneName, local));
        return seconds * 1_000_000
                + Integer.parseInt((requireNonNullElse(time.group("fraction"), "") + "000000").substring(0, 6));
    }

    private ZoneId zoneNamed(String name, LocalDateTime local) {
        if (name.matches("(?i)Z|(UTC|GMT)?([-+].*)?")) {
            return ZoneId.of(name.toUpperCase(Locale.ROOT));
        }
        if (name.equals("Coordinated Universal Time")) {
            return ZoneOffset.UTC;
        }
        TimeZone own = TimeZone.getTimeZone(zone);
        for (ZoneOffset offset : zone.getRules().getValidOffsets(local)) {
            boolean isSummer = zone.getRules().isDaylightSavings(local.toInstant(offset));
            // Windows writes its own long zone names, which are assumed to mean the user's zone.
            if (name.equals(own.getDisplayName(isSummer, TimeZone.SHORT, Locale.US))
                    || (name.endsWith(" Time")
                            && !zone.equals(ZoneOffset.UTC)
                            && isSummer == name.matches(".*(Summer|Daylight).*"))) {
                return offset;
            }
        }
        Integer hours = OFFSET_BY_NAME.get(name);
        if (hours == null) {
            throw new DateTimeException("The zone is not known");
        }
        return ZoneOffset.ofHours(hours);
    }

    private static int number(Matcher time, String group) {
        return Integer.parseInt(requireNonNullElse(time.group(group), "0"));
    }
}
