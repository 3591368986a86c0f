package io.hdmcp.query.fetch;

import static io.hdmcp.model.error.ErrorCode.REFUSED;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.engine.Engine;
import io.hdmcp.engine.duckdb.ExplainPlan;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.plan.DatasetRead;
import io.hdmcp.query.plan.FetchPlan;
import io.hdmcp.query.plan.FetchPlanner;
import io.hdmcp.query.plan.PushdownPlanner;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.request.Requests;
import io.hdmcp.query.run.ConnectorRegistry;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.sql.Definitions;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs one query that needs a new fetch: plans it, and then either fetches and evaluates it or explains it. */
public final class FetchRun {
    private final RunningQuery running;
    private final Requests.Execute request;
    private final ConnectorRegistry.Registration connector;
    private final FetchCache fetchCache;
    private final FetchCache.Entry cacheEntry;
    private final long wholeWindowRecords;
    private final PushdownPlanner pushdown;
    private final Definitions definitions;
    private @Nullable FetchPlanner planner;
    private final Map<Dataset, QueryResult.FetchedTable> loadedTables = new HashMap<>();
    private long loadedBytes;
    private final List<String> notes = new ArrayList<>();

    private boolean awaitsConsent;

    private record LoadedFetch(FetchPlan plan, Fetch fetch) {}

    public FetchRun(
            RunningQuery running,
            Requests.Execute request,
            ConnectorRegistry.Registration connector,
            FetchCache fetchCache,
            Definitions definitions,
            Engine engine,
            long wholeWindowRecords) {
        this.running = running;
        this.request = request;
        this.connector = connector;
        this.definitions = definitions;
        this.fetchCache = fetchCache;
        this.cacheEntry = fetchCache.open(engine.newWorkspace(), request.caller(), running.cancellation());
        this.wholeWindowRecords = wholeWindowRecords;
        this.pushdown =
                new PushdownPlanner(running, cacheEntry.workspace, wholeWindowRecords, fetchCache.budgetBytes());
    }

    public Future<QueryResult> answer() {
        return withCacheEntry(() -> fetch().compose(loaded -> running.runInEngine(
                        cacheEntry.workspace,
                        new EvaluationTasks.Evaluate(
                                loaded.plan().statementToRun(), request.rows().output()),
                        request.rows())
                .map(result -> publish(loaded.fetch())
                        .toResult(running, result, loaded.plan().statement().usesCurrentTime(), notes))));
    }

    /** Explains the query without fetching any records. */
    public Future<ObjectNode> explain() {
        return withCacheEntry(() -> planner()
                .planAndRun(() -> {}, Future::succeededFuture)
                .compose(plan -> (plan.isProvisional()
                                ? Future.succeededFuture(new ExplainPlan(List.of()))
                                : enginePlan(plan, false))
                        .compose(operators -> report(plan, report -> report.json(operators, plan.notes())))));
    }

    public Future<ObjectNode> analyze() {
        return withCacheEntry(() -> fetch().compose(loaded -> {
            long fetchMillis = running.elapsedMillis();
            return enginePlan(loaded.plan(), true)
                    .compose(measured -> {
                        long evaluateMillis = running.elapsedMillis() - fetchMillis;
                        return report(
                                loaded.plan(),
                                report -> report.withMeasurements(loaded.fetch(), fetchMillis, evaluateMillis)
                                        .json(measured, notes));
                    })
                    .onSuccess(explained -> publish(loaded.fetch()));
        }));
    }

    private Future<ExplainPlan> enginePlan(FetchPlan plan, boolean analyze) {
        return running.runInEngine(
                cacheEntry.workspace, new EvaluationTasks.Explain(plan.statementToRun(), plan.tables(), analyze));
    }

    private Future<ObjectNode> report(FetchPlan plan, Function<ExplainReport, ObjectNode> render) {
        return pushdown.withRequirements(
                plan, needs -> render.apply(new ExplainReport(plan, needs, wholeWindowRecords, running.now)));
    }

    private <T> Future<T> withCacheEntry(Supplier<Future<T>> work) {
        return Future.succeededFuture()
                .compose(begun -> work.get())
                // Cancelling the query stops the chunks that are still queued behind the one that failed.
                .recover(cause -> {
                    Failure failure = Failure.from(cause, running.id);
                    running.cancellation().cancel(failure);
                    return Future.failedFuture(failure);
                })
                .andThen(ended -> fetchCache.release(cacheEntry, running.cancellation()));
    }

    private FetchPlanner planner() {
        if (planner == null) {
            planner = new FetchPlanner(running, request, connector, definitions, cacheEntry.workspace, pushdown);
        }
        return planner;
    }

    private Future<LoadedFetch> fetch() {
        return planner()
                .planAndRun(this::checkFullScan, this::load)
                .compose(loaded ->
                        planner().afterLoading(loaded.plan(), notes).map(plan -> new LoadedFetch(plan, loaded.fetch())))
                .compose(loaded -> new CoverageNotes(
                                running, connector, loaded.plan().window())
                        .of(loaded.fetch().tables())
                        .map(coverage -> {
                            notes.addAll(coverage);
                            CoverageNotes.forCurrentTimeUse(
                                            loaded.plan().statement(),
                                            loaded.plan().window(),
                                            running.now)
                                    .ifPresent(notes::add);
                            running.enterPhase(QueryPhase.EVALUATING, "evaluating the SQL");
                            return loaded;
                        }));
    }

    private Future<LoadedFetch> load(FetchPlan plan) {
        if (awaitsConsent) {
            throw new FullScanConsentRequired(connector.name(), plan);
        }
        notes.addAll(plan.notes());
        running.timeline.setEstimatedRecords(plan.estimatedRecords());
        running.enterPhase(QueryPhase.FETCHING, "fetching records from Proxy '" + connector.name() + "'");
        List<Dataset> lists =
                plan.shortLists().stream().map(DatasetRead::dataset).toList();
        return (lists.isEmpty()
                        ? Future.succeededFuture(plan)
                        : load(plan, lists::contains)
                                .compose(rest -> pushdown.narrowByLists(rest, List.copyOf(loadedTables.values()))))
                .compose(narrowed -> load(narrowed, dataset -> !lists.contains(dataset)))
                .map(used -> new LoadedFetch(
                        used,
                        new Fetch(
                                cacheEntry.id,
                                request.caller(),
                                connector,
                                cacheEntry.workspace,
                                used.window(),
                                running.now,
                                planner().definitionsFor(used.datasets()),
                                used.datasets().stream().map(loadedTables::get).toList())));
    }

    /**
     * Loads some of the plan's datasets. A failed load may be retried with another plan, so this returns the plan that
     * succeeded.
     */
    private Future<FetchPlan> load(FetchPlan plan, Predicate<Dataset> which) {
        running.timeline.setEstimatedRecords(plan.estimatedRecords());
        List<DatasetRead> reads =
                plan.reads().stream().filter(read -> which.test(read.dataset())).toList();
        FetchLoader loader = new FetchLoader(fetchCache, cacheEntry, running, plan.window(), reads, loadedBytes);
        return loader.load(notes)
                .compose(
                        tables -> {
                            tables.forEach(table -> loadedTables.put(table.dataset(), table));
                            loadedBytes = loader.totalBytes();
                            return Future.succeededFuture(plan);
                        },
                        cause -> loader.mayBeRepeated()
                                ? pushdown.afterFailure(plan, reads, cause).compose(other -> load(other, which))
                                : Future.failedFuture(cause));
    }

    private void checkFullScan() {
        ConnectorConfig.FullScanPolicy policy = connector.config().fullScan();
        boolean mustAsk = policy == ConnectorConfig.FullScanPolicy.ASK;
        Requests.FullScanConsent consent = request.consent();
        if (policy == ConnectorConfig.FullScanPolicy.REFUSE
                || (mustAsk && consent == Requests.FullScanConsent.CANNOT_ASK)) {
            String rule = mustAsk ? "allows only if a person agrees, and nobody can be asked here" : "refuses";
            throw new Failure(
                    REFUSED,
                    "With no start time this query is a full scan, which Proxy '" + connector.name() + "' " + rule
                            + " (full_scan in proxies.yaml; the value acknowledge would allow it). Pass last_seconds or start_time.");
        }
        awaitsConsent = consent == Requests.FullScanConsent.ALWAYS_ASK
                || (mustAsk && consent == Requests.FullScanConsent.CAN_ASK);
        notes.add("No start was given, so this was a full scan of all records up to the end of the window. "
                + (consent == Requests.FullScanConsent.GIVEN
                        ? "The person agreed to it."
                        : "Give a start time to read fewer."));
    }

    private Fetch publish(Fetch fetch) {
        fetchCache.publish(cacheEntry, fetch);
        return fetch;
    }
}
