package io.hdmcp.connector.files;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.column.TypeInference;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.segment.Segment;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

/** Turns one dataset's chunks into segments, several at a time. Not thread-safe. */
final class Importer implements AutoCloseable {
    final ImportContext context;
    final ReadOptions options;

    private final String dataset;
    private final Consumer<Segment> owner;
    private final Deque<CompletableFuture<?>> pending = new ArrayDeque<>();

    /** The types that new chunks are read as. */
    TypeInference inference;

    private volatile boolean isClosed;

    /** {@code owner} gets the first pin of each new segment, on the thread that wrote it. */
    Importer(ImportContext context, String dataset, ReadOptions options, Consumer<Segment> owner) {
        this.context = context;
        this.dataset = dataset;
        this.options = options;
        this.inference = new TypeInference(options);
        this.owner = owner;
    }

    /**
     * Queues the chunk for import, and closes it afterwards. Blocks while the queue is full, and rethrows the failure
     * of an earlier chunk.
     */
    ImportedChunk submit(Chunk chunk) throws IOException, InterruptedException {
        ImportedChunk result = ImportedChunk.pending();
        ChunkTyper typer = new ChunkTyper(dataset, options, inference);
        pending.add(CompletableFuture.runAsync(
                () -> {
                    try (chunk) {
                        if (!isClosed) {
                            new ChunkImport(context, typer, chunk).run(result, owner);
                        }
                    } catch (IOException | SQLException failed) {
                        throw new CompletionException(failed);
                    }
                },
                context.threads));
        // Allow one more chunk than there are threads, so that the next chunk is prepared while the threads work.
        awaitPendingAtMost(context.threadCount + 1);
        return result;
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
