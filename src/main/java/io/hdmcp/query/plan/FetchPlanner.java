package io.hdmcp.query.plan;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;
import static java.util.stream.Collectors.joining;

import io.hdmcp.connector.Catalog;
import io.hdmcp.connector.flows.StandardFlows;
import io.hdmcp.engine.FetchWorkspace;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.request.Requests;
import io.hdmcp.query.run.ConnectorRegistry;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.query.run.StallTracker;
import io.hdmcp.sql.Definitions;
import io.hdmcp.sql.StatementContext;
import io.hdmcp.sql.guard.SqlGuard;
import io.vertx.core.Future;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Runs the steps of a query that come before any record is transferred. Every check that does not need the records
 * happens here, so that a refused query costs no transfer.
 */
public final class FetchPlanner {
    private final RunningQuery running;
    private final Requests.Execute request;
    private final ConnectorRegistry.Registration connector;
    private final FetchWorkspace workspace;
    private final PushdownPlanner pushdown;
    private final List<String> notes = new ArrayList<>();
    private TimeWindow window;

    /** The views and networks of proxies.yaml, plus the catalog's flow views once the catalog has been read. */
    private Definitions definitions;
    /** Empty unless the statement reads information_schema or the like. */
    private List<Dataset> catalogDatasets = List.of();

    private boolean hasUnlistedPivot;

    public FetchPlanner(
            RunningQuery running,
            Requests.Execute request,
            ConnectorRegistry.Registration connector,
            Definitions definitions,
            FetchWorkspace workspace,
            PushdownPlanner pushdown) {
        this.definitions = definitions;
        this.running = running;
        this.request = request;
        this.connector = connector;
        this.workspace = workspace;
        this.pushdown = pushdown;
        this.window = request.window().resolve(running.now);
        running.timeline.setTarget(connector.name(), window);
    }

    /**
     * Plans the fetch and passes the plan to {@code use}. Both happen under one permit from the connector's queue, so
     * that the list of batches is still current when it is used.
     *
     * @param onFullScan runs for a full scan before any request is sent to the connector, and may throw to refuse it
     */
    public <T> Future<T> planAndRun(Runnable onFullScan, Function<FetchPlan, Future<T>> use) {
        if (request.window().endsAfter(running.now)) {
            notes.add("end_time was in the future, so the window ends now.");
        }
        return guard().compose(references -> {
            List<String> tables = references.tables();
            hasUnlistedPivot = references.hasUnlistedPivot();
            if (tables.isEmpty() && !references.readsCatalog()) {
                return plan(List.of()).compose(use);
            }
            if (window.isFullScan() && !tables.isEmpty()) {
                onFullScan.run();
            }
            running.enterPhase(QueryPhase.QUEUED, "waiting for its datasets to be imported");
            return connector
                    .instance()
                    .awaitDatasets(
                            running.context,
                            name -> references.readsCatalog()
                                    || request.statement().flowSource() != null
                                    || tables.stream()
                                            .map(SqlNames::foldCase)
                                            .anyMatch(SqlNames.foldCase(name)::equals))
                    .compose(ready -> planWithPermit(references, use));
        });
    }

    private Future<SqlGuard.References> guard() {
        return running.runInEngine(
                workspace,
                new PlanningTasks.Guard(
                        request.statement(),
                        definitions.usedBy(request.statement().sql())));
    }

    /** Adds the catalog's flow views to the definitions, and returns the datasets that the statement then reads. */
    private Future<List<Dataset>> resolve(SqlGuard.References references, Catalog catalog) {
        definitions = definitions.withViews(catalog.flowViews());
        String flowSource = request.statement().flowSource();
        if (flowSource != null) {
            definitions = definitions.withFlows(StandardFlows.choose(flowSource, catalog, definitions.views()));
        }
        boolean hasMoreViews = flowSource != null
                || catalog.flowViews().stream()
                        .anyMatch(view -> references.tables().stream().anyMatch(view::isNamed));
        return (hasMoreViews ? guard() : Future.succeededFuture(references))
                .map(expanded ->
                        TableResolver.inCatalog(expanded.tables(), catalog, definitions.viewNames(), connector.name()));
    }

    /** The definitions for follow-ups on a fetch of these datasets. */
    public Definitions definitionsFor(List<Dataset> fetched) {
        return new Definitions(
                null,
                definitions.views().stream()
                        .filter(view -> view.flows() == null
                                || fetched.stream()
                                        .map(Dataset::name)
                                        .anyMatch(view.flows().dataset()::equals))
                        .toList(),
                definitions.networks());
    }

    private <T> Future<T> planWithPermit(SqlGuard.References references, Function<FetchPlan, Future<T>> use) {
        String queueDescription = "waiting behind other fetches from Proxy '" + connector.name() + "'";
        running.enterPhase(QueryPhase.QUEUED, queueDescription);
        Runnable queued = running.timeline.stalls.begin(StallTracker.Cause.QUEUE, queueDescription);
        return connector.fetchQueue().run(running.share(), running.cancellation(), () -> {
            queued.run();
            running.enterPhase(QueryPhase.PLANNING, "waiting for Proxy '" + connector.name() + "'");
            return connector
                    .instance()
                    .catalog(running.context)
                    .compose(catalog -> resolve(references, catalog).compose(datasets -> {
                        datasets.forEach(dataset -> notes.addAll(catalog.notesFor(dataset)));
                        catalogDatasets = references.readsCatalog() ? catalog.tables() : List.of();
                        return plan(datasets);
                    }))
                    .compose(use);
        });
    }

    private Future<FetchPlan> plan(List<Dataset> datasets) {
        widenToWholeBatches(datasets);
        if (hasUnlistedPivot) {
            notes.add(
                    "A PIVOT with no IN list can be checked and planned only once its tables have been fetched, so nothing is pushed to the store.");
        }
        return (hasUnlistedPivot
                        ? prepare(readingAllOf(datasets), Definitions.NONE, datasets)
                        : prepare(request.statement(), definitions, datasets))
                .compose(prepared -> {
                    notes.addAll(hasUnlistedPivot ? List.of() : prepared.notes());
                    List<DatasetRead> reads = new ArrayList<>();
                    Future<?> listed = Future.succeededFuture();
                    for (Dataset dataset : datasets) {
                        listed = listed.compose(
                                        previous -> connector.instance().select(running.context, dataset, window))
                                .map(whole -> reads.add(DatasetRead.of(dataset, whole)));
                    }
                    return listed.map(all ->
                            new FetchPlan(prepared.statement(), hasUnlistedPivot, window, reads, List.copyOf(notes)));
                })
                .compose(pushdown::plan);
    }

    private Future<PlanningTasks.Prepared> prepare(CallerSql statement, Definitions visible, List<Dataset> datasets) {
        return running.runInEngine(
                workspace,
                new PlanningTasks.Prepare(
                        statement,
                        datasets,
                        catalogDatasets,
                        new StatementContext(running.now, window, visible.usedBy(statement.sql()))));
    }

    /**
     * Returns a placeholder that references every dataset. It replaces a statement whose columns are unknown until the
     * records have been loaded.
     */
    private static CallerSql readingAllOf(List<Dataset> datasets) {
        return new CallerSql(
                datasets.stream()
                        .map(dataset -> ", (SELECT count(*) FROM " + SqlNames.quoted(dataset.name()) + ")")
                        .collect(joining("", "SELECT 0", "")),
                null,
                Map.of());
    }

    /** Returns the plan with its final statement, and adds that statement's notes to {@code resultNotes}. */
    public Future<FetchPlan> afterLoading(FetchPlan plan, List<String> resultNotes) {
        if (!plan.isProvisional()) {
            return Future.succeededFuture(plan);
        }
        return prepare(request.statement(), definitions, plan.datasets()).map(prepared -> {
            resultNotes.addAll(prepared.notes());
            return new FetchPlan(prepared.statement(), false, window, plan.reads(), plan.notes());
        });
    }

    /**
     * Widens the window to batch boundaries if a dataset can only be selected in whole batches. All datasets get the
     * same widened window, so that a join compares the same period on both sides.
     */
    private void widenToWholeBatches(List<Dataset> datasets) {
        BigInteger common = datasets.stream()
                .filter(Dataset::needsWholeBatches)
                .map(dataset -> BigInteger.valueOf(dataset.batchSeconds()))
                .reduce(BigInteger.ONE, (a, b) -> a.multiply(b).divide(a.gcd(b)));
        if (common.bitLength() > Integer.SIZE) {
            throw new Failure(
                    INVALID_SQL,
                    "These datasets are read in whole batches, and their batch lengths have no usable common window. Query them one at a time.");
        }
        TimeWindow widened = window.widenedTo(common.longValue());
        if (!widened.equals(window)) {
            notes.add("A dataset here has no time in its records, so the window was widened to whole batches: "
                    + widened + ".");
            window = widened;
            running.timeline.setTarget(connector.name(), window);
        }
    }
}
