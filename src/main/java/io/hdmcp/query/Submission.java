package io.hdmcp.query;

import static io.hdmcp.failure.Code.BUSY;

import io.hdmcp.failure.Failure;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Timer;
import io.vertx.core.Vertx;
import java.time.Duration;

/** Starts a background query. Where a person may have to be asked, its receipt waits until that is known, so that the call can ask. */
final class Submission {
    private final Promise<Void> accepted = Promise.promise();

    void watch(Progress progress) {
        if (progress.phase() == Phase.FETCHING) {
            accepted.tryComplete();
        }
    }

    Future<Answer> run(FetchRun run) {
        if (!run.mayAsk()) {
            accepted.tryComplete();
        }
        return run.answer();
    }

    /** Succeeds when the query is under way, or has ended in a way that its status will tell. */
    Future<Void> acceptance(Vertx vertx, RunningQuery query, Future<?> outcome, Duration timeout) {
        outcome.onComplete(ended -> {
            if (ended.cause() instanceof Failure failure
                    && (failure instanceof FullScanQuestion || failure.code() == BUSY)) {
                accepted.tryFail(failure);
            } else {
                accepted.tryComplete();
            }
        });
        Timer patience = vertx.timer(timeout.toMillis());
        patience.onSuccess(late -> query.cancellation()
                .cancel(new Failure(
                        BUSY, "The size of the full scan could not be found in time to ask the person. Try again.")));
        return accepted.future().andThen(known -> patience.cancel());
    }
}
