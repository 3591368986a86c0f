package io.hdmcp.query.fetch;

import static io.hdmcp.model.error.ErrorCode.NOT_FETCHED;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.engine.child.EngineTask;
import io.hdmcp.engine.duckdb.DuckDbSession;
import io.hdmcp.engine.result.ResultOutput;
import io.hdmcp.engine.result.ResultSummary;
import io.hdmcp.engine.result.RowBatch;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.Json;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.plan.CoverageCheck;
import io.hdmcp.query.plan.PlanningTasks;
import io.hdmcp.query.plan.TableResolver;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.sql.ExecutableStatement;
import io.hdmcp.sql.GuardedQuery;
import io.hdmcp.sql.StatementContext;
import io.hdmcp.sql.pushdown.AggregatePushdown;
import io.hdmcp.sql.pushdown.ScanRequirement;
import io.hdmcp.sql.pushdown.ShortLists;
import java.io.Serializable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Checks a follow-up against its fetch and evaluates it, in a single round trip to the engine process.
 *
 * @param narrowed the fetch's tables that lack some records or columns, or that hold groups
 * @param lists the fetch's tables that are short enough to narrow a join
 * @param flowViews the names of the flow views over the fetch's tables
 */
record FollowUpTask(
        CallerSql request,
        String connectorName,
        List<QueryResult.FetchedTable> narrowed,
        List<Dataset> lists,
        List<String> flowViews,
        StatementContext context,
        long fetchedAt,
        ResultOutput output)
        implements EngineTask<FollowUpTask.Answer> {
    /** Longer SQL is not repeated in a message. */
    private static final int MAX_REPEATED_CHARACTERS = 2000;

    record Answer(ResultSummary summary, boolean usesCurrentTime, List<String> notes) implements Serializable {}

    @Override
    public Answer run(DuckDbSession session, Consumer<RowBatch> out) throws SQLException {
        List<Dataset> held = session.tables().datasets();
        GuardedQuery parsed = request.parseAndGuard(context.definitions(), session.parser());
        List<Dataset> datasets = TableResolver.inFetch(parsed, held, flowViews);
        if (parsed.references().hasUnlistedPivot()) {
            // The PIVOT's values are read from the records before the statement's columns can be checked.
            for (QueryResult.FetchedTable table : narrowed) {
                if (datasets.contains(table.dataset()) && !table.hasWholeRecords()) {
                    throw notFetched(table, "some columns or groups", "a PIVOT with no IN list needs whole records");
                }
            }
        }
        GuardedQuery guarded = PlanningTasks.complete(parsed, datasets, held, context, session);
        boolean isNarrowed =
                datasets.stream().anyMatch(dataset -> narrowedOf(dataset).isPresent());
        Supplier<ExecutableStatement> bound = () -> guarded.toExecutable(session.parser(), datasets, context);
        ExecutableStatement statement = guarded.executableIfRewriteFree(datasets)
                .filter(unbound -> !isNarrowed && !unbound.mayHaveTimeCondition())
                .orElseGet(bound);
        List<String> notes =
                new ArrayList<>(PlanningTasks.check(parsed, statement, datasets, context.window(), fetchedAt, session));
        if (isNarrowed) {
            statement = covered(statement, datasets, session);
        }
        CoverageNotes.forCurrentTimeUse(statement, context.window(), context.now())
                .ifPresent(notes::add);
        try {
            return new Answer(session.evaluate(statement, output, out), statement.usesCurrentTime(), notes);
        } catch (SQLException failed) {
            // The statement may have skipped binding. If binding it fails, that error has the better message.
            var unused = bound.get();
            throw failed;
        }
    }

    private Optional<QueryResult.FetchedTable> narrowedOf(Dataset dataset) {
        return narrowed.stream()
                .filter(table -> table.dataset().equals(dataset))
                .findFirst();
    }

    /**
     * Returns the statement to evaluate on a narrowed fetch, rewritten for groups if necessary. Throws if the statement
     * needs records or columns that were not fetched, because its answer would be silently incomplete.
     */
    private ExecutableStatement covered(ExecutableStatement statement, List<Dataset> datasets, DuckDbSession session) {
        CoverageCheck coverage = new CoverageCheck(context.window());
        ExecutableStatement toRun = statement;
        for (ScanRequirement needs : statement.scanRequirements(
                session.parser(), datasets, new ShortLists.Tables(lists, session::readTexts))) {

            QueryResult.FetchedTable table = narrowedOf(needs.dataset()).orElse(null);
            if (table == null) {
                continue;
            }
            if (!coverage.isCoveredBy(needs, table.filter())) {
                throw notFetched(
                        table,
                        "the records where " + table.filter(),
                        "the SQL needs other records too, unless you put that condition on every reference to the table");
            }
            if (table.grouping() != null) {
                toRun = statement.withSql(overGroups(
                        table,
                        table.grouping(),
                        AggregatePushdown.plan(statement.sql(), needs, datasets, session.parser())));
            } else if (!table.columns().containsAll(needs.columns())) {
                throw notFetched(
                        table,
                        "some columns",
                        "the SQL also needs "
                                + Failure.quote(needs.columns().stream()
                                        .filter(column -> !table.columns().contains(column))
                                        .map(Field::name)
                                        .collect(joining(", "))));
            }
        }
        return toRun;
    }

    private String overGroups(QueryResult.FetchedTable table, Grouping held, AggregatePushdown aggregation) {
        if (aggregation instanceof AggregatePushdown.Possible possible && held.canAnswer(possible.grouping())) {
            return possible.sql();
        }
        throw notFetched(
                table,
                held.toString(),
                aggregation instanceof AggregatePushdown.Possible other
                        ? "the SQL needs " + other.grouping()
                        : "the SQL cannot run on groups");
    }

    private Failure notFetched(QueryResult.FetchedTable table, String held, String lack) {
        TimeWindow window = context.window();
        ObjectNode arguments = Json.object().put("proxy_name", connectorName);
        if (!window.isFullScan()) {
            arguments.put("start_time", window.start());
        }
        arguments.put("end_time", window.end());
        if (window.includesActive()) {
            arguments.put("window_by", "active");
        }
        boolean repeatsSql = request.sql().length() <= MAX_REPEATED_CHARACTERS;
        return new Failure(
                NOT_FETCHED,
                "This fetch holds only " + held + " in '" + table.dataset().name() + "', and " + lack
                        + ". Call execute_hd_query with "
                        + (repeatsSql
                                ? arguments.put("sql_query", request.sql())
                                : "the same sql_query and " + arguments));
    }
}
