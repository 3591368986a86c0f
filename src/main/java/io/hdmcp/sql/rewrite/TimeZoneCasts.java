package io.hdmcp.sql.rewrite;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Casts text that may have a time zone through TIMESTAMPTZ. When DuckDB reads text as a TIMESTAMP, it drops whatever
 * follows the time of day: an offset, a zone's name, even PM. A cast to TIMESTAMPTZ either honours that suffix or
 * fails, and is otherwise the same because the engine runs in UTC.
 */
public final class TimeZoneCasts {
    public static final String ADVICE =
            "Write a time in UTC or as TIMESTAMPTZ '2026-01-01T02:00:00+02:00', and cast a text column with ::TIMESTAMP.";

    private static final String WITH_ZONE = "TIMESTAMPTZ";
    /** TIMESTAMP_NS is left out, because a cast through TIMESTAMPTZ would lose its last three digits. */
    private static final Set<String> ZONELESS_NAMES =
            Set.of("timestamp", "datetime", "timestamp_s", "timestamp_ms", "timestamp_us");

    private static final Pattern ZONED = Pattern.compile(
            "(?is)\\s*+\\d++\\D\\d++\\D\\d++[T\\s]++\\d++:[\\d:.]++\\s*+(?!(Z|UTC|[+-]00(:?00)?)\\s*$).+");
    private static final Pattern IN_UTC =
            Pattern.compile("(?i)\\s*+\\d++\\D\\d++\\D\\d++[T\\s]++\\d++:[\\d:.]++\\s*+(Z|UTC|[+-]00(:?00)?)\\s*");
    private static final Pattern NESTED = Pattern.compile("(?s)\\s*+[\\[{(].*:.*");

    private static final Pattern NANOSECONDS = Pattern.compile("\\.\\d{7}");

    private TimeZoneCasts() {}

    /** Whether the text is a timestamp with a suffix, such as an offset or a zone, that does not mean UTC. */
    public static boolean hasNonUtcSuffix(String text) {
        return ZONED.matcher(text).matches();
    }

    /** Whether the text is a timestamp with an explicit UTC suffix, such as Z or +00:00. */
    public static boolean isInUtc(String text) {
        return IN_UTC.matcher(text).matches();
    }

    /** Whether the text is a zoned timestamp, or looks like a list or struct that could contain one. */
    public static boolean mayHoldZonedTime(String text) {
        return hasNonUtcSuffix(text) || NESTED.matcher(text).matches();
    }

    public static boolean isZonedTimeOfDay(String text) {
        return hasNonUtcSuffix(text) || hasNonUtcSuffix("2000-01-01 " + text);
    }

    static boolean fitsTimestamptz(String text) {
        return !NANOSECONDS.matcher(text).find();
    }

    /** Whether {@code type}, a type name from a bound plan, is a timestamp type without a time zone. */
    public static boolean isZoneless(String type) {
        return type.startsWith("TIMESTAMP") && !type.contains("ZONE") && !type.contains("TZ");
    }

    /**
     * Rewrites {@code x::TIMESTAMP} to {@code x::TIMESTAMPTZ::TIMESTAMP}, also within a list or struct type. Returns
     * whether the cast changed.
     */
    static boolean castThroughTimestamptz(ObjectNode cast) {
        // A literal with no zone is left alone. A literal in UTC is cast through TIMESTAMPTZ too, so that the plan
        // shows that it is not a local time.
        if (SyntaxTree.stringConstant(cast.get("child"))
                .filter(text -> !mayHoldZonedTime(text) && !isInUtc(text))
                .isPresent()) {
            return false;
        }
        JsonNode zonedType = cast.get("type_expr").deepCopy();
        if (!SyntaxTree.renameTypes(zonedType, ZONELESS_NAMES, WITH_ZONE)) {
            return false;
        }
        ObjectNode inner = Json.object().setAll(cast);
        cast.set("child", inner.put("alias", "").set("type_expr", zonedType));
        return true;
    }
}
