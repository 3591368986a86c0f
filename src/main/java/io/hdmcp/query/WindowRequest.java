package io.hdmcp.query;

import static io.hdmcp.failure.Code.INVALID_ARGUMENT;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import io.hdmcp.schema.Window;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.Locale;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The window that a caller asked for, in Unix seconds, before the clock is applied to it. */
public record WindowRequest(
        @Nullable Long start, @Nullable Long end, @Nullable Long lastSeconds) {
    /** The year 5138. Any time since 1973 is larger than this in milliseconds. */
    private static final long MAX_SECONDS = 100_000_000_000L;

    private static final DateTimeFormatter ISO_8601 = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .appendPattern("uuuu-MM-dd['T'HH:mm[:ss")
            .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
            .appendPattern("][")
            .parseLenient()
            .appendOffset("+HH", "Z")
            .appendPattern("]]")
            .parseDefaulting(ChronoField.HOUR_OF_DAY, 0)
            .parseDefaulting(ChronoField.OFFSET_SECONDS, 0)
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    public static WindowRequest from(Arguments arguments) {
        Long start = time(arguments, "start_time");
        Long end = time(arguments, "end_time");
        OptionalLong last = arguments.integer("last_seconds", 1, MAX_SECONDS, "a whole number of seconds, 1 or more");
        if (last.isPresent() && (start != null || end != null)) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "last_seconds stands for both start_time and end_time. Pass it alone, or pass those.");
        }
        return new WindowRequest(start, end, last.isPresent() ? last.getAsLong() : null);
    }

    private static @Nullable Long time(Arguments arguments, String name) {
        JsonNode value = arguments.number(name);
        if (Json.isAbsent(value)) {
            return null;
        }
        if (value.isNumber() && value.doubleValue() >= MAX_SECONDS) {
            throw arguments.invalid(name, "in Unix seconds, and this looks like milliseconds or finer");
        }
        OptionalLong seconds = value.isTextual() ? isoSeconds(value.textValue()) : Json.whole(value, 0, MAX_SECONDS);
        return seconds.orElseThrow(() -> arguments.invalid(
                name, "a whole second since 1970, in Unix seconds or in ISO 8601 such as 2026-01-01T00:00:00Z"));
    }

    private static OptionalLong isoSeconds(String text) {
        try {
            Instant time = ISO_8601.parse(text.strip().replaceFirst(" ", "T"), Instant::from);
            boolean usable = time.getNano() == 0 && time.getEpochSecond() >= 0 && time.getEpochSecond() < MAX_SECONDS;
            return usable ? OptionalLong.of(time.getEpochSecond()) : OptionalLong.empty();
        } catch (DateTimeException unreadable) {
            return OptionalLong.empty();
        }
    }

    /** The end is clamped to now. */
    Window resolve(long now) {
        if (lastSeconds != null) {
            if (lastSeconds > now) {
                throw new Failure(
                        INVALID_ARGUMENT, "last_seconds reaches back beyond 1970. Pass seconds, not milliseconds.");
            }
            return new Window(now - lastSeconds, now);
        }
        if (start != null && end != null && start >= end) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "The window is empty or reversed: start_time " + shown(start) + " is not before end_time "
                            + shown(end) + ". Pass an earlier start.");
        }
        if (start != null && start >= now) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "The window is in the future: start_time is " + shown(start) + " and it is now " + shown(now)
                            + ". Pass an earlier start, or last_seconds.");
        }
        return new Window(start, end == null ? now : Math.min(end, now));
    }

    boolean endsAfter(long now) {
        return end != null && end > now;
    }

    private static String shown(long seconds) {
        return seconds + " (" + Instant.ofEpochSecond(seconds) + ")";
    }
}
