package io.hdmcp.auth;

import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A caller's W3C trace headers. The service starts no span of its own, so it passes the headers on unchanged. */
public record TraceContext(String parent, @Nullable String state) {
    private static final String PARENT = "traceparent";
    private static final String STATE = "tracestate";
    private static final Pattern VALID_PARENT =
            Pattern.compile("(?!ff)[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}");
    private static final Pattern VALID_STATE = Pattern.compile("[ -~]{1,512}");

    /**
     * Reads the trace headers from {@code values}, which returns a header's value or null. A malformed header is
     * ignored, as the standard requires.
     */
    public static @Nullable TraceContext in(Function<String, @Nullable String> values) {
        String parent = values.apply(PARENT);
        if (parent == null || !VALID_PARENT.matcher(parent).matches()) {
            return null;
        }
        String state = values.apply(STATE);
        return new TraceContext(
                parent, state != null && VALID_STATE.matcher(state).matches() ? state : null);
    }

    public String traceId() {
        return parent.substring(3, 35);
    }

    public Map<String, String> headers() {
        return state == null ? Map.of(PARENT, parent) : Map.of(PARENT, parent, STATE, state);
    }
}
