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

/** The threads of the service's own blocking work on fetches, such as writing segments. One event loop uses it. */
final class WorkerPool {
    private final Vertx vertx;
    private final FairQueue queue;
    /** The queue bounds it. */
    private final ExecutorService threads =
            Executors.newCachedThreadPool(new DefaultThreadFactory("fetch-worker", true));

    WorkerPool(Vertx vertx, FairQueue queue) {
        this.vertx = vertx;
        this.queue = queue;
    }

    /** The outcome arrives on the caller's event loop. */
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

    /** Whether every job ended in time. Blocks. */
    boolean stop() throws InterruptedException {
        threads.shutdown();
        return threads.awaitTermination(2, TimeUnit.SECONDS);
    }
}
