package io.hdmcp.query;

import static io.hdmcp.failure.Code.TIMEOUT;
import static io.hdmcp.failure.Code.UPSTREAM;

import io.hdmcp.access.Caller;
import io.hdmcp.config.Durations;
import io.hdmcp.engine.Result;
import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import io.hdmcp.source.Errand;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** An admitted query: its clock, its cancellation, and what it is doing. */
final class RunningQuery {
    final Errand errand;
    /** Unix seconds at admission: the one "now" that its window and its answer go by. */
    final long now;

    private final Vertx vertx;
    private final Duration timeout;
    private final long startedNanos = System.nanoTime();
    private String phase = "waiting for the engine";

    RunningQuery(Vertx vertx, Caller caller, int qos, Duration timeout, Clock clock) {
        this.vertx = vertx;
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

    /** Runs {@code work} until this query's deadline. */
    <T> Future<T> run(Function<RunningQuery, Future<T>> work) {
        long deadline = vertx.setTimer(timeout.toMillis(), timer -> timeOut());
        return Future.succeededFuture(this).compose(work).andThen(ended -> vertx.cancelTimer(deadline));
    }

    /** Asks a Proxy something that the query can do without, so that a slow one does not use up the deadline. */
    <T> Future<T> briefly(Proxies.Proxy proxy, Duration patience, Function<Errand, Future<T>> ask) {
        Cancellation brief = new Cancellation();
        long timer = vertx.setTimer(
                patience.toMillis(),
                late -> brief.cancel(new Failure(
                        UPSTREAM,
                        "Proxy '" + proxy.name() + "' did not answer within " + Durations.print(patience)
                                + ". Try again later.")));
        Future<T> answer =
                ask.apply(new Errand(errand.caller(), errand.qos(), System.nanoTime() + patience.toNanos(), brief));
        return cancellation().during(answer, brief::cancel).andThen(ended -> vertx.cancelTimer(timer));
    }

    private void timeOut() {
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
