package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNullElse;

import io.hdmcp.model.TimeWindow;

/** So many lines or values that were set aside, whose times may lie anywhere from {@code start} to just before {@code end}, in Unix seconds. */
public record UnreadCount(long start, long end, long count) {
    boolean mayBelongTo(TimeWindow window) {
        return start < window.end() && end > requireNonNullElse(window.start(), Long.MIN_VALUE);
    }
}
