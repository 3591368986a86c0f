package io.hdmcp.query;

import static io.hdmcp.failure.Code.TIMEOUT;

import io.hdmcp.access.Caller;
import io.hdmcp.config.Durations;
import io.hdmcp.engine.Result;
import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import io.hdmcp.source.Errand;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** An admitted query: its clock, its cancellation, and what it is doing. */
final class RunningQuery {
    final Errand errand;
    /** Unix seconds at admission: the one "now" that its window and its answer go by. */
    final long now;

    private final Duration timeout;
    private final long startedNanos = System.nanoTime();
    private String phase = "waiting for the engine";

    RunningQuery(Caller caller, int qos, Duration timeout, Clock clock) {
        this.timeout = timeout;
        this.errand = new Errand(caller, qos, startedNanos + TimeUnit.NANOSECONDS.convert(timeout), new Cancellation());
        this.now = clock.instant().getEpochSecond();
    }

    Cancellation cancellation() {
        return errand.cancellation();
    }

    /** @param next completes "stopped while ..." */
    void enter(String next) {
        phase = next;
    }

    void timeOut() {
        cancellation()
                .cancel(new Failure(
                        TIMEOUT,
                        "The query was stopped after " + Durations.print(timeout) + " (HD_MCP_QUERY_TIMEOUT), while "
                                + phase + ". Use a shorter window or simpler SQL, or try again."));
    }

    Answer answer(Result result, Fetch fetch, List<String> notes) {
        long elapsedMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startedNanos);
        return new Answer(result, fetch.id(), fetch.window(), fetch.tables(), now, elapsedMillis, List.copyOf(notes));
    }
}
