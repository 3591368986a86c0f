package io.hdmcp.query.run;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.connector.FetchObserver;
import io.hdmcp.model.Json;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Records what one query has waited for, and the total time for each reason. Only the coordinator's event loop may use
 * this class.
 */
public final class StallTracker {
    /** Shorter stalls are left out of the report. */
    private static final long MIN_REPORTED_MILLIS = 10;

    private static final int MAX_SHOWN = 20;

    private final LongSupplier nanoTime;
    private final Map<Reason, Long> endedNanos = new HashMap<>();
    private final List<Wait> ongoing = new ArrayList<>();

    public enum Cause {
        QUEUE,
        PROXY,
        STREAM,
        LOAD,
        ENGINE
    }

    private record Reason(Cause cause, String detail) {}

    private final class Wait implements Runnable {
        final Reason reason;
        final long since = nanoTime.getAsLong();

        Wait(Reason reason) {
            this.reason = reason;
        }

        @Override
        public void run() {
            if (ongoing.remove(this)) {
                endedNanos.merge(reason, nanoTime.getAsLong() - since, Long::sum);
            }
        }
    }

    StallTracker(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
    }

    /** Starts timing a wait, and returns the action that ends it. */
    public Runnable begin(Cause cause, String detail) {
        Wait wait = new Wait(new Reason(cause, detail));
        ongoing.add(wait);
        return wait;
    }

    /** Returns what the query is queued for, or empty unless all its current waits are in queues. */
    Optional<String> queueReason() {
        return ongoing.stream().allMatch(wait -> wait.reason.cause() == Cause.QUEUE)
                ? ongoing.stream().map(wait -> wait.reason.detail()).findFirst()
                : Optional.empty();
    }

    void endAll() {
        List.copyOf(ongoing).forEach(Wait::run);
    }

    /** Returns the stalls, longest first, including ongoing waits and the time that each stream was silent. */
    ArrayNode json(Collection<FetchObserver.StreamStatus> streams) {
        Map<Reason, Long> nanos = new HashMap<>(endedNanos);
        ongoing.forEach(wait -> nanos.merge(wait.reason, nanoTime.getAsLong() - wait.since, Long::sum));
        streams.forEach(stream -> nanos.put(
                new Reason(
                        Cause.STREAM,
                        stream.name()
                                + (stream.peer() == null ? " did not start" : ", from " + stream.peer() + ", pausing")),
                stream.silentNanos()));
        ArrayNode stalls = Json.array();
        nanos.entrySet().stream()
                .filter(stall -> stall.getValue() / 1_000_000 >= MIN_REPORTED_MILLIS)
                .sorted(Map.Entry.<Reason, Long>comparingByValue().reversed())
                .limit(MAX_SHOWN)
                .forEach(stall -> stalls.addObject()
                        .put("cause", stall.getKey().cause().name().toLowerCase(Locale.ROOT))
                        .put("detail", stall.getKey().detail())
                        .put("duration_ms", stall.getValue() / 1_000_000));
        return stalls;
    }
}
