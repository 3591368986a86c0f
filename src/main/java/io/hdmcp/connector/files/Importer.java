package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.FileChunk;
import io.hdmcp.connector.files.column.ReadOptions;
import io.hdmcp.connector.files.column.TypeInference;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.segment.Segment;
import java.io.Closeable;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

/** Turns one dataset's chunks into segments, several at once. One thread uses it. */
final class Importer implements AutoCloseable {
    final ImportContext context;
    final ReadOptions options;
    final TypeInference inference;
    private final String dataset;
    private final Consumer<Segment> owner;
    private final Deque<CompletableFuture<?>> pending = new ArrayDeque<>();
    private volatile boolean isClosed;

    /** Gives a chunk on the thread that imports it, and clears up after. */
    interface ChunkSupplier extends Closeable {
        FileChunk chunk() throws IOException;

        @Override
        default void close() throws IOException {}
    }

    /** {@code owner} gets the first pin of each new segment, on the thread that wrote it. */
    Importer(
            ImportContext context,
            String dataset,
            ReadOptions options,
            TypeInference inference,
            Consumer<Segment> owner) {
        this.context = context;
        this.dataset = dataset;
        this.options = options;
        this.inference = inference;
        this.owner = owner;
    }

    /** Returns the list that the chunk's segments will be added to. It waits for room, and throws what an earlier chunk has. */
    List<ImportedSegment> submit(ChunkSupplier supplier) throws IOException, InterruptedException {
        List<ImportedSegment> segments = new CopyOnWriteArrayList<>();
        pending.add(CompletableFuture.runAsync(() -> importChunk(supplier, segments), context.threads));
        // One more than the threads, so that the next chunk is being cut while they work.
        awaitPendingAtMost(context.threadCount + 1);
        return segments;
    }

    private void importChunk(ChunkSupplier supplier, List<ImportedSegment> segments) {
        try (supplier) {
            FileChunk chunk = isClosed ? null : supplier.chunk();
            if (chunk != null && !(chunk.sources().isEmpty() && chunk.rows() == 0)) {
                new ChunkImport(context, new ChunkTyper(dataset, options, inference, chunk), chunk).run(imported -> {
                    owner.accept(imported.segment());
                    segments.add(imported);
                });
            }
        } catch (IOException | SQLException failed) {
            throw new CompletionException(failed);
        }
    }

    void awaitPendingAtMost(int count) throws IOException, InterruptedException {
        while (pending.size() > count) {
            try {
                pending.getFirst().get();
                pending.removeFirst();
            } catch (ExecutionException failed) {
                if (failed.getCause() instanceof SetupException unusable) {
                    throw unusable;
                }
                throw failed.getCause() instanceof IOException cause ? cause : new IOException(failed.getCause());
            }
        }
    }

    /** Skips the chunks that have not begun, and waits for the others even if this thread is interrupted. */
    @Override
    public void close() {
        isClosed = true;
        pending.forEach(chunk -> chunk.handle((result, failure) -> true).join());
    }
}
