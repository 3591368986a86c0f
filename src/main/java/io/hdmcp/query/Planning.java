package io.hdmcp.query;

import static io.hdmcp.failure.Code.INVALID_SQL;

import io.hdmcp.engine.Tables;
import io.hdmcp.engine.Workspace;
import io.hdmcp.failure.Failure;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Window;
import io.hdmcp.source.Source;
import io.hdmcp.sql.Executable;
import io.hdmcp.sql.GuardedQuery;
import io.hdmcp.sql.Need;
import io.vertx.core.Future;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The steps of a query before any record moves. Whatever can be refused is refused here. */
final class Planning {
    private final RunningQuery running;
    private final Requests.Execute request;
    private final Proxies.Proxy connector;
    private final Workspace workspace;
    private final long wholeWindowRecords;
    private final List<String> notes = new ArrayList<>();
    private Window window;

    /** Worked out on first use, by a worker. */
    private @Nullable List<Need> requirements;

    Planning(
            RunningQuery running,
            Requests.Execute request,
            Proxies.Proxy connector,
            Workspace workspace,
            long wholeWindowRecords) {
        this.running = running;
        this.request = request;
        this.connector = connector;
        this.workspace = workspace;
        this.wholeWindowRecords = wholeWindowRecords;
        this.window = request.window().resolve(running.now);
        running.timeline.setTarget(connector.name(), window);
    }

    /** Gives the plan to {@code use} within one turn at the Proxy, so that the listing is fresh when it is used.
     *
     * @param onFullScan may refuse one, before the Proxy is asked anything
     */
    <T> Future<T> planAndRun(Runnable onFullScan, Function<Plan, Future<T>> use) {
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
                    String queueDescription = "waiting behind other fetches from Proxy '" + connector.name() + "'";
                    running.enterPhase(Phase.QUEUED, queueDescription);
                    Runnable queued = running.timeline.stalls.begin(Stalls.Cause.QUEUE, queueDescription);
                    return connector.fetchQueue().run(running.share(), running.cancellation(), () -> {
                        queued.run();
                        running.enterPhase(Phase.PLANNING, "waiting for Proxy '" + connector.name() + "'");
                        return connector
                                .instance()
                                .catalog(running.context)
                                .compose(catalog -> {
                                    List<Dataset> datasets = TableNames.inCatalog(query, catalog, connector.name());
                                    datasets.forEach(dataset -> notes.addAll(catalog.notesFor(dataset)));
                                    return plan(query, datasets);
                                })
                                .compose(use);
                    });
                });
    }

    private Future<Plan> plan(GuardedQuery query, List<Dataset> datasets) {
        widenToWholeBatches(datasets);
        return runInEngine(session -> prepare(query, datasets, session)).compose(statement -> {
            List<Plan.Read> reads = new ArrayList<>();
            Future<?> listed = Future.succeededFuture();
            for (Dataset dataset : datasets) {
                listed = listed.compose(previous -> planRead(statement, datasets, dataset))
                        .map(reads::add);
            }
            return listed.map(all -> new Plan(statement, window, reads, List.copyOf(notes)));
        });
    }

    /** Binds against empty tables, so that a wrong column costs no transfer. */
    private Executable prepare(GuardedQuery query, List<Dataset> datasets, Tables session) throws SQLException {
        for (Dataset dataset : datasets) {
            session.createTable(dataset);
        }
        Executable statement = query.toExecutable(session.parser(), datasets, running.now);
        if (datasets.stream().anyMatch(statement::mayCompareTimeOf)) {
            requirements(statement, datasets, session)
                    .forEach(requirement ->
                            coverageCheck().checkTimes(statement, requirement).ifPresent(notes::add));
        }
        return statement;
    }

    /** A small window is fetched whole, so that any follow-up can be answered. */
    private Future<Plan.Read> planRead(Executable statement, List<Dataset> datasets, Dataset dataset) {
        return connector.instance().select(running.context, dataset, window).compose(whole -> {
            Source.Estimate estimate = whole.estimate();
            Future<Source.Selection> selection = estimate.records() <= wholeWindowRecords
                    ? Future.succeededFuture(whole)
                    : runInEngine(session -> whole.applyFilter(coverageCheck()
                            .filterWithin(
                                    requirements(statement, datasets, session).get(datasets.indexOf(dataset)))));
            return selection.map(chosen -> new Plan.Read(dataset, estimate, chosen));
        });
    }

    private List<Need> requirements(Executable statement, List<Dataset> datasets, Tables session) {
        if (requirements == null) {
            requirements = statement.scanRequirements(session.parser(), datasets);
        }
        return requirements;
    }

    private Reach coverageCheck() {
        return new Reach(window, running.now);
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
        Window widened = window.widenedTo(common.longValue());
        if (!widened.equals(window)) {
            notes.add("A dataset here has no time in its records, so the window was widened to whole batches: "
                    + widened + ".");
            window = widened;
            running.timeline.setTarget(connector.name(), window);
        }
    }

    private <T> Future<T> runInEngine(Workspace.Job<T> job) {
        return running.runInEngine(workspace, job);
    }
}
