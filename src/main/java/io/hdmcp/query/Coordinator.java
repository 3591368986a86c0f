package io.hdmcp.query;

import static io.hdmcp.failure.Code.BUSY;
import static io.hdmcp.failure.Code.CANCELLED;
import static io.hdmcp.failure.Code.NO_FETCH;
import static io.hdmcp.failure.Code.REFUSED;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.access.Caller;
import io.hdmcp.access.Policy;
import io.hdmcp.access.Secrets;
import io.hdmcp.bus.Bus;
import io.hdmcp.config.AccessSettings;
import io.hdmcp.config.ProxyConfig;
import io.hdmcp.config.ProxyList;
import io.hdmcp.config.Settings;
import io.hdmcp.doctor.Diagnosis;
import io.hdmcp.engine.Engine;
import io.hdmcp.engine.Workspace;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import io.hdmcp.query.LoggedQuery.Kind;
import io.hdmcp.query.RunningQuery.Deadline;
import io.hdmcp.source.Errand;
import io.hdmcp.source.Source;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Timer;
import io.vertx.core.VerticleBase;
import io.vertx.core.Vertx;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The verticle that every query passes through, whatever its door: admission, the deadline, and cancelling. */
public final class Coordinator extends VerticleBase {
    private static final Logger LOG = LoggerFactory.getLogger(Coordinator.class);
    private static final long EXPIRY_CHECK_MILLIS = 1000;
    private static final int MAX_ACCESS_CHECKS = 2000;
    private static final long KEY_WARNING_SECONDS = 10;
    private static final Duration KEY_PATIENCE = Duration.ofSeconds(10);
    private static final Deadline BACKGROUND =
            new Deadline(Duration.ofMinutes(15), "the limit for background and stream queries", true);

    private final Bus bus;
    private final Engine engine;
    private final Settings settings;
    private final Deadline foreground;
    private final Clock clock;
    private final Proxies proxies;
    private final HeldFetches held;
    private final Admission admission;
    /** Apart, as anyone can ask for one and must not take a query's place. */
    private final Admission accessChecks;

    private final Policy policy;
    private long nextKeyWarning;
    private final History history = new History();

    public Coordinator(
            Vertx vertx,
            Bus bus,
            Engine engine,
            Settings settings,
            Clock clock,
            Function<ProxyConfig, Source> connect) {
        this.bus = bus;
        this.engine = engine;
        this.settings = settings;
        Settings.Limits limits = settings.limits();
        this.foreground = new Deadline(limits.queryTimeout(), "HD_MCP_QUERY_TIMEOUT", false);
        this.clock = clock;
        this.proxies = new Proxies(vertx, connect);
        this.admission = new Admission(limits.maxQueries());
        this.accessChecks = new Admission(MAX_ACCESS_CHECKS);
        this.policy = new Policy(settings.access());
        // The other half is for the queries' own sorts, joins and groups.
        this.held = new HeldFetches(settings.memory().bytes() / 2, limits.fetchTtl(), System::nanoTime);
    }

    @Override
    public Future<?> start() {
        bus.obey(ProxyList.CHANGED, list -> proxies.apply(list).forEach(this::probe));
        bus.serve(
                Queries.EXECUTE,
                call -> logged(
                        call,
                        Kind.FETCH,
                        call.body().statement(),
                        query -> fetchRun(query, call.body()).answer()));
        bus.serve(
                Queries.EXPLAIN,
                call -> logged(
                        call, Kind.EXPLAIN, call.body().query().statement(), query -> explain(query, call.body())));
        bus.serve(
                Queries.FOLLOW_UP,
                call -> logged(call, Kind.FOLLOW_UP, call.body().statement(), query -> followUp(query, call.body())));
        bus.serve(Queries.SUBMIT, this::submit);
        bus.serve(Queries.DESCRIBE, call -> unlogged(admission, call, query -> describe(query, call.body())));
        bus.serve(
                Queries.DIAGNOSE,
                call -> admission.run(
                        call.number(), newQuery(call, Examination.DEADLINE), query -> diagnose(query, call.body())));
        bus.serve(
                Queries.GUARD,
                call -> logged(call, Kind.DEFINE, call.body().statement(), query -> guard(query, call.body())));
        bus.serve(Queries.ACCESS, call -> unlogged(accessChecks, call, this::checkAccess));
        bus.serve(Queries.STATUS, call -> status(call.body()));
        bus.serve(Queries.LOG, call -> Future.succeededFuture(log(call.body())));
        bus.obey(
                Queries.CANCEL,
                call -> admission
                        .find(call.number())
                        .ifPresent(query -> query.cancellation().cancel(call.body())));
        vertx.setPeriodic(EXPIRY_CHECK_MILLIS, timer -> {
            held.dropExpired();
            history.dropResultsEndedBefore(System.nanoTime() - HeldFetches.MAX_AGE.toNanos());
        });
        return Future.succeededFuture();
    }

    @Override
    public Future<?> stop() {
        Failure stopping = new Failure(CANCELLED, "The service is stopping. Try again when it is back.");
        admission.all().forEach(query -> query.cancellation().cancel(stopping));
        return held.dropAll();
    }

    private RunningQuery newQuery(Queries.Call<? extends Requests.Admitted> call, Deadline deadline) {
        return new RunningQuery(
                vertx,
                requireNonNullElseGet(call.streamId(), Secrets::next),
                call.body().caller(),
                call.body().qos(),
                deadline,
                clock,
                call.watcher());
    }

    private <R> Future<R> unlogged(
            Admission queue, Queries.Call<? extends Requests.Admitted> call, Function<RunningQuery, Future<R>> work) {
        return queue.run(call.number(), newQuery(call, foreground), work);
    }

    private <R> Future<R> logged(
            Queries.Call<? extends Requests.Admitted> call,
            Kind kind,
            Statement statement,
            Function<RunningQuery, Future<R>> work) {
        return logged(
                call.number(),
                newQuery(call, call.streamId() == null ? foreground : BACKGROUND),
                kind,
                statement,
                work);
    }

    /** Every statement passes here: the policy, admission, the history and the audit line. */
    private <R> Future<R> logged(
            long number, RunningQuery query, Kind kind, Statement statement, Function<RunningQuery, Future<R>> work) {
        LoggedQuery entry = history.begin(query, kind, statement);
        Optional<String> bar = statement.name() == null ? policy.barToSql(query.errand.caller()) : Optional.empty();
        Future<R> outcome = bar.isPresent()
                ? Future.failedFuture(new Failure(REFUSED, bar.get()))
                : admission.run(number, query, work);
        return outcome.andThen(ended -> {
            Failure failure = ended.failed() ? Failure.from(ended.cause()) : null;
            history.end(entry, failure, kind == Kind.BACKGROUND ? (JsonNode) ended.result() : null);
            Audit.record(query, kind, statement, failure);
        });
    }

    /** Where a person may have to be asked, the receipt waits until that is known, so that this call can ask. */
    private Future<ObjectNode> submit(Queries.Call<Requests.Submit> call) {
        Requests.Execute request = call.body().query();
        Promise<Void> accepted = Promise.promise();
        RunningQuery query = new RunningQuery(
                vertx, Secrets.next(), request.caller(), request.qos(), BACKGROUND, clock, progress -> {
                    if (progress.phase() == Phase.FETCHING) {
                        accepted.tryComplete();
                    }
                });
        logged(call.number(), query, Kind.BACKGROUND, request.statement(), started -> {
                    FetchRun run = fetchRun(started, request);
                    if (!run.mayAsk()) {
                        accepted.tryComplete();
                    }
                    return run.answer().map(call.body().render()).map(Json::written);
                })
                .onComplete(ended -> {
                    if (ended.cause() instanceof Failure failure
                            && (failure instanceof FullScanQuestion || failure.code() == BUSY)) {
                        accepted.tryFail(failure);
                    } else {
                        accepted.tryComplete();
                    }
                });

        Timer patience = vertx.timer(foreground.timeout().toMillis());
        patience.onSuccess(late -> query.cancellation()
                .cancel(new Failure(
                        BUSY, "The size of the full scan could not be found in time to ask the person. Try again.")));
        return accepted.future()
                .andThen(known -> patience.cancel())
                .map(known -> history.find(query.id, request.caller()).receipt());
    }

    private Future<Void> guard(RunningQuery query, Requests.Guard request) {
        Workspace workspace = engine.newWorkspace();
        return query.inEngine(workspace, tables -> request.statement().guarded(tables.parser()))
                .eventually(workspace::close)
                .mapEmpty();
    }

    private Future<Void> checkAccess(RunningQuery query) {
        Proxies.Proxy proxy = proxies.named(query.errand.caller(), null);
        Caller caller = query.errand.caller();
        if (caller.key() == null) {
            return Future.succeededFuture();
        }
        // With no time left to retry in, or a bad key could multiply the load on a Proxy that is shedding it.
        return query.briefly(
                        proxy,
                        KEY_PATIENCE,
                        errand -> proxy.source()
                                .catalog(new Errand(
                                        caller,
                                        errand.qos(),
                                        System.nanoTime(),
                                        errand.cancellation(),
                                        errand.trace())))
                .onFailure(cause -> {
                    if (Failure.from(cause).code() != REFUSED && query.now >= nextKeyWarning) {
                        nextKeyWarning = query.now + KEY_WARNING_SECONDS;
                        LOG.warn("A forwarded key could not be checked: {}", cause.getMessage());
                    }
                })
                .mapEmpty();
    }

    private Future<ObjectNode> status(Requests.Status request) {
        LoggedQuery entry = history.find(request.queryId(), request.caller());
        if (request.cancel()) {
            entry.cancel();
        }
        return entry.awaitEnd(vertx, request.patience()).map(over -> entry.status());
    }

    private ObjectNode log(Requests.Log request) {
        String id = request.queryId();
        return id == null
                ? history.list(request.caller())
                : history.find(id, request.caller()).log();
    }

    private FetchRun fetchRun(RunningQuery query, Requests.Execute request) {
        // First as it was asked for, for the audit line of a refusal.
        query.timeline.concern(
                requireNonNullElse(request.proxyName(), "").matches(ProxyConfig.NAME) ? request.proxyName() : null,
                null);
        Proxies.Proxy proxy = proxies.named(request.caller(), request.proxyName());
        query.timeline.concern(proxy.name(), null);
        return new FetchRun(
                query, request, proxy, held, engine, settings.limits().wholeWindowRecords());
    }

    private Future<ObjectNode> explain(RunningQuery query, Requests.Explain request) {
        FetchRun run = fetchRun(query, request.query());
        return request.analyze() ? run.analyze() : run.explain();
    }

    private Future<Answer> followUp(RunningQuery query, Requests.FollowUp request) {
        // A fetch_id names its own Proxy.
        Proxies.Proxy named = request.proxyName() != null || request.implicit()
                ? proxies.named(request.caller(), request.proxyName())
                : null;
        return held.use(request.fetchId(), request.caller(), query.cancellation(), fetch -> {
            if (!proxies.isCurrent(fetch.proxy())) {
                throw new Failure(
                        NO_FETCH,
                        "The Proxy of that fetch has been changed or removed. Fetch again with execute_hd_query.");
            }
            if (named != null && !named.equals(fetch.proxy())) {
                throw new Failure(
                        NO_FETCH,
                        "That fetch is from Proxy '" + fetch.proxy().name() + "', not '" + named.name()
                                + "'. Correct proxy_name, or fetch again with execute_hd_query.");
            }
            return FollowUp.answer(query, request, fetch);
        });
    }

    private Future<ObjectNode> describe(RunningQuery query, Requests.Describe request) {
        return new Describer(query, request.dataset())
                .describe(proxies.namedOrAll(request.caller(), request.proxyName()), proxies.problem(request.caller()));
    }

    private Future<Diagnosis> diagnose(RunningQuery query, Requests.Diagnose request) {
        return Examination.run(
                vertx,
                settings,
                query,
                proxies.namedOrAll(request.caller(), request.proxyName()),
                proxies.problem(request.caller()));
    }

    /** Only for the operator's log. Nothing waits for it, and every later call asks the Proxy afresh. */
    private void probe(Proxies.Proxy proxy) {
        RunningQuery probe = new RunningQuery(
                vertx, Secrets.next(), Caller.ANONYMOUS, Errand.DEFAULT_QOS, foreground, clock, Queries.UNWATCHED);
        probe.enter(Phase.PLANNING, "waiting for the schema");
        probe.run(started -> proxy.source().catalog(probe.errand))
                .onFailure(cause -> {
                    // Under forward we need no credential of our own.
                    if (!(settings.access().auth() instanceof AccessSettings.Forward
                            && Failure.from(cause).code() == REFUSED)) {
                        LOG.warn("Proxy '{}' is not usable yet: {}", proxy.name(), cause.getMessage());
                    }
                })
                .onSuccess(catalog -> {
                    LOG.info("Proxy '{}' has datasets: {}", proxy.name(), TableNames.listed(catalog.names()));
                    catalog.warnings().forEach(warning -> LOG.warn("Proxy '{}': {}", proxy.name(), warning));
                    catalog.unusable()
                            .forEach((name, why) ->
                                    LOG.warn("Dataset '{}' of Proxy '{}' cannot be used: {}", name, proxy.name(), why));
                });
    }
}
