package io.hdmcp.cli.loadtest;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.HdrHistogram.Histogram;

/** The measurements of a load test. Latencies cover only the calls that got the right answer. */
public final class LoadReport {
    private static final Map<String, Double> PERCENTILES =
            new TreeMap<>(Map.of("p50", 50.0, "p90", 90.0, "p99", 99.0, "p99.9", 99.9));

    private final Scenario scenario;
    private final Histogram latencyMicros = new Histogram(3);
    private final Map<String, ErrorCount> errors = new TreeMap<>();
    private double seconds;

    private record ErrorCount(long count, String first) {}

    LoadReport(Scenario scenario) {
        this.scenario = scenario;
    }

    void recordSuccess(long nanos) {
        latencyMicros.recordValue(nanos / 1000);
    }

    void recordFailure(CallFailure failure) {
        errors.merge(
                failure.code,
                new ErrorCount(1, Failure.quote(String.valueOf(failure.getMessage()))),
                (known, one) -> new ErrorCount(known.count() + 1, known.first()));
    }

    void setElapsed(long nanos) {
        seconds = nanos / 1e9;
    }

    public long answered() {
        return latencyMicros.getTotalCount();
    }

    public long errorCount() {
        return errors.values().stream().mapToLong(ErrorCount::count).sum();
    }

    public double perSecond() {
        return seconds == 0 ? 0 : answered() / seconds;
    }

    public double percentileMillis(double percentile) {
        return latencyMicros.getValueAtPercentile(percentile) / 1000.0;
    }

    public ObjectNode json() {
        ObjectNode json = Json.object()
                .put("transport", scenario.transport().name().toLowerCase(Locale.ROOT))
                .put("clients", scenario.clients())
                .put("rate", scenario.rate() == 0 ? null : scenario.rate())
                .put("seconds", Math.round(seconds * 1000) / 1000.0)
                .put("answered", answered())
                .put("per_second", Math.round(perSecond() * 10) / 10.0);
        ObjectNode latency = json.putObject("latency_ms");
        PERCENTILES.forEach(
                (name, percentile) -> latency.put(name, answered() == 0 ? null : percentileMillis(percentile)));
        latency.put("max", answered() == 0 ? null : percentileMillis(100));
        ObjectNode byCode = json.putObject("errors");
        errors.forEach((code, each) ->
                byCode.putObject(code).put("count", each.count()).put("first", each.first()));
        return json;
    }

    public String text() {
        StringBuilder text = new StringBuilder(String.format(
                Locale.ROOT,
                "%d right answers in %.1f s from %d clients: %.1f a second%n",
                answered(),
                seconds,
                scenario.clients(),
                perSecond()));
        if (answered() > 0) {
            PERCENTILES.forEach((name, percentile) ->
                    text.append(String.format(Locale.ROOT, "%s %.2f ms, ", name, percentileMillis(percentile))));
            text.append(String.format(Locale.ROOT, "max %.2f ms%n", percentileMillis(100)));
        }
        errors.forEach((code, each) ->
                text.append(String.format("%s: %d, the first being %s%n", code, each.count(), each.first())));
        return text + (errors.isEmpty() ? String.format("No errors%n") : "");
    }
}
