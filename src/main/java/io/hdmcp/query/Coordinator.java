package io.hdmcp.query;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static io.hdmcp.model.error.ErrorCode.NO_FETCH;
import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static java.util.Objects.requireNonNullElseGet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.AccessPolicy;
import io.hdmcp.auth.Caller;
import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.config.ConnectorList;
import io.hdmcp.config.Settings;
import io.hdmcp.connector.Connector;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.engine.Engine;
import io.hdmcp.engine.FetchWorkspace;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.doctor.DoctorReport;
import io.hdmcp.query.doctor.DoctorRun;
import io.hdmcp.query.fetch.FetchCache;
import io.hdmcp.query.fetch.FetchRun;
import io.hdmcp.query.fetch.FollowUpRun;
import io.hdmcp.query.fetch.FullScanConsentRequired;
import io.hdmcp.query.history.AuditLog;
import io.hdmcp.query.history.LoggedQuery;
import io.hdmcp.query.history.LoggedQuery.Kind;
import io.hdmcp.query.history.QueryHistory;
import io.hdmcp.query.plan.PlanningTasks;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.request.Requests;
import io.hdmcp.query.run.AdmissionControl;
import io.hdmcp.query.run.ConnectorRegistry;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.query.run.RunningQuery.Deadline;
import io.hdmcp.runtime.Metrics;
import io.hdmcp.runtime.Timers;
import io.hdmcp.runtime.TypedEventBus;
import io.hdmcp.sql.Definitions;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.VerticleBase;
import io.vertx.core.Vertx;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The verticle that every query passes through, whatever its endpoint: admission, the deadline, and cancelling. */
public final class Coordinator extends VerticleBase {
    private static final long EXPIRY_CHECK_MILLIS = 1000;
    private static final int MAX_ACCESS_CHECKS = 2000;
    /** How long a stop waits for a background result to be asked for. */
    private static final Duration RESULT_COLLECTION_TIMEOUT = Duration.ofSeconds(10);

    private static final long DRAIN_CHECK_MILLIS = 100;
    private static final Deadline BACKGROUND_DEADLINE =
            new Deadline(Duration.ofMinutes(15), "the limit for background and stream queries", true);

    private final TypedEventBus bus;
    private final Engine engine;
    private final Settings settings;
    private final Deadline foregroundDeadline;
    private final Clock clock;
    private final Timers timers;
    private final ConnectorRegistry connectors;
    private final FetchCache fetchCache;
    private final AdmissionControl admission;
    /** Access checks are admitted separately, because anyone can cause one and it must not take a query's slot. */
    private final AdmissionControl accessChecks;

    private final AccessPolicy policy;
    private final ConnectorProbes probes;
    private final Supplier<String> newId;
    private final Metrics metrics;
    private boolean isDraining;
    private final QueryHistory history = new QueryHistory();

    public Coordinator(
            Vertx vertx,
            TypedEventBus bus,
            Engine engine,
            Settings settings,
            Clock clock,
            Timers timers,
            Function<ConnectorConfig, Connector> connectorFactory,
            Supplier<String> newId,
            Metrics metrics) {
        this.newId = newId;
        this.metrics = metrics;
        this.probes = new ConnectorProbes(settings.access());
        this.bus = bus;
        this.engine = engine;
        this.settings = settings;
        Settings.Limits limits = settings.limits();
        this.foregroundDeadline = new Deadline(limits.queryTimeout(), "HD_MCP_QUERY_TIMEOUT", false);
        this.clock = clock;
        this.timers = timers;
        this.connectors = new ConnectorRegistry(
                vertx,
                connectorFactory,
                BACKGROUND_DEADLINE.timeout().plus(limits.queryTimeout()),
                settings.memory().bytes());
        this.admission = new AdmissionControl(limits.maxQueries());
        this.accessChecks = new AdmissionControl(MAX_ACCESS_CHECKS);
        this.policy = new AccessPolicy(settings.access());

        this.fetchCache = new FetchCache(settings.memory().spillBytes(), limits.fetchTtl(), timers::nanoTime, newId);
        metrics.gaugeQueries(admission::size);
        metrics.gaugeQueue("engine", engine::queued);
        engine.restarts().forEach(metrics::countEngineRestarts);
        metrics.gaugeQueue("proxy", connectors::queued);
        metrics.gaugeHeldFetches(fetchCache::count, fetchCache::reservedBytes);
        AuditLog.registerCounters(metrics);
    }

    @Override
    public Future<?> start() {
        bus.serveCommand(
                ConnectorList.CHANGED,
                list -> connectors
                        .apply(list)
                        // The import of files writes its own log lines.
                        .stream()
                        .filter(connector -> !connector.config().isFiles())
                        .forEach(connector -> probes.logCatalog(
                                new RunningQuery(
                                        timers,
                                        newId.get(),
                                        Caller.ANONYMOUS,
                                        FetchContext.DEFAULT_QOS,
                                        foregroundDeadline,
                                        clock,
                                        CoordinatorClient.NO_PROGRESS_LISTENER),
                                connector)));
        bus.serve(CoordinatorClient.DRAIN, call -> drain());
        bus.serveCommand(CoordinatorClient.CANCEL_ALL, call -> cancelAll());
        bus.serve(
                CoordinatorClient.EXECUTE,
                call -> runAudited(
                        call,
                        Kind.FETCH,
                        call.body().statement(),
                        query -> fetchRun(query, call.body()).answer()));
        bus.serve(
                CoordinatorClient.EXPLAIN,
                call -> runAudited(
                        call, Kind.EXPLAIN, call.body().query().statement(), query -> explain(query, call.body())));
        bus.serve(
                CoordinatorClient.FOLLOW_UP,
                call -> runAudited(
                        call, Kind.FOLLOW_UP, call.body().statement(), query -> followUp(query, call.body())));
        bus.serve(CoordinatorClient.SUBMIT, this::submit);
        bus.serve(
                CoordinatorClient.DESCRIBE,
                call -> runUnaudited(admission, call, query -> describe(query, call.body())));
        bus.serve(CoordinatorClient.DIAGNOSE, this::diagnose);
        bus.serve(
                CoordinatorClient.VALIDATE,
                call -> runAudited(call, Kind.DEFINE, call.body().statement(), query -> validate(query, call.body())));
        bus.serve(
                CoordinatorClient.CHECK_ACCESS,
                call -> runUnaudited(
                        accessChecks,
                        call,
                        query -> probes.checkForwardedKey(
                                query, connectors.resolve(call.body().caller(), null))));
        bus.serve(CoordinatorClient.STATUS, call -> status(call.body()));
        bus.serve(CoordinatorClient.LOG, call -> Future.succeededFuture(log(call.body())));
        bus.serveCommand(
                CoordinatorClient.CANCEL,
                call -> admission
                        .find(call.number())
                        .ifPresent(query -> query.cancellation().cancel(call.body())));
        timers.setPeriodic(EXPIRY_CHECK_MILLIS, timer -> {
            fetchCache.dropExpired();
            history.dropResultsEndedBefore(timers.nanoTime() - FetchCache.MAX_AGE.toNanos());
        });
        return Future.succeededFuture();
    }

    @Override
    public Future<?> stop() {
        cancelAll();
        return fetchCache.dropAll();
    }

    private void cancelAll() {
        Failure stopping = new Failure(CANCELLED, "The service is stopping. Try again.");
        admission.all().forEach(query -> query.cancellation().cancel(stopping));
    }

    private Future<Void> drain() {
        isDraining = true;
        Promise<Void> collected = Promise.promise();
        long begunNanos = timers.nanoTime();
        vertx.setPeriodic(1, DRAIN_CHECK_MILLIS, timer -> {
            if (!history.hasUncollectedResult(begunNanos, RESULT_COLLECTION_TIMEOUT)) {
                collected.tryComplete();
            }
        });
        return collected.future();
    }

    private RunningQuery newQuery(CoordinatorClient.Call<? extends Requests.AdmissionRequest> call, Deadline deadline) {
        return new RunningQuery(
                timers,
                requireNonNullElseGet(call.streamId(), newId),
                call.body().caller(),
                call.body().qos(),
                deadline,
                clock,
                call.progressListener());
    }

    private <R> Future<R> runUnaudited(
            AdmissionControl queue,
            CoordinatorClient.Call<? extends Requests.AdmissionRequest> call,
            Function<RunningQuery, Future<R>> work) {
        return queue.run(call.number(), newQuery(call, foregroundDeadline), work);
    }

    private <R> Future<R> runAudited(
            CoordinatorClient.Call<? extends Requests.AdmissionRequest> call,
            Kind kind,
            CallerSql statement,
            Function<RunningQuery, Future<R>> work) {
        return runAudited(
                call.number(),
                newQuery(call, call.streamId() == null ? foregroundDeadline : BACKGROUND_DEADLINE),
                kind,
                statement,
                work);
    }

    /** Every statement passes here: the policy, admission, the history and the audit line. */
    private <R> Future<R> runAudited(
            long number, RunningQuery query, Kind kind, CallerSql statement, Function<RunningQuery, Future<R>> work) {
        query.setStatement(statement);
        LoggedQuery entry = history.begin(query, kind, statement);
        Optional<String> refusal =
                statement.name() == null ? policy.sqlRefusalReason(query.context.caller()) : Optional.empty();
        Future<R> outcome = refusal.isPresent()
                ? Future.failedFuture(new Failure(REFUSED, refusal.get()))
                : admission.run(number, query, work);
        // Its ports may have closed before the answer comes.
        boolean mayAsk = !isDraining;
        return outcome.recover(
                        cause -> Future.failedFuture(
                                mayAsk || !(cause instanceof FullScanConsentRequired)
                                        ? cause
                                        : new Failure(
                                                BUSY,
                                                "This replica is stopping, and cannot wait for a person to agree to a full scan. Give a window, or connect anew.")))
                .andThen(ended -> {
                    Failure failure = ended.failed() ? Failure.from(ended.cause()) : null;
                    history.end(entry, failure, kind == Kind.BACKGROUND ? (JsonNode) ended.result() : null);
                    AuditLog.record(query, kind, statement, failure, metrics);
                });
    }

    private Future<ObjectNode> submit(CoordinatorClient.Call<Requests.Submit> call) {
        if (isDraining) {
            throw new Failure(
                    BUSY,
                    "This replica is stopping, and could not keep the result. Use execute_hd_query, or submit it again after connecting anew.");
        }
        Requests.Execute request = call.body().query();
        BackgroundSubmission submission = new BackgroundSubmission();
        RunningQuery query = new RunningQuery(
                timers,
                newId.get(),
                request.caller(),
                request.qos(),
                BACKGROUND_DEADLINE,
                clock,
                submission::onProgress);
        Future<JsonNode> outcome = runAudited(
                call.number(),
                query,
                Kind.BACKGROUND,
                request.statement(),
                started -> submission
                        .run(fetchRun(started, request))
                        .map(call.body().render())
                        .map(Json::preSerialized));
        return submission
                .awaitAcceptance(vertx, query, outcome, foregroundDeadline.timeout())
                .map(known -> history.find(query.id, request.caller()).submissionJson());
    }

    private Future<Void> validate(RunningQuery query, Requests.Validate request) {
        FetchWorkspace workspace = engine.newWorkspace();
        return query.runInEngine(workspace, new PlanningTasks.Guard(request.statement(), Definitions.NONE))
                .eventually(workspace::close)
                .mapEmpty();
    }

    private Future<ObjectNode> status(Requests.Status request) {
        LoggedQuery entry = history.find(request.queryId(), request.caller());
        if (request.cancel()) {
            entry.cancel();
        }
        return entry.awaitEnd(request.timeout()).map(over -> entry.statusJson());
    }

    private ObjectNode log(Requests.Log request) {
        String id = request.queryId();
        return id == null
                ? history.list(request.caller())
                : history.find(id, request.caller()).logJson();
    }

    /** For the audit line, also of a refusal. */
    private static void recordRequestedConnector(RunningQuery query, @Nullable String name) {
        query.timeline.setTarget(name != null && name.matches(ConnectorConfig.NAME_PATTERN) ? name : null, null);
    }

    private FetchRun fetchRun(RunningQuery query, Requests.Execute request) {
        recordRequestedConnector(query, request.connectorName());
        ConnectorRegistry.Registration connector = connectors.resolve(request.caller(), request.connectorName());
        query.timeline.setTarget(connector.name(), null);
        return new FetchRun(
                query,
                request,
                connector,
                fetchCache,
                connectors.definitionsOf(connector),
                engine,
                settings.limits().wholeWindowRecords());
    }

    private Future<ObjectNode> explain(RunningQuery query, Requests.Explain request) {
        FetchRun run = fetchRun(query, request.query());
        return request.analyze() ? run.analyze() : run.explain();
    }

    private Future<QueryResult> followUp(RunningQuery query, Requests.FollowUp request) {
        // A fetch_id names its own connector.
        ConnectorRegistry.Registration named = request.connectorName() != null || request.usesLatestFetch()
                ? connectors.resolve(request.caller(), request.connectorName())
                : null;
        return fetchCache.use(request.fetchId(), request.caller(), query.cancellation(), fetch -> {
            if (!connectors.isCurrent(fetch.connector())
                    || !connectors.allowsLists(fetch.connector(), fetch.datasets(), request.caller())) {
                throw new Failure(
                        NO_FETCH,
                        "The Proxy of that fetch, or a list in it, has been changed or removed. Fetch again with execute_hd_query.");
            }
            if (named != null && !named.equals(fetch.connector())) {
                throw new Failure(
                        NO_FETCH,
                        "That fetch is from Proxy '" + fetch.connector().name() + "', not '" + named.name()
                                + "'. Correct proxy_name, or fetch again with execute_hd_query.");
            }
            return FollowUpRun.answer(query, request, fetch);
        });
    }

    private Future<ObjectNode> describe(RunningQuery query, Requests.Describe request) {
        return new CatalogDescriber(
                        query,
                        new ViewDescriber(query, engine),
                        connectors::definitionsOf,
                        request.dataset(),
                        policy.sqlRefusalReason(request.caller()).isEmpty())
                .describe(
                        connectors.resolveOrAll(request.caller(), request.connectorName()),
                        connectors.loadError(request.caller()));
    }

    private Future<DoctorReport> diagnose(CoordinatorClient.Call<Requests.Diagnose> call) {
        Requests.Diagnose request = call.body();
        RunningQuery query = newQuery(call, DoctorRun.DEADLINE);
        recordRequestedConnector(query, request.connectorName());
        return admission
                .run(
                        call.number(),
                        query,
                        admitted -> DoctorRun.run(
                                vertx,
                                settings,
                                engine.restarts(),
                                query,
                                connectors.resolveOrAll(request.caller(), request.connectorName()),
                                connectors.loadError(request.caller())))
                .andThen(ended -> AuditLog.record(
                        query, Kind.DOCTOR, null, ended.failed() ? Failure.from(ended.cause()) : null, metrics));
    }
}
