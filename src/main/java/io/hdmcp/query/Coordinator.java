package io.hdmcp.query;

import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static io.hdmcp.model.error.ErrorCode.NO_FETCH;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.AccessPolicy;
import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.config.ConnectorList;
import io.hdmcp.config.Settings;
import io.hdmcp.connector.Connector;
import io.hdmcp.engine.Engine;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.doctor.DoctorReport;
import io.hdmcp.query.doctor.DoctorRun;
import io.hdmcp.query.export.Export;
import io.hdmcp.query.export.ExportStore;
import io.hdmcp.query.fetch.FetchCache;
import io.hdmcp.query.fetch.FetchRun;
import io.hdmcp.query.fetch.FollowUpRun;
import io.hdmcp.query.history.AuditLog;
import io.hdmcp.query.history.LoggedQuery.Kind;
import io.hdmcp.query.plan.PlanningTasks;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.request.Requests;
import io.hdmcp.query.run.AdmissionControl;
import io.hdmcp.query.run.ConnectorRegistry;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.runtime.FairLimit;
import io.hdmcp.runtime.Metrics;
import io.hdmcp.runtime.Timers;
import io.hdmcp.runtime.TypedEventBus;
import io.hdmcp.sql.Definitions;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.Vertx;
import java.time.Clock;
import java.time.Duration;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The verticle that every query passes through, whatever its endpoint. It dispatches each request to the class that
 * answers it.
 */
public final class Coordinator extends VerticleBase {
    private static final long EXPIRY_CHECK_MILLIS = 1000;
    private static final int MAX_ACCESS_CHECKS = 2000;
    private static final long LOCAL_EXPORT_CHECK_MILLIS = Duration.ofHours(1).toMillis();

    private final TypedEventBus bus;
    private final Engine engine;
    private final Settings settings;
    private final Timers timers;
    private final ConnectorRegistry connectors;
    private final FetchCache fetchCache;
    private final QueryRunner runner;
    private final BackgroundQueries background;
    private final ExportStore exports;
    /** Access checks have their own limit, because anyone can trigger one and it must not take a query's slot. */
    private final AdmissionControl accessChecks;

    private final AccessPolicy policy;
    private final ConnectorProbes probes;
    private final Metrics metrics;

    /** {@code resultBytes} is the disk budget that exports share with results that are waiting to be read. */
    public Coordinator(
            Vertx vertx,
            TypedEventBus bus,
            Engine engine,
            Settings settings,
            Clock clock,
            Timers timers,
            Function<ConnectorConfig, Connector> connectorFactory,
            Supplier<String> newId,
            FairLimit resultBytes,
            Metrics metrics) {
        this.metrics = metrics;
        this.probes = new ConnectorProbes(settings.access());
        this.bus = bus;
        this.engine = engine;
        this.settings = settings;
        Settings.Limits limits = settings.limits();
        this.timers = timers;
        this.connectors = new ConnectorRegistry(
                vertx,
                connectorFactory,
                QueryRunner.BACKGROUND_DEADLINE.timeout().plus(limits.queryTimeout()),
                settings.memory().bytes());
        this.runner = new QueryRunner(settings, clock, timers, newId, metrics);
        this.background = new BackgroundQueries(vertx, timers, runner, this::render);
        this.exports = new ExportStore(vertx, engine, timers, resultBytes);
        this.accessChecks = new AdmissionControl(MAX_ACCESS_CHECKS);
        this.policy = new AccessPolicy(settings.access());

        this.fetchCache = new FetchCache(settings.memory().spillBytes(), limits.fetchTtl(), timers::nanoTime, newId);
        metrics.gaugeQueries(runner.admission::size);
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
                        .forEach(connector -> probes.logCatalog(runner.newOwnQuery(), connector)));
        serveQueries();
        bus.serve(
                CoordinatorClient.DESCRIBE,
                call -> runner.admission.run(
                        call.number(), runner.newQuery(call), query -> describe(query, call.body())));
        bus.serve(CoordinatorClient.DIAGNOSE, this::diagnose);
        bus.serve(
                CoordinatorClient.CHECK_ACCESS,
                call -> accessChecks.run(
                        call.number(),
                        runner.newQuery(call),
                        query -> probes.checkForwardedKey(
                                query, connectors.resolve(call.body().caller(), null))));
        bus.serve(CoordinatorClient.STATUS, call -> background.status(call.body()));
        bus.serve(CoordinatorClient.STATE, call -> Future.succeededFuture(background.state(call.body())));
        bus.serve(CoordinatorClient.LOG, call -> Future.succeededFuture(log(call.body())));
        bus.serve(
                CoordinatorClient.DOWNLOAD,
                call -> Future.succeededFuture(
                        exports.open(call.body().fileName(), call.body().caller())));
        bus.serveCommand(
                CoordinatorClient.CANCEL,
                call -> runner.admission
                        .find(call.number())
                        .ifPresent(query -> query.cancellation().cancel(call.body())));
        bus.serveCommand(CoordinatorClient.CANCEL_ALL, call -> cancelAll());
        bus.serve(CoordinatorClient.DRAIN, call -> background.drain());
        timers.setPeriodic(EXPIRY_CHECK_MILLIS, timer -> {
            fetchCache.dropExpired();
            exports.deleteExpired();
            runner.history.dropResultsEndedBefore(timers.nanoTime() - FetchCache.MAX_AGE.toNanos());
        });
        vertx.setPeriodic(LOCAL_EXPORT_CHECK_MILLIS, timer -> exports.deleteExpiredLocalFiles());
        return exports.deleteExpiredLocalFiles().otherwiseEmpty();
    }

    private void serveQueries() {
        bus.serve(
                CoordinatorClient.ANSWER,
                call -> run(
                        call,
                        QueryRunner.kindOf(call.body()),
                        call.body().statement(),
                        query -> answer(query, call.body())));
        bus.serve(
                CoordinatorClient.RENDER,
                call -> run(
                        call,
                        QueryRunner.kindOf(call.body()),
                        call.body().query().statement(),
                        query -> render(query, call.body())));
        bus.serve(CoordinatorClient.RENDER_OR_BACKGROUND, background::runOrMove);
        bus.serve(CoordinatorClient.SUBMIT, background::submit);
        bus.serve(
                CoordinatorClient.VALIDATE,
                call -> run(call, Kind.DEFINE, call.body().statement(), query -> validate(query, call.body())));
    }

    @Override
    public Future<?> stop() {
        cancelAll();
        return fetchCache.dropAll();
    }

    private void cancelAll() {
        Failure stopping = new Failure(CANCELLED, "The service is stopping. Try again.");
        runner.admission.all().forEach(query -> query.cancellation().cancel(stopping));
    }

    private <R> Future<R> run(
            CoordinatorClient.Call<? extends Requests.AdmissionRequest> call,
            Kind kind,
            CallerSql statement,
            Function<RunningQuery, Future<R>> work) {
        return runner.run(call.number(), runner.newQuery(call), kind, statement, work);
    }

    private Future<ObjectNode> render(RunningQuery query, Requests.ToolQuery request) {
        query.mayNeedConsent = request.query() instanceof Requests.Execute execute
                && execute.window().isFullScan()
                && execute.consent() == Requests.FullScanConsent.CAN_ASK
                && connectorOf(query, execute).config().fullScan() == ConnectorConfig.FullScanPolicy.ASK;
        if (request instanceof Requests.Explain explain) {
            FetchRun run = fetchRun(query, explain.query());
            return explain.analyze() ? run.analyze() : run.explain();
        }
        return answer(query, request.query()).map(((Requests.Render) request).render());
    }

    private Future<QueryResult> answer(RunningQuery query, Requests.Query request) {
        Supplier<Future<QueryResult>> evaluate = () -> request instanceof Requests.Execute execute
                ? fetchRun(query, execute).answer()
                : followUp(query, (Requests.FollowUp) request);
        return request.rows() instanceof Export export ? exports.write(query, export, evaluate) : evaluate.get();
    }

    private Future<Void> validate(RunningQuery query, Requests.Validate request) {
        return query.runWithoutRecords(engine, new PlanningTasks.Guard(request.statement(), Definitions.NONE))
                .mapEmpty();
    }

    private ObjectNode log(Requests.Log request) {
        String id = request.queryId();
        return id == null
                ? runner.history.list(request.caller())
                : runner.history.find(id, request.caller()).logJson();
    }

    /** Records the connector's name before it is resolved, so that the audit line of a refused query has it too. */
    private static void recordRequestedConnector(RunningQuery query, @Nullable String name) {
        query.timeline.setTarget(name != null && name.matches(ConnectorConfig.NAME_PATTERN) ? name : null, null);
    }

    private ConnectorRegistry.Registration connectorOf(RunningQuery query, Requests.Execute request) {
        recordRequestedConnector(query, request.connectorName());
        ConnectorRegistry.Registration connector = connectors.resolve(request.caller(), request.connectorName());
        query.timeline.setTarget(connector.name(), null);
        return connector;
    }

    private FetchRun fetchRun(RunningQuery query, Requests.Execute request) {
        ConnectorRegistry.Registration connector = connectorOf(query, request);
        return new FetchRun(
                query,
                request,
                connector,
                fetchCache,
                connectors.definitionsOf(connector),
                engine,
                settings.limits().wholeWindowRecords());
    }

    private Future<QueryResult> followUp(RunningQuery query, Requests.FollowUp request) {
        // A fetch_id identifies its connector, so a request with an explicit fetch_id needs no proxy_name.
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
                        connectors.loadError(request.caller()),
                        AvailableLookups.find(query, engine));
    }

    private Future<DoctorReport> diagnose(CoordinatorClient.Call<Requests.Diagnose> call) {
        Requests.Diagnose request = call.body();
        RunningQuery query = runner.newQuery(call, DoctorRun.DEADLINE);
        recordRequestedConnector(query, request.connectorName());
        return runner.admission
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
