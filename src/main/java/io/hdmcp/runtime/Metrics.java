package io.hdmcp.runtime;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/**
 * Defines all of the service's own metrics. Label values come from short, fixed lists, and never from a caller.
 * Thread-safe.
 */
public final class Metrics {
    private static final Duration[] BUCKETS = LongStream.of(
                    2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 25_000, 50_000, 300_000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    private final MeterRegistry registry;
    private final Meter.MeterProvider<Counter> queries;
    private final Meter.MeterProvider<Timer> phases;

    public Metrics(MeterRegistry registry) {
        this.registry = registry;
        this.queries = Counter.builder("hdmcp.queries")
                .description("Queries that have ended")
                .withRegistry(registry);
        this.phases = Timer.builder("hdmcp.query.phase")
                .description("Time that queries spent in each phase")
                .serviceLevelObjectives(BUCKETS)
                .withRegistry(registry);
    }

    public static Metrics disabled() {
        return new Metrics(new CompositeMeterRegistry());
    }

    public Counter queries(String kind, String outcome) {
        return queries.withTags("kind", kind, "outcome", outcome);
    }

    public void recordPhase(String phase, long millis) {
        phases.withTag("phase", phase).record(millis, TimeUnit.MILLISECONDS);
    }

    public Counter framesLost() {
        return Counter.builder("hdmcp.frames.lost")
                .description("UDP frames that were missing when a later one came")
                .register(registry);
    }

    public Counter framesResent() {
        return Counter.builder("hdmcp.frames.resent")
                .description("UDP frames that arrived late or more than once")
                .register(registry);
    }

    public Counter framesDropped() {
        return Counter.builder("hdmcp.frames.dropped")
                .description("Datagrams and connections that were damaged or belonged to no running fetch")
                .register(registry);
    }

    public Counter forwardedRequests(String outcome) {
        return Counter.builder("hdmcp.hops")
                .description("Requests forwarded to another replica")
                .tag("outcome", outcome)
                .register(registry);
    }

    public void countEngineRestarts(String reason, Number count) {
        FunctionCounter.builder("hdmcp.engine.restarts", count, Number::doubleValue)
                .description("Engine processes that were killed or crashed")
                .tag("reason", reason)
                .register(registry);
    }

    // A gauge is read outside the thread that owns its value, so each supplier must read only a plain field. The value
    // may be slightly stale.

    public void gaugeQueries(Supplier<Number> count) {
        Gauge.builder("hdmcp.queries.active", count)
                .description("Queries that are running or queued")
                .register(registry);
    }

    public void gaugeQueue(String queue, Supplier<Number> depth) {
        Gauge.builder("hdmcp.queue.depth", depth)
                .description("Jobs that are waiting for their turn")
                .tag("queue", queue)
                .register(registry);
    }

    public void gaugeHeldFetches(Supplier<Number> fetches, Supplier<Number> bytes) {
        Gauge.builder("hdmcp.held.fetches", fetches)
                .description("Fetches that are held or loading")
                .register(registry);
        Gauge.builder("hdmcp.held.bytes", bytes)
                .description("The size of held fetches' segments in the spill folder")
                .register(registry);
    }

    public void gaugeSessions(String transport, Supplier<Number> count) {
        Gauge.builder("hdmcp.sessions", count)
                .description("Open MCP sessions")
                .tag("transport", transport)
                .register(registry);
    }
}
