package io.hdmcp.query;

import static io.hdmcp.failure.Code.BUSY;
import static io.hdmcp.failure.Code.CANCELLED;
import static io.hdmcp.failure.Code.NO_FETCH;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.access.Caller;
import io.hdmcp.bus.Bus;
import io.hdmcp.config.ProxyConfig;
import io.hdmcp.config.ProxyList;
import io.hdmcp.config.Settings;
import io.hdmcp.engine.Engine;
import io.hdmcp.failure.Failure;
import io.hdmcp.source.Errand;
import io.hdmcp.source.Source;
import io.hdmcp.sql.GuardedQuery;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The verticle that every query passes through, whatever its door: admission, the deadline, and cancelling. */
public final class Coordinator extends VerticleBase {
    private static final Logger LOG = LoggerFactory.getLogger(Coordinator.class);
    private static final long EXPIRY_CHECK_MILLIS = 1000;

    private final Bus bus;
    private final Engine engine;
    private final Settings.Limits limits;
    private final Clock clock;
    private final Proxies proxies;
    private final HeldFetches held;
    private final Map<Long, RunningQuery> running = new HashMap<>();

    public Coordinator(Bus bus, Engine engine, Settings settings, Clock clock, Function<ProxyConfig, Source> connect) {
        this.bus = bus;
        this.engine = engine;
        this.limits = settings.limits();
        this.clock = clock;
        this.proxies = new Proxies(connect);
        // The other half is for the queries' own sorts, joins and groups.
        this.held = new HeldFetches(settings.memory().bytes() / 2, limits.fetchTtl(), System::nanoTime);
    }

    @Override
    public Future<?> start() {
        bus.obey(ProxyList.CHANGED, list -> proxies.apply(list).forEach(this::probe));
        bus.serve(
                Queries.EXECUTE,
                call -> admit(
                        call.number(), call.body().caller(), call.body().qos(), query -> execute(query, call.body())));
        bus.serve(
                Queries.FOLLOW_UP,
                call -> admit(
                        call.number(),
                        call.body().caller(),
                        Errand.DEFAULT_QOS,
                        query -> followUp(query, call.body())));
        bus.serve(
                Queries.DESCRIBE,
                call -> admit(
                        call.number(),
                        call.body().caller(),
                        Errand.DEFAULT_QOS,
                        query -> describe(query, call.body())));
        bus.obey(
                Queries.CANCEL,
                call -> Optional.ofNullable(running.get(call.number()))
                        .ifPresent(query -> query.cancellation().cancel(call.body())));
        vertx.setPeriodic(EXPIRY_CHECK_MILLIS, timer -> held.dropExpired());
        return Future.succeededFuture();
    }

    @Override
    public Future<?> stop() {
        Failure stopping = new Failure(CANCELLED, "The service is stopping. Try again when it is back.");
        List.copyOf(running.values()).forEach(query -> query.cancellation().cancel(stopping));
        return held.dropAll();
    }

    /** The caller is answered as soon as the query is cancelled, but it keeps its place until its work has stopped. */
    private <R> Future<R> admit(long number, Caller caller, int qos, Function<RunningQuery, Future<R>> work) {
        if (running.size() >= limits.maxQueries()) {
            throw new Failure(
                    BUSY, running.size() + " queries are running or queued (HD_MCP_MAX_QUERIES). Try again shortly.");
        }
        RunningQuery query = new RunningQuery(vertx, caller, qos, limits.queryTimeout(), clock);
        running.put(number, query);
        return query.cancellation().race(query.run(work).andThen(ended -> running.remove(number)));
    }

    private Future<Answer> execute(RunningQuery query, Requests.Execute request) {
        return FetchRun.start(query, request, proxies.named(request.proxyName()), held, engine);
    }

    private Future<Answer> followUp(RunningQuery query, Requests.FollowUp request) {
        // A fetch_id names its own Proxy.
        Proxies.Proxy named =
                request.proxyName() != null || request.implicit() ? proxies.named(request.proxyName()) : null;
        return held.use(request.fetchId(), request.caller(), fetch -> {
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
            query.enter("evaluating the SQL, or waiting for an earlier query on the same fetch");
            return fetch.workspace()
                    .run(query.cancellation(), tables -> {
                        GuardedQuery guarded = GuardedQuery.parse(request.sql(), tables.parser());
                        return tables.evaluate(
                                guarded.executable(tables.parser(), TableNames.inFetch(guarded, fetch)),
                                request.rows());
                    })
                    .map(result -> query.answer(result, fetch, List.of()));
        });
    }

    private Future<ObjectNode> describe(RunningQuery query, Requests.Describe request) {
        List<Proxies.Proxy> asked =
                request.proxyName() == null ? proxies.all() : List.of(proxies.named(request.proxyName()));
        return new Describer(query, request.dataset()).describe(asked, proxies.problem());
    }

    /** Only for the operator's log. Nothing waits for it, and every later call asks the Proxy afresh. */
    private void probe(Proxies.Proxy proxy) {
        RunningQuery probe =
                new RunningQuery(vertx, Caller.ANONYMOUS, Errand.DEFAULT_QOS, limits.queryTimeout(), clock);
        probe.enter("waiting for the schema");
        probe.run(started -> proxy.source().catalog(probe.errand))
                .onFailure(cause -> LOG.warn("Proxy '{}' is not usable yet: {}", proxy.name(), cause.getMessage()))
                .onSuccess(catalog -> {
                    LOG.info("Proxy '{}' has datasets: {}", proxy.name(), TableNames.listed(catalog.names()));
                    catalog.unusable()
                            .forEach((name, why) ->
                                    LOG.warn("Dataset '{}' of Proxy '{}' cannot be used: {}", name, proxy.name(), why));
                });
    }
}
