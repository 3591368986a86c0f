package io.hdmcp.engine;

import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.FairQueue;
import io.hdmcp.runtime.TenantShare;
import io.hdmcp.runtime.Timers;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** The threads that DuckDB is called on, shared fairly. One event loop uses it. */
final class WorkerPool {
    /** More than the cores, so that none is idle while a result travels to the event loop and the next job back. */
    private static final int SLOTS = 2 * Runtime.getRuntime().availableProcessors();

    private static final int MAX_SLOTS = Math.max(32, 2 * SLOTS);

    /**
     * DuckDB recurses on the calling thread, and an overflow there kills the process. The deepest SQL of the allowed
     * length needs more than the 1 MB of a Vert.x worker, and less than 8. Untouched stack costs no memory.
     */
    private static final long STACK_BYTES = 64L << 20;

    private final Vertx vertx;
    private final FairQueue queue;
    private final AtomicInteger threadCount = new AtomicInteger();

    /** The queue bounds it. The thread that was last used is used next, while its caches are warm. */
    private final ExecutorService threads = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(null, work, "duckdb-" + threadCount.getAndIncrement(), STACK_BYTES);
        thread.setDaemon(true);
        return thread;
    });

    WorkerPool(Vertx vertx) {
        this.vertx = vertx;
        this.queue = new FairQueue(Timers.of(vertx), SLOTS, MAX_SLOTS);
    }

    /** {@code onStart} runs, and the outcome arrives, on the caller's event loop. */
    <T> Future<T> run(TenantShare share, Cancellation cancellation, Runnable onStart, Callable<T> job) {
        return queue.run(share, cancellation, () -> {
            onStart.run();
            Context caller = vertx.getOrCreateContext();
            Promise<T> outcome = Promise.promise();
            threads.execute(() -> {
                try {
                    T value = job.call();
                    caller.runOnContext(back -> outcome.complete(value));
                } catch (Exception | Error failed) {
                    caller.runOnContext(back -> outcome.fail(failed));
                }
            });
            return outcome.future();
        });
    }

    int queued() {
        return queue.queued();
    }

    /** Whether every job ended in time. Blocks. */
    boolean stop() throws InterruptedException {
        threads.shutdown();
        return threads.awaitTermination(2, TimeUnit.SECONDS);
    }
}
