package io.hdmcp.localhd.files;

import static java.util.Objects.requireNonNull;

import io.hdmcp.connector.hd.wire.WireLimits;
import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.model.Dataset;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What a dataset's files held at one moment. */
final class FileSnapshot implements DatasetSnapshot {
    final List<Segment> segments;
    private final Dataset dataset;
    private final List<String> notes;
    private final long seconds;
    private final NavigableMap<Long, BatchSegments> batches = new TreeMap<>();

    private static final class BatchSegments {
        final List<Segment> segments = new ArrayList<>(1);
        long records;
    }

    FileSnapshot(Dataset dataset, List<Segment> segments, List<String> notes) {
        this.dataset = dataset;
        this.segments = segments;
        this.notes = notes;
        this.seconds = Math.max(1, dataset.batchSeconds());
        for (Segment segment : segments) {
            Runs runs = segment.runs();
            for (int from = 0, to; from < runs.starts().length; from = to) {
                long start = Runs.startOf(runs.starts()[from], seconds);
                to = runs.indexOf(start + seconds);
                BatchSegments holding = batches.computeIfAbsent(start, first -> new BatchSegments());
                holding.segments.add(segment);
                holding.records += runs.rows()[to] - runs.rows()[from];
            }
        }
    }

    /** Short, so that a short window moves little, but with few enough batches that a long one lists quickly. */
    static long batchSeconds(List<Segment> segments) {
        return Runs.SPANS.stream()
                .filter(span ->
                        segments.stream().allMatch(segment -> segment.runs().seconds() <= span))
                .filter(span -> segments.stream()
                                .flatMapToLong(
                                        segment -> Arrays.stream(segment.runs().starts()))
                                .map(start -> Runs.startOf(start, span))
                                .distinct()
                                .count()
                        <= WireLimits.MAX_BATCHES_PER_SELECT)
                .findFirst()
                .orElse(Collections.max(Runs.SPANS));
    }

    @Override
    public Dataset dataset() {
        return dataset;
    }

    @Override
    public List<String> notes() {
        return notes;
    }

    @Override
    public Stream<Batch> batches(long from, long to) {
        return (dataset.timeSeries() ? batches.tailMap(from - seconds, false) : batches)
                .entrySet().stream()
                        .takeWhile(batch -> !dataset.timeSeries() || batch.getKey() < to)
                        .map(batch -> new Batch(batch.getKey(), batch.getValue().records));
    }

    @Override
    public Optional<Batch> batchAt(long start) {
        return Optional.ofNullable(batches.get(start)).map(holding -> new Batch(start, holding.records));
    }

    @Override
    public void read(Batch batch, Sink sink) throws IOException {
        RecordWriter writer = new RecordWriter(dataset, sink);
        for (Segment segment : requireNonNull(batches.get(batch.start())).segments) {
            boolean isAsNeeded = segment.layout().fields().equals(dataset.fields());
            segment.read(
                    batch.start(),
                    batch.start() + seconds,
                    isAsNeeded ? sink : new Transcoder(segment.layout(), dataset, writer));
        }
        writer.flush();
    }
}
