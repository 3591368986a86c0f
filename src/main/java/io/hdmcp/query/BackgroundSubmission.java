package io.hdmcp.query;

import static io.hdmcp.model.error.ErrorCode.BUSY;

import io.hdmcp.model.error.Failure;
import io.hdmcp.query.fetch.FetchRun;
import io.hdmcp.query.fetch.FullScanConsentRequired;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.request.QueryProgress;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.run.RunningQuery;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Timer;
import io.vertx.core.Vertx;
import java.time.Duration;

/** Starts a background query. Where a person may have to be asked, its receipt waits until that is known, so that the call can ask. */
final class BackgroundSubmission {
    private final Promise<Void> accepted = Promise.promise();

    void onProgress(QueryProgress progress) {
        if (progress.phase() == QueryPhase.FETCHING) {
            accepted.tryComplete();
        }
    }

    Future<QueryResult> run(FetchRun run) {
        if (!run.mayNeedConsent()) {
            accepted.tryComplete();
        }
        return run.answer();
    }

    /** Succeeds when the query is under way, or has ended in a way that its status will tell. */
    Future<Void> awaitAcceptance(Vertx vertx, RunningQuery query, Future<?> outcome, Duration timeout) {
        outcome.onComplete(ended -> {
            if (ended.cause() instanceof Failure failure
                    && (failure instanceof FullScanConsentRequired || failure.code() == BUSY)) {
                accepted.tryFail(failure);
            } else {
                accepted.tryComplete();
            }
        });
        Timer timer = vertx.timer(timeout.toMillis());
        timer.onSuccess(late -> query.cancellation()
                .cancel(new Failure(
                        BUSY, "The size of the full scan could not be found in time to ask the person. Try again.")));
        return accepted.future().andThen(known -> timer.cancel());
    }
}
