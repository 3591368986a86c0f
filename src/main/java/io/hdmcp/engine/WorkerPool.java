package io.hdmcp.engine;

import io.hdmcp.engine.process.Requester;
import io.hdmcp.runtime.FairQueue;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Runs the service's own blocking work on fetches, such as writing segments. Only one event loop may call it. */
final class WorkerPool {
    private final Vertx vertx;
    private final FairQueue queue;
    /** The pool has no limit of its own, because {@link #queue} limits how many jobs run at once. */
    private final ExecutorService threads =
            Executors.newCachedThreadPool(new DefaultThreadFactory("fetch-worker", true));

    WorkerPool(Vertx vertx, FairQueue queue) {
        this.vertx = vertx;
        this.queue = queue;
    }

    /** Runs the job on a worker thread. The future completes on the caller's event loop. */
    <T> Future<T> run(Requester requester, Callable<T> job) {
        return queue.run(requester.share(), requester.cancellation(), () -> {
            requester.onStart().run();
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

    /** Shuts the pool down, and returns whether every job ended within the timeout. Blocks. */
    boolean stop() throws InterruptedException {
        threads.shutdown();
        return threads.awaitTermination(2, TimeUnit.SECONDS);
    }
}
