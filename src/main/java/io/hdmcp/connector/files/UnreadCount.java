package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNullElse;

import io.hdmcp.model.TimeWindow;

/** A count of rejected lines or values whose times may lie anywhere in {@code [start, end)}, in Unix seconds. */
public record UnreadCount(long start, long end, long count) {
    boolean mayBelongTo(TimeWindow window) {
        return start < window.end() && end > requireNonNullElse(window.start(), Long.MIN_VALUE);
    }
}
