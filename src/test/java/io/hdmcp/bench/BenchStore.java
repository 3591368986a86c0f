package io.hdmcp.bench;

import io.hdmcp.localhd.LocalHdInstance;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.Dataset;
import io.hdmcp.testing.MemorySnapshot;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Stands in for an HD cluster: a local HD instance that serves the benchmark's records from memory, as the datasets
 * 'small' and 'large'.
 */
public final class BenchStore {
    private static final int BATCH_SECONDS = 60;

    private BenchStore() {}

    public static void main(String[] arguments) throws Exception {
        try (Connection duckdb = DriverManager.getConnection("jdbc:duckdb:")) {
            ByteBuffer records = BenchRecords.pack(duckdb.createStatement(), BenchEnvironment.LARGE);
            LocalHdInstance instance = new LocalHdInstance(
                    List.of(dataset("small", records, 10_000), dataset("large", records, BenchEnvironment.LARGE)),
                    0,
                    null);
            Vertx.vertx(new VertxOptions().setPreferNativeTransport(true))
                    .deployVerticle(instance)
                    .await();
            System.err.println("Ready. Store at " + instance.url());
        }
    }

    private static VersionedDataset dataset(String name, ByteBuffer records, int count) {
        Dataset dataset = BenchRecords.dataset(name, BATCH_SECONDS);
        int perBatch = BATCH_SECONDS * BenchRecords.PER_SECOND;
        NavigableMap<Long, byte[]> batches = new TreeMap<>();
        for (int first = 0; first < count; first += perBatch) {
            byte[] batch = new byte[Math.min(perBatch, count - first) * dataset.recordBytes()];
            records.get(first * dataset.recordBytes(), batch);
            batches.put(BenchRecords.START + first / BenchRecords.PER_SECOND, batch);
        }
        return VersionedDataset.of(new MemorySnapshot(dataset, batches));
    }
}
