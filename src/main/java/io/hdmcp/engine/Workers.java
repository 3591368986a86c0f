package io.hdmcp.engine;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** The threads that DuckDB is called on. Admission bounds their queue: a workspace has at most one job in it. */
final class Workers {
    /** More than the cores, so that a few long queries do not keep short ones waiting. */
    private static final int THREADS = Math.max(8, Runtime.getRuntime().availableProcessors());
    /**
     * DuckDB recurses on the calling thread, and an overflow there kills the process. The deepest SQL of the allowed
     * length needs more than the 1 MB of a Vert.x worker, and less than 8. Untouched stack costs no memory.
     */
    private static final long STACK_BYTES = 64L << 20;

    private final Vertx vertx;
    private final AtomicInteger started = new AtomicInteger();
    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS, work -> {
        Thread thread = new Thread(null, work, "duckdb-" + started.getAndIncrement(), STACK_BYTES);
        thread.setDaemon(true);
        return thread;
    });

    Workers(Vertx vertx) {
        this.vertx = vertx;
    }

    /** The outcome arrives on the caller's event loop. */
    <T> Future<T> run(Callable<T> job) {
        CompletableFuture<T> outcome = new CompletableFuture<>();
        threads.execute(() -> {
            try {
                outcome.complete(job.call());
            } catch (Exception | Error failed) {
                outcome.completeExceptionally(failed);
            }
        });
        return Future.fromCompletionStage(outcome, vertx.getOrCreateContext());
    }

    /** Whether every job ended in time. Blocks. */
    boolean stop() throws InterruptedException {
        threads.shutdown();
        return threads.awaitTermination(2, TimeUnit.SECONDS);
    }
}
