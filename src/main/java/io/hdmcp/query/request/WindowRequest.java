package io.hdmcp.query.request;

import static io.hdmcp.model.IsoTimes.MAX_SECONDS;
import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.IsoTimes;
import io.hdmcp.model.Json;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import java.time.Instant;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The window that a caller asked for, in Unix seconds, before it is resolved against the current time. */
public record WindowRequest(
        @Nullable Long start, @Nullable Long end, @Nullable Long lastSeconds, boolean includesActive) {

    public static WindowRequest from(Arguments arguments) {
        Long start = time(arguments, "start_time");
        Long end = time(arguments, "end_time");
        OptionalLong last = arguments.integer("last_seconds", 1, MAX_SECONDS, "a whole number of seconds, 1 or more");
        if (last.isPresent() && (start != null || end != null)) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "last_seconds cannot be combined with start_time or end_time. Pass last_seconds alone, or leave it out.");
        }
        String by = requireNonNullElse(arguments.text("window_by"), "start");
        if (!by.matches("start|active")) {
            throw arguments.invalid("window_by", "start or active");
        }
        return new WindowRequest(start, end, last.isPresent() ? last.getAsLong() : null, by.equals("active"));
    }

    private static @Nullable Long time(Arguments arguments, String name) {
        JsonNode value = arguments.number(name);
        if (Json.isAbsent(value)) {
            return null;
        }
        if (value.isNumber() && value.doubleValue() >= MAX_SECONDS) {
            throw arguments.invalid(name, "in Unix seconds, and this looks like milliseconds or finer");
        }
        OptionalLong seconds =
                value.isTextual() ? IsoTimes.isoSeconds(value.textValue()) : Json.wholeNumber(value, 0, MAX_SECONDS);
        return seconds.orElseThrow(() -> arguments.invalid(
                name, "a whole second since 1970, in Unix seconds or in ISO 8601 such as 2026-01-01T00:00:00Z"));
    }

    /** Returns the absolute window, whose end is clamped to {@code now}. */
    public TimeWindow resolve(long now) {
        if (lastSeconds != null) {
            if (lastSeconds > now) {
                throw new Failure(
                        INVALID_ARGUMENT, "last_seconds reaches back beyond 1970. Pass seconds, not milliseconds.");
            }
            return new TimeWindow(now - lastSeconds, now, includesActive);
        }
        if (start != null && end != null && start >= end) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "The window is empty or reversed: start_time " + formatTime(start) + " is not before end_time "
                            + formatTime(end) + ". Pass an earlier start.");
        }
        if (start != null && start >= now) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "The window is in the future: start_time is " + formatTime(start) + " and it is now "
                            + formatTime(now) + ". Pass an earlier start, or last_seconds.");
        }
        return new TimeWindow(start, end == null ? now : Math.min(end, now), includesActive);
    }

    public boolean isFullScan() {
        return start == null && lastSeconds == null;
    }

    public boolean endsAfter(long now) {
        return end != null && end > now;
    }

    private static String formatTime(long seconds) {
        return seconds + " (" + Instant.ofEpochSecond(seconds) + ")";
    }
}
