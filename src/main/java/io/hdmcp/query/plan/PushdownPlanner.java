package io.hdmcp.query.plan;

import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import io.hdmcp.connector.AggregationFailure;
import io.hdmcp.connector.ComputedColumnFailure;
import io.hdmcp.connector.Connector;
import io.hdmcp.engine.FetchWorkspace;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.sql.ExecutableStatement;
import io.hdmcp.sql.pushdown.AggregatePushdown;
import io.hdmcp.sql.pushdown.ScanRequirement;
import io.vertx.core.Future;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Decides how much of one query's work is pushed down to the connector. A small window is fetched whole, so that any
 * follow-up can be answered. A large window is filtered in the store, and then either grouped there or reduced to the
 * columns that the query uses.
 */
public final class PushdownPlanner {
    private static final AggregatePushdown ANOTHER_IS_GROUPED = new AggregatePushdown.Declined(
            "Only one dataset of a statement can be grouped, and another dataset of this statement already is.");

    private final RunningQuery running;
    private final FetchWorkspace workspace;
    private final long wholeWindowRecords;
    private final long maxFetchBytes;

    /** The datasets that have been loaded as short lists. */
    private List<Dataset> lists = List.of();

    private @Nullable ExecutableStatement analyzed;
    private Future<List<ScanRequirement>> requirements = Future.succeededFuture(List.of());

    public PushdownPlanner(
            RunningQuery running, FetchWorkspace workspace, long wholeWindowRecords, long maxFetchBytes) {
        this.running = running;
        this.workspace = workspace;
        this.wholeWindowRecords = wholeWindowRecords;
        this.maxFetchBytes = maxFetchBytes;
    }

    Future<FetchPlan> plan(FetchPlan whole) {
        return push(whole, read -> read.whole().estimate().records() > wholeWindowRecords)
                .compose(plan -> plan.reads().stream()
                                        .mapToDouble(DatasetRead::estimatedBytes)
                                        .sum()
                                <= maxFetchBytes
                        ? Future.succeededFuture(plan)
                        : push(plan, read -> !plan.shortLists().contains(read)))
                .compose(this::withTimeHistograms);
    }

    /** Narrows the filters with the rows of the lists that have now been loaded. */
    public Future<FetchPlan> narrowByLists(FetchPlan plan, List<QueryResult.FetchedTable> loaded) {
        lists = QueryResult.FetchedTable.shortListsAmong(loaded);
        analyzed = null;
        List<Dataset> done =
                loaded.stream().map(QueryResult.FetchedTable::dataset).toList();
        return change(
                plan,
                read -> read.isPushed() && !done.contains(read.dataset()),
                (read, needs) -> pushed(read, needs, plan, read.aggregation()));
    }

    /**
     * Returns another plan that avoids the likely cause of the failure in the {@code failed} reads. Fails with
     * {@code cause} if there is no such plan.
     */
    public Future<FetchPlan> afterFailure(FetchPlan plan, List<DatasetRead> failed, Throwable cause) {
        Future<FetchPlan> other = Future.succeededFuture(plan);
        if (cause instanceof AggregationFailure failure) {
            AggregatePushdown declined = new AggregatePushdown.Declined(failure.description);
            other = change(plan, read -> read.grouping() != null, (read, needs) -> pushed(read, needs, plan, declined))
                    .compose(this::withTimeHistograms);
        } else if (cause instanceof ComputedColumnFailure failure) {
            Predicate<DatasetRead> isSuspect = read -> read.dataset().equals(failure.dataset) && !read.isPushed();
            other = change(
                            plan,
                            isSuspect,
                            (read, needs) -> read.withColumns(read.columns().stream()
                                    .filter(column ->
                                            needs.columns().contains(column) || !failure.columns.contains(column))
                                    .toList()))
                    .compose(narrower ->
                            fetchesTheSame(narrower, plan) ? push(plan, isSuspect) : Future.succeededFuture(narrower));
        } else if (cause instanceof Failure failure && failure.code() == TOO_LARGE) {
            // A window can be larger than its estimate, for example when it has long text values.
            other = push(
                    plan,
                    read -> failed.stream().anyMatch(each -> each.dataset().equals(read.dataset())));
        }
        return other.compose(changed ->
                fetchesTheSame(changed, plan) ? Future.failedFuture(cause) : Future.succeededFuture(changed));
    }

    private static boolean fetchesTheSame(FetchPlan one, FetchPlan other) {
        Function<DatasetRead, List<?>> fetched =
                read -> Arrays.asList(read.selection().filter(), read.columns(), read.grouping());
        return one.reads().stream()
                .map(fetched)
                .toList()
                .equals(other.reads().stream().map(fetched).toList());
    }

    private Future<FetchPlan> push(FetchPlan plan, Predicate<DatasetRead> isTooLarge) {
        Predicate<DatasetRead> isToPush = read ->
                !plan.isProvisional() && !read.isPushed() && !read.selection().isReadInPlace() && isTooLarge.test(read);
        Map<Dataset, AggregatePushdown> aggregations = new HashMap<>();
        List<DatasetRead> largestFirst = plan.reads().stream()
                .filter(isToPush.and(read -> read.whole().canAggregate()))
                .sorted(Comparator.comparingLong(
                        read -> -read.whole().estimate().records()))
                .toList();
        Future<Boolean> isAnyGrouped =
                Future.succeededFuture(plan.reads().stream().anyMatch(read -> read.grouping() != null));
        for (DatasetRead read : largestFirst) {
            isAnyGrouped = isAnyGrouped.compose(isTaken -> (isTaken
                            ? Future.succeededFuture(ANOTHER_IS_GROUPED)
                            : planAggregation(plan, read))
                    .map(aggregation -> {
                        aggregations.put(read.dataset(), aggregation);
                        return isTaken || aggregation instanceof AggregatePushdown.Possible;
                    }));
        }
        return isAnyGrouped.compose(decided ->
                change(plan, isToPush, (read, needs) -> pushed(read, needs, plan, aggregations.get(read.dataset()))));
    }

    private Future<AggregatePushdown> planAggregation(FetchPlan plan, DatasetRead read) {
        return requirementsOf(plan)
                .compose(needs -> running.runInEngine(
                        workspace,
                        new PlanningTasks.PlanAggregation(
                                plan.statement().sql(), needs.get(plan.reads().indexOf(read)), plan.datasets())));
    }

    private DatasetRead pushed(
            DatasetRead read, ScanRequirement needs, FetchPlan plan, @Nullable AggregatePushdown aggregation) {
        Connector.Selection filtered = read.whole().applyFilter(new CoverageCheck(plan.window()).filterWithin(needs));
        return aggregation instanceof AggregatePushdown.Possible possible
                ? new DatasetRead(
                        read.dataset(),
                        read.whole(),
                        filtered.applyAggregation(possible.grouping()),
                        true,
                        possible.grouping().fields(),
                        possible)
                : new DatasetRead(
                                read.dataset(),
                                read.whole(),
                                filtered,
                                true,
                                read.dataset().fields(),
                                aggregation)
                        .withColumns(needs.columns());
    }

    /**
     * Refines the estimates of the ungrouped reads. A grouped read needs no size estimate, and computing one would take
     * about as long as the query itself.
     */
    private Future<FetchPlan> withTimeHistograms(FetchPlan plan) {
        List<Future<DatasetRead>> reads = plan.reads().stream()
                .map(read -> read.grouping() == null ? withTimeHistogram(read) : Future.succeededFuture(read))
                .toList();
        return Future.all(reads).map(all -> plan.withReads(all.list()));
    }

    private Future<DatasetRead> withTimeHistogram(DatasetRead read) {
        return read.whole()
                .withTimeHistogram()
                .compose(measured -> measured.equals(read.whole())
                        ? Future.succeededFuture(read)
                        : running.submit(
                                requester -> workspace.runOnWorker(requester, () -> read.withWhole(measured))));
    }

    private Future<FetchPlan> change(
            FetchPlan plan, Predicate<DatasetRead> which, BiFunction<DatasetRead, ScanRequirement, DatasetRead> how) {
        if (plan.isProvisional() || plan.reads().stream().noneMatch(which)) {
            return Future.succeededFuture(plan);
        }
        return withRequirements(
                plan,
                needs -> plan.withReads(IntStream.range(0, needs.size())
                        .mapToObj(i -> which.test(plan.reads().get(i))
                                ? how.apply(plan.reads().get(i), needs.get(i))
                                : plan.reads().get(i))
                        .toList()));
    }

    /**
     * Calls {@code use} with what the plan's statement needs from each dataset. {@code use} runs on a worker thread,
     * because large filters are slow to compare.
     */
    public <T> Future<T> withRequirements(FetchPlan plan, Function<List<ScanRequirement>, T> use) {
        return requirementsOf(plan)
                .compose(
                        needs -> running.submit(requester -> workspace.runOnWorker(requester, () -> use.apply(needs))));
    }

    private Future<List<ScanRequirement>> requirementsOf(FetchPlan plan) {
        if (!plan.statement().equals(analyzed)) {
            analyzed = plan.statement();
            requirements = running.runInEngine(
                    workspace, new PlanningTasks.FindRequirements(plan.statement(), plan.datasets(), lists));
        }
        return requirements;
    }
}
