package io.hdmcp.testing;

import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.RecordSizes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.stream.Stream;

/** A dataset snapshot held in memory. {@code records} maps each batch's start time to its packed records. */
public record MemorySnapshot(Dataset dataset, NavigableMap<Long, byte[]> records) implements DatasetSnapshot {
    @Override
    public Stream<Batch> batches(long from, long to) {
        return records
                .subMap(from == Long.MIN_VALUE ? from : from - dataset.batchSeconds(), false, to, false)
                .keySet()
                .stream()
                .flatMap(start -> batchAt(start).stream());
    }

    @Override
    public Optional<Batch> batchAt(long start) {
        return Optional.ofNullable(records.get(start))
                .map(bytes -> new Batch(start, RecordSizes.of(dataset).count(ByteBuffer.wrap(bytes))));
    }

    @Override
    public void read(Batch batch, Sink sink) throws IOException {
        sink.accept(ByteBuffer.wrap(records.get(batch.start()).clone()));
    }
}
