package io.hdmcp.query;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static java.util.Objects.requireNonNullElseGet;

import io.hdmcp.auth.AccessPolicy;
import io.hdmcp.auth.Caller;
import io.hdmcp.config.Settings;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.export.Export;
import io.hdmcp.query.fetch.FullScanConsentRequired;
import io.hdmcp.query.history.AuditLog;
import io.hdmcp.query.history.LoggedQuery;
import io.hdmcp.query.history.LoggedQuery.Kind;
import io.hdmcp.query.history.QueryHistory;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.Requests;
import io.hdmcp.query.run.AdmissionControl;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.query.run.RunningQuery.Deadline;
import io.hdmcp.runtime.Metrics;
import io.hdmcp.runtime.Timers;
import io.vertx.core.Future;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Applies the steps that all SQL requests share: the access policy, admission, a deadline, the history and the audit
 * line. Only the coordinator's event loop may use this class.
 */
final class QueryRunner {
    static final Deadline BACKGROUND_DEADLINE =
            new Deadline(Duration.ofMinutes(15), "the limit for background and stream queries", true);

    final Deadline foregroundDeadline;
    final AdmissionControl admission;
    final QueryHistory history = new QueryHistory();
    boolean isDraining;

    private final AccessPolicy policy;
    private final Clock clock;
    private final Timers timers;
    private final Supplier<String> newId;
    private final Metrics metrics;

    QueryRunner(Settings settings, Clock clock, Timers timers, Supplier<String> newId, Metrics metrics) {
        this.foregroundDeadline = new Deadline(settings.limits().queryTimeout(), "HD_MCP_QUERY_TIMEOUT", false);
        this.admission = new AdmissionControl(settings.limits().maxQueries());
        this.policy = new AccessPolicy(settings.access());
        this.clock = clock;
        this.timers = timers;
        this.newId = newId;
        this.metrics = metrics;
    }

    RunningQuery newQuery(CoordinatorClient.Call<? extends Requests.AdmissionRequest> call, Deadline deadline) {
        return new RunningQuery(
                timers,
                requireNonNullElseGet(call.streamId(), newId),
                call.body().caller(),
                call.body().qos(),
                deadline,
                clock,
                call.progressListener());
    }

    /** Creates the query of a call that waits for its answer. A stream gets the longer background deadline. */
    RunningQuery newQuery(CoordinatorClient.Call<? extends Requests.AdmissionRequest> call) {
        return newQuery(call, call.streamId() == null ? foregroundDeadline : BACKGROUND_DEADLINE);
    }

    /** Creates a query for a request that the service itself makes to a connector, with no caller. */
    RunningQuery newOwnQuery() {
        return new RunningQuery(
                timers,
                newId.get(),
                Caller.ANONYMOUS,
                FetchContext.DEFAULT_QOS,
                foregroundDeadline,
                clock,
                CoordinatorClient.NO_PROGRESS_LISTENER);
    }

    static Kind kindOf(Requests.Query query) {
        return query.rows() instanceof Export
                ? Kind.EXPORT
                : query instanceof Requests.FollowUp ? Kind.FOLLOW_UP : Kind.FETCH;
    }

    static Kind kindOf(Requests.ToolQuery request) {
        return request instanceof Requests.Explain ? Kind.EXPLAIN : kindOf(request.query());
    }

    <R> Future<R> run(
            long number, RunningQuery query, Kind kind, CallerSql statement, Function<RunningQuery, Future<R>> work) {
        query.setStatement(statement);
        LoggedQuery entry = history.begin(query, kind, statement);
        Optional<String> refusal =
                statement.name() == null ? policy.sqlRefusalReason(query.context.caller()) : Optional.empty();
        Future<R> outcome = refusal.isPresent()
                ? Future.failedFuture(new Failure(REFUSED, refusal.get()))
                : admission.run(number, query, work);
        // A replica that is stopping does not ask for consent, because its ports may close before the reply arrives.
        boolean mayAsk = !isDraining;
        return outcome.recover(
                        cause -> Future.failedFuture(
                                mayAsk || !(cause instanceof FullScanConsentRequired)
                                        ? cause
                                        : new Failure(
                                                BUSY,
                                                "This replica is stopping, and cannot wait for a person to agree to a full scan. Give a window, or reconnect.")))
                .andThen(ended -> {
                    Failure failure = ended.failed() ? Failure.from(ended.cause()) : null;
                    history.end(entry, failure, ended.result());
                    AuditLog.record(query, kind, statement, failure, metrics);
                });
    }
}
