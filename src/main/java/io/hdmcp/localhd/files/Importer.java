package io.hdmcp.localhd.files;

import io.hdmcp.localhd.files.column.FileChunk;
import io.hdmcp.localhd.files.column.ReadOptions;
import io.hdmcp.localhd.files.column.TypeInference;
import io.hdmcp.localhd.files.format.ScratchDatabase;
import io.hdmcp.model.error.SetupException;
import java.io.Closeable;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.duckdb.DuckDBConnection;

/** Turns chunks into segments, several at once. One thread uses it. */
final class Importer implements AutoCloseable {
    private static final int THREADS = Math.min(8, Runtime.getRuntime().availableProcessors());

    final ReadOptions options;
    final TypeInference inference;
    final ScratchDatabase scratch;
    private final String dataset;
    private final Cache cache;
    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    /** One more than the threads, so that the next chunk is being cut while they work. */
    private final Deque<Future<List<Segment>>> pending = new ArrayDeque<>();

    /** Gives a chunk on the thread that imports it, and clears up after. */
    interface ChunkSupplier extends Closeable {
        FileChunk chunk() throws IOException;

        @Override
        default void close() throws IOException {}
    }

    Importer(String dataset, ReadOptions options, TypeInference inference, Cache cache, ScratchDatabase scratch) {
        this.dataset = dataset;
        this.options = options;
        this.inference = inference;
        this.cache = cache;
        this.scratch = scratch;
    }

    /** Waits for room, and throws what an earlier chunk has.  */
    Future<List<Segment>> submit(ChunkSupplier supplier) throws IOException, InterruptedException {
        pending.add(threads.submit(() -> {
            try (supplier;
                    DuckDBConnection duckdb = scratch.connect()) {
                FileChunk chunk = supplier.chunk();
                return chunk.sources().isEmpty() && chunk.rows() == 0
                        ? List.<Segment>of()
                        : new ChunkImport(dataset, options, inference, chunk).importInto(cache, duckdb);
            }
        }));
        Future<List<Segment>> submitted = pending.getLast();
        awaitPendingAtMost(THREADS + 1);
        return submitted;
    }

    void awaitPendingAtMost(int count) throws IOException, InterruptedException {
        while (pending.size() > count) {
            try {
                pending.remove().get();
            } catch (ExecutionException failed) {
                if (failed.getCause() instanceof SetupException unusable) {
                    throw unusable;
                }
                throw new IOException(failed.getCause());
            }
        }
    }

    /** The threads are not interrupted, as that would close the cache under them. */
    @Override
    public void close() throws SQLException, IOException {
        pending.forEach(chunk -> chunk.cancel(false));
        threads.shutdown();
        boolean interrupted = Thread.interrupted();
        while (!threads.isTerminated()) {
            try {
                var unused = threads.awaitTermination(1, TimeUnit.MINUTES);
            } catch (InterruptedException stopping) {
                interrupted = true;
            }
        }
        scratch.close();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
