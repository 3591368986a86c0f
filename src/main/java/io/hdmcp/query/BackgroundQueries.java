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

/**
 * Runs the queries that continue after their call has returned: submitted queries, and slow calls that become MCP
 * tasks. Only the coordinator's event loop may use this class.
 */
final class BackgroundQueries {
    /** How long a call waits for its result before it becomes a task, unless HD_MCP_QUERY_TIMEOUT is shorter. */
    private static final Duration TASK_DELAY = Duration.ofSeconds(10);

    /** How long a graceful shutdown waits for a caller to collect a background result. */
    private static final Duration RESULT_COLLECTION_TIMEOUT = Duration.ofSeconds(10);

    private static final long DRAIN_CHECK_MILLIS = 100;

    private final Vertx vertx;
    private final Timers timers;
    private final QueryRunner runner;
    private final BiFunction<RunningQuery, Requests.ToolQuery, Future<ObjectNode>> work;

    /**
     * For each tenant, the number of its background queries that run in its background share of the queues, minus the
     * number that run in its foreground share.
     */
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

    /**
     * Starts a background query, and returns its id once the query has been accepted (see {@link Run}). Any later error
     * is reported by the query's status.
     */
    Future<ObjectNode> submit(CoordinatorClient.Call<Requests.ToolQuery> call) {
        if (runner.isDraining) {
            throw new Failure(
                    BUSY,
                    "This replica is stopping, and could not keep the result. Use execute_hd_query, or reconnect and submit the query again.");
        }
        Run run = new Run(call, QueryRunner.BACKGROUND_DEADLINE, Kind.BACKGROUND);
        run.countAsDetached();
        return run.accepted.future().map(known -> run.entry().submissionJson());
    }

    /**
     * Returns the result if it is ready within {@link #TASK_DELAY}. Otherwise the query continues in the background,
     * and the future fails with {@link MovedToBackground}.
     */
    Future<ObjectNode> runOrMove(CoordinatorClient.Call<Requests.ToolQuery> call) {
        // A running query cannot move between the tenant's foreground and background shares, so it starts in the share
        // that fewer of the tenant's tasks use. Otherwise a few long tasks would block the tenant's quick calls.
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

    /**
     * One query that may run in the background. The query is "accepted" once it cannot need a person's consent to a
     * full scan any more. Until then the call must stay open, because only the call can ask for that consent.
     */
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
                                            "Estimating the size of the full scan took too long, so the person could not be asked to agree to it. Try again.")));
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

    /** Returns the state of one of the caller's background queries, or empty if the caller has none with that id. */
    Optional<QueryState> state(Requests.Status request) {
        Optional<LoggedQuery> entry = runner.history.findInBackground(request.queryId(), request.caller());
        if (request.cancel()) {
            entry.ifPresent(LoggedQuery::cancel);
        }
        return entry.map(LoggedQuery::backgroundState);
    }

    /**
     * Stops accepting background queries. The future succeeds when every background query has ended, and its result has
     * been collected or has waited for {@link #RESULT_COLLECTION_TIMEOUT}.
     */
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
