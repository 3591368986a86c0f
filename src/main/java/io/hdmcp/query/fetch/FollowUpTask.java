package io.hdmcp.query.fetch;

import io.hdmcp.engine.child.EngineTask;
import io.hdmcp.engine.duckdb.DuckDbSession;
import io.hdmcp.engine.result.ResultSummary;
import io.hdmcp.engine.result.RowBatch;
import io.hdmcp.engine.result.RowLimits;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.filter.Filter;
import io.hdmcp.query.plan.CoverageCheck;
import io.hdmcp.query.plan.PlanningTasks;
import io.hdmcp.query.plan.TableResolver;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.sql.ExecutableStatement;
import io.hdmcp.sql.GuardedQuery;
import io.hdmcp.sql.pushdown.ScanRequirement;
import java.io.Serializable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Checks a follow-up against its fetch and evaluates it, in a single trip to the engine process.
 *
 * @param filters what the fetch holds of each of its tables, in their order
 */
record FollowUpTask(
        CallerSql request, List<Filter> filters, TimeWindow window, long fetchedAt, long now, RowLimits limits)
        implements EngineTask<FollowUpTask.Answer> {
    record Answer(ResultSummary summary, List<String> notes) implements Serializable {}

    @Override
    public Answer run(DuckDbSession session, Consumer<RowBatch> out) throws SQLException {
        List<Dataset> held = session.tables().datasets();
        Function<Dataset, Filter> filterOf = dataset -> filters.get(held.indexOf(dataset));
        GuardedQuery parsed = request.parseAndGuard(session.parser());
        List<Dataset> datasets = TableResolver.inFetch(parsed, held);
        GuardedQuery guarded = PlanningTasks.complete(parsed, datasets, held, now, session);
        Predicate<ExecutableStatement> needsCoverageCheck = candidate -> datasets.stream()
                .anyMatch(dataset -> candidate.mayCompareTimeOf(dataset)
                        || !filterOf.apply(dataset).passesAll());
        Supplier<ExecutableStatement> bound = () -> guarded.toExecutable(session.parser(), datasets, now);
        ExecutableStatement statement = guarded.executableIfRewriteFree(datasets)
                .filter(needsCoverageCheck.negate())
                .orElseGet(bound);

        List<String> notes = new ArrayList<>();
        if (needsCoverageCheck.test(statement)) {
            CoverageCheck coverage = new CoverageCheck(window, fetchedAt);
            for (ScanRequirement requirement : statement.scanRequirements(session.parser(), datasets)) {
                coverage.checkTimes(statement, requirement).ifPresent(notes::add);
                coverage.checkRecords(requirement, filterOf.apply(requirement.dataset()));
            }
        }
        CoverageNotes.forCurrentTimeUse(statement, datasets, window, now).ifPresent(notes::add);
        try {
            return new Answer(session.evaluate(statement, limits, out), notes);
        } catch (SQLException failed) {
            // If it was never bound, that gives the better message.
            var unused = bound.get();
            throw failed;
        }
    }
}
