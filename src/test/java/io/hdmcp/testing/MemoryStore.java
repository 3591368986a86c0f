package io.hdmcp.testing;

import io.hdmcp.local.store.Store;
import io.hdmcp.schema.Dataset;
import java.nio.ByteBuffer;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.stream.Stream;

/** Records that a test made, by the start of their batch. */
public record MemoryStore(Dataset dataset, NavigableMap<Long, byte[]> records) implements Store {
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
                .map(bytes -> new Batch(start, bytes.length / dataset.recordBytes()));
    }

    @Override
    public void read(Batch batch, long first, ByteBuffer into) {
        into.put(records.get(batch.start()), (int) first * dataset.recordBytes(), into.remaining());
    }

    @Override
    public void close() {}
}
