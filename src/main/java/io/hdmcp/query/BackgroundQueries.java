package io.hdmcp.query;

import static io.hdmcp.model.error.ErrorCode.BUSY;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.fetch.FullScanConsentRequired;
import io.hdmcp.query.history.LoggedQuery;
import io.hdmcp.query.history.LoggedQuery.Kind;
import io.hdmcp.query.history.QueryState;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.request.Requests;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.query.run.RunningQuery.Deadline;
import io.hdmcp.runtime.Timers;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;

/** Runs the queries that outlast their call: those that are submitted, and those that become tasks. One event loop owns it. */
final class BackgroundQueries {
    /** How long a call waits for its result before it becomes a task, unless HD_MCP_QUERY_TIMEOUT is shorter. */
    private static final Duration TASK_DELAY = Duration.ofSeconds(10);

    /** How long a stop waits for a background result to be asked for. */
    private static final Duration RESULT_COLLECTION_TIMEOUT = Duration.ofSeconds(10);

    private static final long DRAIN_CHECK_MILLIS = 100;

    private final Vertx vertx;
    private final Timers timers;
    private final QueryRunner runner;
    private final BiFunction<RunningQuery, Requests.ToolQuery, Future<ObjectNode>> work;

    /** For each tenant, its background queries that run in its background share, less those that run in its foreground share. */
    private final Map<String, Integer> backgroundShareExcess = new HashMap<>();

    BackgroundQueries(
            Vertx vertx,
            Timers timers,
            QueryRunner runner,
            BiFunction<RunningQuery, Requests.ToolQuery, Future<ObjectNode>> work) {
        this.vertx = vertx;
        this.timers = timers;
        this.runner = runner;
        this.work = work;
    }

    /** Gives a receipt once the query is under way, or has ended in a way that its status will tell. */
    Future<ObjectNode> submit(CoordinatorClient.Call<Requests.ToolQuery> call) {
        if (runner.isDraining) {
            throw new Failure(
                    BUSY,
                    "This replica is stopping, and could not keep the result. Use execute_hd_query, or submit it again after connecting anew.");
        }
        Run run = new Run(call, QueryRunner.BACKGROUND_DEADLINE, Kind.BACKGROUND);
        run.countAsDetached();
        return run.accepted.future().map(known -> run.entry().submissionJson());
    }

    /** Gives the result if it comes soon. Otherwise the query goes on in the background, and this fails with {@link MovedToBackground}. */
    Future<ObjectNode> runOrMove(CoordinatorClient.Call<Requests.ToolQuery> call) {
        // A running job cannot change its share, so a call takes the one that fewer of the caller's tasks use.
        // Otherwise a few long tasks would block that caller's quick calls.
        Deadline limit = QueryRunner.BACKGROUND_DEADLINE;
        Deadline deadline = new Deadline(
                limit.timeout(),
                limit.limitName(),
                backgroundShareExcess.getOrDefault(call.body().caller().tenant(), 0) <= 0);
        Run run = new Run(call, deadline, QueryRunner.kindOf(call.body()));
        Promise<ObjectNode> reply = Promise.promise();
        long timer = timers.setTimer(
                Math.min(
                        TASK_DELAY.toMillis(),
                        runner.foregroundDeadline.timeout().toMillis()),
                late -> run.accepted.future().onSuccess(known -> {
                    // A replica that is stopping could not keep the result, so the call goes on waiting for it.
                    if (!run.outcome.isComplete() && !runner.isDraining) {
                        run.countAsDetached();
                        run.entry().moveToBackground();
                        reply.tryFail(new MovedToBackground(run.entry().backgroundState()));
                    }
                }));
        run.outcome.andThen(ended -> timers.cancelTimer(timer)).onComplete(reply::tryComplete, reply::tryFail);
        return reply.future();
    }

    /** One query. It is accepted once it can no longer end in a question for a person, which only its call could ask. */
    private final class Run {
        final Promise<Void> accepted = Promise.promise();
        final RunningQuery query;
        final Future<ObjectNode> outcome;
        final int shareSign;

        Run(CoordinatorClient.Call<Requests.ToolQuery> call, Deadline deadline, Kind kind) {
            this.shareSign = deadline.usesBackgroundShare() ? 1 : -1;
            this.query = runner.newQuery(
                    call.withProgressListener(call.progressListener().andThen(progress -> {
                        if (progress.phase() == QueryPhase.FETCHING) {
                            accepted.tryComplete();
                        }
                    })),
                    deadline);
            this.outcome = runner.run(
                    call.number(),
                    query,
                    kind,
                    call.body().query().statement(),
                    admitted -> work.apply(admitted, call.body()));
            outcome.onComplete(ended -> {
                if (ended.cause() instanceof Failure failure
                        && (failure instanceof FullScanConsentRequired || failure.code() == BUSY)) {
                    accepted.tryFail(failure);
                } else {
                    accepted.tryComplete();
                }
            });
            if (query.mayNeedConsent) {
                limitWaitForAcceptance();
            } else {
                accepted.tryComplete();
            }
        }

        private void limitWaitForAcceptance() {
            long timer = vertx.setTimer(
                    runner.foregroundDeadline.timeout().toMillis(),
                    late -> query.cancellation()
                            .cancel(
                                    new Failure(
                                            BUSY,
                                            "The size of the full scan could not be found in time to ask the person. Try again.")));
            accepted.future().onComplete(known -> vertx.cancelTimer(timer));
        }

        LoggedQuery entry() {
            return runner.history.find(query.id, query.context.caller());
        }

        void countAsDetached() {
            addToExcess(shareSign);
            outcome.onComplete(ended -> addToExcess(-shareSign));
        }

        private void addToExcess(int amount) {
            backgroundShareExcess.merge(
                    query.context.caller().tenant(),
                    amount,
                    (excess, more) -> excess + more == 0 ? null : excess + more);
        }
    }

    Future<ObjectNode> status(Requests.Status request) {
        LoggedQuery entry = runner.history.find(request.queryId(), request.caller());
        if (request.cancel()) {
            entry.cancel();
        }
        return entry.awaitEnd(request.timeout()).map(over -> entry.statusJson());
    }

    /** Empty unless the caller has such a query in the background. */
    Optional<QueryState> state(Requests.Status request) {
        Optional<LoggedQuery> entry = runner.history.findInBackground(request.queryId(), request.caller());
        if (request.cancel()) {
            entry.ifPresent(LoggedQuery::cancel);
        }
        return entry.map(LoggedQuery::backgroundState);
    }

    /** Takes no more queries, and succeeds when the results of those there are have been collected, or left. */
    Future<Void> drain() {
        runner.isDraining = true;
        Promise<Void> collected = Promise.promise();
        long begunNanos = timers.nanoTime();
        vertx.setPeriodic(1, DRAIN_CHECK_MILLIS, timer -> {
            if (!runner.history.hasUncollectedResult(begunNanos, RESULT_COLLECTION_TIMEOUT)) {
                collected.tryComplete();
            }
        });
        return collected.future();
    }
}
