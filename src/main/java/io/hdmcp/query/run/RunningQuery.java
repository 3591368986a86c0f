package io.hdmcp.query.run;

import static io.hdmcp.model.error.ErrorCode.TIMEOUT;
import static io.hdmcp.model.error.ErrorCode.UPSTREAM;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.config.Durations;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.engine.Engine;
import io.hdmcp.engine.FetchWorkspace;
import io.hdmcp.engine.child.EngineTask;
import io.hdmcp.engine.process.Requester;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.request.QueryProgress;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.TenantShare;
import io.hdmcp.runtime.Timers;
import io.vertx.core.Future;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;

/** The state of an admitted query: its deadline, its cancellation and its current activity. */
public final class RunningQuery {
    public final String id;
    public final FetchContext context;
    public final QueryTimeline timeline;
    /** The time of admission in Unix seconds. The window, the SQL and the result all use this value as "now". */
    public final long now;

    /** Extra fields for the query's audit line, such as an export's format. */
    public final ObjectNode auditDetails = Json.object();

    /** Whether the query may stop to ask a person to agree to a full scan. This can only happen before it fetches. */
    public boolean mayNeedConsent;

    private final Timers timers;
    private final TenantShare share;
    private final Deadline deadline;
    private int statementHash;
    private String activity = "waiting for the engine";

    /** The time that a query may take. {@code limitName} completes the message "stopped after 50s (...)". */
    public record Deadline(Duration timeout, String limitName, boolean usesBackgroundShare) {}

    public RunningQuery(
            Timers timers,
            String id,
            Caller caller,
            int qos,
            Deadline deadline,
            Clock clock,
            Consumer<QueryProgress> progressListener) {
        this.timers = timers;
        this.id = id;
        // Background queries count as a separate tenant. Otherwise they could block the same caller's foreground calls
        // for their whole 15-minute deadline.
        this.share = new TenantShare(
                deadline.usesBackgroundShare() ? "background of " + caller.tenant() : caller.tenant(), qos);
        this.deadline = deadline;
        this.timeline = new QueryTimeline(progressListener, timers::nanoTime);
        this.context = new FetchContext(
                id,
                caller,
                qos,
                timers,
                timers.nanoTime() + TimeUnit.NANOSECONDS.convert(deadline.timeout()),
                new Cancellation(),
                timeline);
        this.now = clock.instant().getEpochSecond();
    }

    public Cancellation cancellation() {
        return context.cancellation();
    }

    public void setStatement(CallerSql statement) {
        statementHash = statement.hashCode();
    }

    public TenantShare share() {
        return share;
    }

    /** Runs {@code task} when this query gets a permit, and stops it if the query is cancelled. */
    public <T> Future<T> runInEngine(FetchWorkspace workspace, EngineTask<T> task) {
        return submit(requester -> workspace.run(requester, task, null));
    }

    public <T> Future<T> runInEngine(FetchWorkspace workspace, EngineTask<T> task, RowSink rows) {
        return submit(requester -> workspace.run(requester, task, rows));
    }

    /** Submits a job to a workspace on behalf of this query, and records how long it waits and runs. */
    public <T> Future<T> submit(Function<Requester, Future<T>> job) {
        QueryPhase phase = timeline.progress().phase();
        Runnable queued = timeline.stalls.begin(
                StallTracker.Cause.QUEUE, "waiting for a worker, or for an earlier query on the same fetch");
        List<Runnable> waits = new ArrayList<>(List.of(queued));
        Runnable onStart = () -> {
            // If the engine retries the job, this runs again and ends the previous attempt's wait too.
            waits.forEach(Runnable::run);
            waits.add(
                    switch (phase) {
                        case FETCHING ->
                            timeline.stalls.begin(StallTracker.Cause.LOAD, "loading records into the engine");
                        case EVALUATING -> timeline.stalls.begin(StallTracker.Cause.ENGINE, "evaluating the SQL");
                        default -> timeline.stalls.begin(StallTracker.Cause.ENGINE, "checking and planning the SQL");
                    });
        };
        Caller caller = context.caller();
        return job.apply(new Requester(
                        share,
                        caller.isAnonymousWithoutSession() ? null : caller.tenant(),
                        statementHash,
                        cancellation(),
                        onStart))
                .andThen(ended -> waits.forEach(Runnable::run));
    }

    /** Records the start of a phase. {@code description} completes the message "stopped while ...". */
    public void enterPhase(QueryPhase phase, String description) {
        activity = description;
        timeline.enterPhase(phase);
    }

    /** Runs {@code work}, and cancels this query if the work is still running at the deadline. */
    public <T> Future<T> run(Function<RunningQuery, Future<T>> work) {
        long timer = timers.setTimer(deadline.timeout().toMillis(), late -> timeOut());
        return Future.succeededFuture(this).compose(work).andThen(ended -> timers.cancelTimer(timer));
    }

    /**
     * Calls a connector with a separate timeout, so that a slow connector does not use up the query's deadline. Use
     * this for calls whose failure the query can tolerate.
     */
    public <T> Future<T> callWithTimeout(
            ConnectorRegistry.Registration connector, Duration timeout, Function<FetchContext, Future<T>> call) {
        Cancellation callCancellation = new Cancellation();
        long timer = timers.setTimer(
                timeout.toMillis(),
                late -> callCancellation.cancel(new Failure(
                        UPSTREAM,
                        "Proxy '" + connector.name() + "' did not answer within " + Durations.print(timeout)
                                + ". Try again later.")));
        Future<T> answer = call.apply(context.withTimeout(timeout, callCancellation));
        return cancellation()
                .onCancelDuring(answer, callCancellation::cancel)
                .andThen(ended -> timers.cancelTimer(timer));
    }

    private void timeOut() {
        Optional<String> queuedFor = timeline.stalls.queueReason();
        String defaultAdvice = queuedFor.isPresent()
                ? "Try again, after cancelling any queries of yours that hd_query_log shows running."
                : "Use a shorter window or simpler SQL, or try again.";
        String advice = timeline.timeoutAdvice().isEmpty() ? defaultAdvice : timeline.timeoutAdvice();
        cancellation()
                .cancel(new Failure(
                        TIMEOUT,
                        "The query was stopped after " + Durations.print(deadline.timeout()) + " ("
                                + deadline.limitName()
                                + "), while " + queuedFor.orElse(activity) + ". " + advice
                                + " Its query_id is " + id + "."));
    }

    public long elapsedMillis() {
        return timeline.elapsedMillis();
    }

    /** Runs a task that reads no records, in a workspace of its own. */
    public <T> Future<T> runWithoutRecords(Engine engine, EngineTask<T> task) {
        FetchWorkspace workspace = engine.newWorkspace();
        return runInEngine(workspace, task).eventually(workspace::close);
    }
}
