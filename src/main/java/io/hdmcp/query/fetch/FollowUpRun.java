package io.hdmcp.query.fetch;

import static io.hdmcp.model.error.ErrorCode.NO_FETCH;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.plan.CoverageCheck;
import io.hdmcp.query.plan.TableResolver;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.request.Requests;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.sql.ExecutableStatement;
import io.hdmcp.sql.GuardedQuery;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.pushdown.ScanRequirement;
import io.vertx.core.Future;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Answers from a held fetch, if it holds what the SQL needs. */
public final class FollowUpRun {
    private FollowUpRun() {}

    /** Only the connector knows what a forwarded key may still see. */
    public static Future<QueryResult> answer(RunningQuery running, Requests.FollowUp request, Fetch fetch) {
        running.timeline.setTarget(fetch.connector().name(), fetch.window());
        if (request.caller().key() == null) {
            return evaluate(running, request, fetch);
        }
        running.enterPhase(
                QueryPhase.PLANNING, "waiting for Proxy '" + fetch.connector().name() + "'");
        return fetch.connector().instance().catalog(running.context).compose(catalog -> {
            if (!catalog.datasets().containsAll(fetch.datasets())) {
                throw new Failure(
                        NO_FETCH,
                        "The Proxy no longer shows this key that fetch's datasets as they were. Fetch again with execute_hd_query.");
            }
            return evaluate(running, request, fetch);
        });
    }

    private static Future<QueryResult> evaluate(RunningQuery running, Requests.FollowUp request, Fetch fetch) {
        running.enterPhase(
                QueryPhase.EVALUATING, "evaluating the SQL, or waiting for an earlier query on the same fetch");
        List<String> notes = new ArrayList<>();
        return running.runInEngine(fetch.workspace(), session -> {
                    GuardedQuery guarded = request.statement().parseAndGuard(session.parser());
                    List<Dataset> datasets = TableResolver.inFetch(guarded, fetch.datasets());
                    Supplier<ExecutableStatement> bound =
                            () -> guarded.toExecutable(session.parser(), datasets, running.now);
                    ExecutableStatement statement = guarded.executableIfRewriteFree(datasets)
                            .filter(plain -> !needsCoverageCheck(plain, datasets, fetch))
                            .orElseGet(bound);
                    if (needsCoverageCheck(statement, datasets, fetch)) {
                        checkCoverage(statement, datasets, fetch, session.parser(), notes);
                    }
                    CoverageNotes.forCurrentTimeUse(statement, datasets, fetch.window(), running.now)
                            .ifPresent(notes::add);
                    try {
                        return session.evaluate(statement, request.rows());
                    } catch (SQLException failed) {
                        // If it was never bound, that gives the better message.
                        var unused = bound.get();
                        throw failed;
                    }
                })
                .map(result -> fetch.toResult(running, result, notes));
    }

    private static boolean needsCoverageCheck(ExecutableStatement statement, List<Dataset> datasets, Fetch fetch) {
        return datasets.stream()
                .anyMatch(dataset -> statement.mayCompareTimeOf(dataset)
                        || !fetch.filterOf(dataset).passesAll());
    }

    private static void checkCoverage(
            ExecutableStatement statement, List<Dataset> datasets, Fetch fetch, SqlParser parser, List<String> notes) {
        CoverageCheck coverage = new CoverageCheck(fetch.window(), fetch.fetchedAt());
        for (ScanRequirement requirement : statement.scanRequirements(parser, datasets)) {
            coverage.checkTimes(statement, requirement).ifPresent(notes::add);
            coverage.checkRecords(requirement, fetch.filterOf(requirement.dataset()));
        }
    }
}
