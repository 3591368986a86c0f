package io.hdmcp.query.run;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.connector.FetchObserver;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Json;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.request.QueryProgress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Records one query's phases, streams and stalls. The history keeps the timeline after the query has ended. Only the
 * coordinator's event loop may use this class.
 */
public final class QueryTimeline implements FetchObserver {
    private static final int MAX_STREAMS = 64;

    public final StallTracker stalls;

    private final LongSupplier nanoTime;
    private final long startedNanos;
    private final List<PhaseStart> phaseStarts = new ArrayList<>(List.of(new PhaseStart(QueryPhase.PARSING, 0)));
    private final Map<String, Long> recordsByDataset = new HashMap<>();
    private final Map<String, FetchObserver.StreamStatus> streams = new HashMap<>();
    private Consumer<QueryProgress> progressListener;
    private @Nullable String connectorName;
    private @Nullable TimeWindow window;
    private long estimatedRecords;
    private String timeoutAdvice = "";
    private @Nullable Long endedMillis;

    private record PhaseStart(QueryPhase phase, long startMillis) {}

    QueryTimeline(Consumer<QueryProgress> progressListener, LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        this.startedNanos = nanoTime.getAsLong();
        this.stalls = new StallTracker(nanoTime);
        this.progressListener = progressListener;
    }

    void enterPhase(QueryPhase phase) {
        if (phase != progress().phase() && endedMillis == null) {
            phaseStarts.add(new PhaseStart(phase, elapsedMillis()));
            progressListener.accept(progress());
        }
    }

    public void setTarget(@Nullable String name, @Nullable TimeWindow span) {
        connectorName = name;
        window = span;
    }

    /** Returns the name of the query's connector, or null if it is not known yet. */
    @Nullable
    public String connectorName() {
        return connectorName;
    }

    @Nullable
    public TimeWindow window() {
        return window;
    }

    public void setEstimatedRecords(long records) {
        estimatedRecords = records;
    }

    @Override
    public Runnable beginWait(String what) {
        return stalls.begin(StallTracker.Cause.PROXY, what);
    }

    @Override
    public void onRecords(Dataset dataset, long records, List<FetchObserver.StreamStatus> reported) {
        if (endedMillis == null) {
            recordsByDataset.put(dataset.name(), records);
        }
        reported.forEach(stream -> streams.put(stream.name(), stream));
        while (streams.size() > MAX_STREAMS) {
            streams.remove(
                    Collections.min(streams.values(), Comparator.comparingLong(FetchObserver.StreamStatus::silentNanos))
                            .name());
        }
        progressListener.accept(progress());
    }

    @Override
    public void setTimeoutAdvice(String next) {
        timeoutAdvice = next;
    }

    String timeoutAdvice() {
        return timeoutAdvice;
    }

    public void end() {
        endedMillis = elapsedMillis();
        stalls.endAll();
        progressListener = progress -> {};
    }

    public QueryProgress progress() {
        long records = 0;
        for (long some : recordsByDataset.values()) {
            records += some;
        }
        return new QueryProgress(phaseStarts.get(phaseStarts.size() - 1).phase(), records, estimatedRecords);
    }

    public long elapsedMillis() {
        return endedMillis != null ? endedMillis : (nanoTime.getAsLong() - startedNanos) / 1_000_000;
    }

    private long durationMillis(int index) {
        return (index + 1 < phaseStarts.size() ? phaseStarts.get(index + 1).startMillis() : elapsedMillis())
                - phaseStarts.get(index).startMillis();
    }

    public void forEachPhase(ObjLongConsumer<QueryPhase> millis) {
        for (int i = 0; i < phaseStarts.size(); i++) {
            millis.accept(phaseStarts.get(i).phase(), durationMillis(i));
        }
    }

    public ObjectNode json() {
        ObjectNode json = Json.object().set("stalls", stalls.json(streams.values()));
        ArrayNode phases = json.putArray("phases");
        for (int i = 0; i < phaseStarts.size(); i++) {
            PhaseStart start = phaseStarts.get(i);

            phases.addObject()
                    .put("name", start.phase().label())
                    .put("start_ms", start.startMillis())
                    .put("duration_ms", durationMillis(i));
        }
        ArrayNode listed = json.putArray("streams");
        new TreeMap<>(streams)
                .forEach((name, stream) -> listed.addObject()
                        .put("name", name)
                        .put("from", stream.peer())
                        .put("records", stream.records())
                        .put("complete", stream.complete())
                        .put("silent_ms", stream.silentNanos() / 1_000_000));
        return json;
    }
}
