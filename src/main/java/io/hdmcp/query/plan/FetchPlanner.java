package io.hdmcp.query.plan;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import io.hdmcp.engine.FetchWorkspace;
import io.hdmcp.engine.duckdb.DuckDbSession;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.request.Requests;
import io.hdmcp.query.run.ConnectorRegistry;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.query.run.StallTracker;
import io.hdmcp.sql.ExecutableStatement;
import io.hdmcp.sql.GuardedQuery;
import io.hdmcp.sql.pushdown.ScanRequirement;
import io.vertx.core.Future;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The steps of a query before any record moves. Whatever can be refused is refused here. */
public final class FetchPlanner {
    private final RunningQuery running;
    private final Requests.Execute request;
    private final ConnectorRegistry.Registration connector;
    private final FetchWorkspace workspace;
    private final long wholeWindowRecords;
    private final long maxFetchBytes;
    private final List<String> notes = new ArrayList<>();
    private TimeWindow window;

    /** Worked out on first use, by a worker. */
    private @Nullable List<ScanRequirement> requirements;

    public FetchPlanner(
            RunningQuery running,
            Requests.Execute request,
            ConnectorRegistry.Registration connector,
            FetchWorkspace workspace,
            long wholeWindowRecords,
            long maxFetchBytes) {
        this.running = running;
        this.request = request;
        this.connector = connector;
        this.workspace = workspace;
        this.wholeWindowRecords = wholeWindowRecords;
        this.maxFetchBytes = maxFetchBytes;
        this.window = request.window().resolve(running.now);
        running.timeline.setTarget(connector.name(), window);
    }

    /**
     * Plans the fetch and passes the plan to {@code use}. Both happen under one permit from the connector's queue, so
     * that the listing is still fresh when it is used.
     *
     * @param onFullScan may refuse a full scan, before the connector is asked anything
     */
    public <T> Future<T> planAndRun(Runnable onFullScan, Function<FetchPlan, Future<T>> use) {
        if (request.window().endsAfter(running.now)) {
            notes.add("end_time was in the future, so the window ends now.");
        }
        return runInEngine(session -> request.statement().parseAndGuard(session.parser()))
                .compose(query -> {
                    if (query.tables().isEmpty()) {
                        return plan(query, List.of()).compose(use);
                    }
                    if (window.isFullScan()) {
                        onFullScan.run();
                    }
                    running.enterPhase(QueryPhase.QUEUED, "waiting for its datasets to be imported");
                    return connector
                            .instance()
                            .awaitDatasets(
                                    running.context,
                                    name -> query.tables().stream()
                                            .map(SqlNames::foldCase)
                                            .anyMatch(SqlNames.foldCase(name)::equals))
                            .compose(ready -> planWithPermit(query, use));
                });
    }

    private <T> Future<T> planWithPermit(GuardedQuery query, Function<FetchPlan, Future<T>> use) {
        String queueDescription = "waiting behind other fetches from Proxy '" + connector.name() + "'";
        running.enterPhase(QueryPhase.QUEUED, queueDescription);
        Runnable queued = running.timeline.stalls.begin(StallTracker.Cause.QUEUE, queueDescription);
        return connector.fetchQueue().run(running.share(), running.cancellation(), () -> {
            queued.run();
            running.enterPhase(QueryPhase.PLANNING, "waiting for Proxy '" + connector.name() + "'");
            return connector
                    .instance()
                    .catalog(running.context)
                    .compose(catalog -> {
                        List<Dataset> datasets = TableResolver.inCatalog(query, catalog, connector.name());
                        datasets.forEach(dataset -> notes.addAll(catalog.notesFor(dataset)));
                        return plan(query, datasets);
                    })
                    .compose(use);
        });
    }

    private Future<FetchPlan> plan(GuardedQuery query, List<Dataset> datasets) {
        widenToWholeBatches(datasets);
        return runInEngine(session -> prepare(query, datasets, session))
                .compose(statement -> {
                    List<FetchPlan.DatasetRead> reads = new ArrayList<>();
                    Future<?> listed = Future.succeededFuture();
                    for (Dataset dataset : datasets) {
                        listed = listed.compose(
                                        previous -> connector.instance().select(running.context, dataset, window))
                                .map(whole ->
                                        reads.add(new FetchPlan.DatasetRead(dataset, whole.estimate(), whole, false)));
                    }
                    return listed.map(all -> new FetchPlan(statement, window, reads, List.copyOf(notes)));
                })
                // A small window is fetched whole if it fits, so that any follow-up can be answered.
                .compose(whole ->
                        pushFilters(whole, read -> read.wholeWindowEstimate().records() > wholeWindowRecords))
                .compose(plan -> fits(plan) ? Future.succeededFuture(plan) : pushAllFilters(plan));
    }

    private boolean fits(FetchPlan plan) {
        return plan.reads().stream()
                        .mapToDouble(FetchPlan.DatasetRead::estimatedBytes)
                        .sum()
                <= maxFetchBytes;
    }

    /** Binds against empty tables, so that a wrong column costs no transfer. */
    private ExecutableStatement prepare(GuardedQuery query, List<Dataset> datasets, DuckDbSession session) {
        ExecutableStatement statement = query.toExecutable(session.parser(), datasets, running.now);
        if (datasets.stream().anyMatch(statement::mayCompareTimeOf)) {
            requirements(statement, datasets, session)
                    .forEach(requirement ->
                            coverageCheck().checkTimes(statement, requirement).ifPresent(notes::add));
        }
        return statement;
    }

    /** Asks the connector to filter every dataset, even a small one. This is the last resort for a plan that does not fit. */
    public Future<FetchPlan> pushAllFilters(FetchPlan plan) {
        return pushFilters(plan, read -> true);
    }

    private Future<FetchPlan> pushFilters(FetchPlan plan, Predicate<FetchPlan.DatasetRead> isTooLarge) {
        Predicate<FetchPlan.DatasetRead> needsFilter =
                read -> !read.isPushed() && !read.selection().isReadInPlace() && isTooLarge.test(read);
        if (plan.reads().stream().noneMatch(needsFilter)) {
            return Future.succeededFuture(plan);
        }
        return runInEngine(session -> {
            List<FetchPlan.DatasetRead> reads = new ArrayList<>();
            for (ScanRequirement requirement : requirements(plan.statement(), plan.datasets(), session)) {
                FetchPlan.DatasetRead read = plan.reads().get(reads.size());
                reads.add(
                        !needsFilter.test(read)
                                ? read
                                : new FetchPlan.DatasetRead(
                                        read.dataset(),
                                        read.wholeWindowEstimate(),
                                        read.selection()
                                                .applyFilter(coverageCheck().filterWithin(requirement)),
                                        true));
            }
            return new FetchPlan(plan.statement(), window, reads, plan.notes());
        });
    }

    private List<ScanRequirement> requirements(
            ExecutableStatement statement, List<Dataset> datasets, DuckDbSession session) {
        if (requirements == null) {
            requirements = statement.scanRequirements(session.parser(), datasets);
        }
        return requirements;
    }

    private CoverageCheck coverageCheck() {
        return new CoverageCheck(window, running.now);
    }

    /** One window for all the datasets, so that a join compares like with like. */
    private void widenToWholeBatches(List<Dataset> datasets) {
        BigInteger common = datasets.stream()
                .filter(Dataset::needsWholeBatches)
                .map(dataset -> BigInteger.valueOf(dataset.batchSeconds()))
                .reduce(BigInteger.ONE, (a, b) -> a.multiply(b).divide(a.gcd(b)));
        if (common.bitLength() > Integer.SIZE) {
            throw new Failure(INVALID_SQL, "These datasets' batches share no window. Query them one at a time.");
        }
        TimeWindow widened = window.widenedTo(common.longValue());
        if (!widened.equals(window)) {
            notes.add("A dataset here has no time in its records, so the window was widened to whole batches: "
                    + widened + ".");
            window = widened;
            running.timeline.setTarget(connector.name(), window);
        }
    }

    private <T> Future<T> runInEngine(FetchWorkspace.Job<T> job) {
        return running.runInEngine(workspace, job);
    }
}
