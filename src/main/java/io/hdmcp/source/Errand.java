package io.hdmcp.source;

import io.hdmcp.access.Caller;
import io.hdmcp.failure.Cancellation;
import java.time.Duration;

/**
 * For whom a source works, how urgently, and until when.
 *
 * @param qos the priority weight, 1 to 255
 * @param deadlineNanos on the scale of {@link System#nanoTime}; {@code cancellation} fires when it passes
 */
public record Errand(
        String queryId, Caller caller, int qos, long deadlineNanos, Cancellation cancellation, Trace trace) {
    public static final int DEFAULT_QOS = 128;

    public Duration remaining() {
        return Duration.ofNanos(deadlineNanos - System.nanoTime());
    }

    public Errand until(long otherDeadlineNanos, Cancellation other) {
        return new Errand(queryId, caller, qos, otherDeadlineNanos, other, trace);
    }
}
