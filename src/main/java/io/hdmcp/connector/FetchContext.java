package io.hdmcp.connector;

import io.hdmcp.auth.Caller;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.Timers;
import java.time.Duration;

/**
 * The query that a connector is working for, with its caller, priority and deadline.
 *
 * @param qos the priority weight, 1 to 255
 * @param deadlineNanos the deadline on the clock of {@code timers}; {@code cancellation} fires when it passes
 */
public record FetchContext(
        String queryId,
        Caller caller,
        int qos,
        Timers timers,
        long deadlineNanos,
        Cancellation cancellation,
        FetchObserver observer) {
    public static final int DEFAULT_QOS = 128;

    public Duration remaining() {
        return Duration.ofNanos(deadlineNanos - timers.nanoTime());
    }

    public FetchContext withCaller(Caller other) {
        return new FetchContext(queryId, other, qos, timers, deadlineNanos, cancellation, observer);
    }

    /** Returns a copy with another cancellation, and a deadline that is {@code timeout} from now. */
    public FetchContext withTimeout(Duration timeout, Cancellation otherCancellation) {
        return new FetchContext(
                queryId, caller, qos, timers, timers.nanoTime() + timeout.toNanos(), otherCancellation, observer);
    }
}
