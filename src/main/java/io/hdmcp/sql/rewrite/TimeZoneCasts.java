package io.hdmcp.sql.rewrite;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * DuckDB drops whatever follows the time of day when it reads text as a TIMESTAMP: an offset, a zone's name, even PM.
 * Read as a TIMESTAMPTZ, the same text is honoured or is an error, and with the engine in UTC nothing else differs. So
 * text that may have a zone is taken through TIMESTAMPTZ.
 */
public final class TimeZoneCasts {
    public static final String ADVICE =
            "Write a time in UTC or as TIMESTAMPTZ '2026-01-01T02:00:00+02:00', and cast a text column with ::TIMESTAMP.";

    private static final String WITH_ZONE = "TIMESTAMPTZ";
    /** Not TIMESTAMP_NS, whose last three digits would be lost on the way. */
    private static final Set<String> ZONELESS_NAMES =
            Set.of("timestamp", "datetime", "timestamp_s", "timestamp_ms", "timestamp_us");

    private static final Pattern ZONED = Pattern.compile(
            "(?is)\\s*+\\d++\\D\\d++\\D\\d++[T\\s]++\\d++:[\\d:.]++\\s*+(?!(Z|UTC|[+-]00(:?00)?)\\s*$).+");
    private static final Pattern IN_UTC =
            Pattern.compile("(?i)\\s*+\\d++\\D\\d++\\D\\d++[T\\s]++\\d++:[\\d:.]++\\s*+(Z|UTC|[+-]00(:?00)?)\\s*");
    private static final Pattern NESTED = Pattern.compile("(?s)\\s*+[\\[{(].*:.*");

    private static final Pattern NANOSECONDS = Pattern.compile("\\.\\d{7}");

    private TimeZoneCasts() {}

    /** Whether this is a time with more after it than a way of saying UTC. */
    public static boolean isZoned(String text) {
        return ZONED.matcher(text).matches();
    }

    /** Whether this is a time that says that it is in UTC. */
    public static boolean isInUtc(String text) {
        return IN_UTC.matcher(text).matches();
    }

    /** Whether it is zoned, or it is the text of a list or a struct, any of whose times may have a zone. */
    public static boolean mayHoldZonedTime(String text) {
        return isZoned(text) || NESTED.matcher(text).matches();
    }

    public static boolean isZonedTimeOfDay(String text) {
        return isZoned(text) || isZoned("2000-01-01 " + text);
    }

    static boolean fitsTimestamptz(String text) {
        return !NANOSECONDS.matcher(text).find();
    }

    /** {@code type} is as a bound plan names it. */
    public static boolean isZoneless(String type) {
        return type.startsWith("TIMESTAMP") && !type.contains("ZONE") && !type.contains("TZ");
    }

    /** Makes {@code x::TIMESTAMP} into {@code x::TIMESTAMPTZ::TIMESTAMP}, also within a list or struct type. */
    static boolean castThroughTimestamptz(ObjectNode cast) {
        // Through TIMESTAMPTZ, the plan shows that a time in UTC is no local time.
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
