package io.hdmcp.query.plan;

import io.hdmcp.connector.Catalog;
import io.hdmcp.engine.child.EngineTask;
import io.hdmcp.engine.duckdb.DuckDbSession;
import io.hdmcp.engine.result.ResultSummary;
import io.hdmcp.engine.result.RowBatch;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.sql.Definitions;
import io.hdmcp.sql.ExecutableStatement;
import io.hdmcp.sql.GuardedQuery;
import io.hdmcp.sql.StatementContext;
import io.hdmcp.sql.guard.SqlGuard;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.pushdown.AggregatePushdown;
import io.hdmcp.sql.pushdown.ScanRequirement;
import io.hdmcp.sql.pushdown.ShortLists;
import java.io.Serializable;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The steps of planning that run in the engine process, because even parsing SQL can take any amount of time or memory.
 */
public final class PlanningTasks {
    private PlanningTasks() {}

    /** Parses a statement, checks it with the guard, and returns what it references. */
    public record Guard(CallerSql statement, Definitions definitions) implements EngineTask<SqlGuard.References> {
        @Override
        public SqlGuard.References run(DuckDbSession session, Consumer<RowBatch> out) {
            return statement.parseAndGuard(definitions, session.parser()).references();
        }
    }

    /**
     * Replaces references to catalog tables such as information_schema, and fills in the IN list of each PIVOT that has
     * none. If there is such a PIVOT, the fetch must already be loaded.
     */
    public static GuardedQuery complete(
            GuardedQuery query,
            List<Dataset> datasets,
            List<Dataset> catalog,
            StatementContext context,
            DuckDbSession session) {
        SqlParser parser = session.parser();
        return query.withCatalog(catalog, parser)
                .withPivotValues(parser, values -> session.readColumn(values.toExecutable(parser, datasets, context)));
    }

    /** Runs the last checks before a statement is evaluated, and returns the notes for its result. */
    public static List<String> check(
            GuardedQuery query,
            ExecutableStatement statement,
            List<Dataset> datasets,
            TimeWindow window,
            long fetchedAt,
            DuckDbSession session) {
        session.prepareLookups(statement);
        return Stream.concat(
                        query.notes(datasets).stream(),
                        statement.checkAgainst(window, fetchedAt, session.parser(), datasets).stream())
                .toList();
    }

    /**
     * Returns the columns of a view that the operator defined, or fails with the reason why the view cannot be used. A
     * view that has a PIVOT with no IN list returns no columns, because they depend on the records.
     */
    public record DescribeView(String view, String connectorName, List<Dataset> catalog, StatementContext context)
            implements EngineTask<List<ResultSummary.Column>> {
        @Override
        public List<ResultSummary.Column> run(DuckDbSession session, Consumer<RowBatch> out) throws SQLException {
            GuardedQuery query =
                    GuardedQuery.parse("FROM " + SqlNames.quoted(view), null, context.definitions(), session.parser());
            List<Dataset> datasets = TableResolver.inCatalog(
                    query.references().tables(), new Catalog(catalog, Map.of()), List.of(), connectorName);
            return query.references().hasUnlistedPivot()
                    ? List.of()
                    : session.describe(
                            query.withCatalog(catalog, session.parser())
                                    .toExecutable(session.parser(), datasets, context)
                                    .sql(),
                            datasets);
        }
    }

    /** Binds a statement against empty tables, so that a wrong column or time is reported before any transfer. */
    record Prepare(CallerSql statement, List<Dataset> datasets, List<Dataset> catalog, StatementContext context)
            implements EngineTask<Prepared> {
        @Override
        public Prepared run(DuckDbSession session, Consumer<RowBatch> out) {
            GuardedQuery query = statement.parseAndGuard(context.definitions(), session.parser());
            ExecutableStatement executable = complete(query, datasets, catalog, context, session)
                    .toExecutable(session.parser(), datasets, context);
            return new Prepared(
                    executable, check(query, executable, datasets, context.window(), context.now(), session));
        }
    }

    record Prepared(ExecutableStatement statement, List<String> notes) implements Serializable {}

    /**
     * Determines what a statement needs from each dataset, in the order of {@code datasets}. {@code lists} are the
     * short tables that have already been loaded.
     */
    record FindRequirements(ExecutableStatement statement, List<Dataset> datasets, List<Dataset> lists)
            implements EngineTask<List<ScanRequirement>> {
        @Override
        public List<ScanRequirement> run(DuckDbSession session, Consumer<RowBatch> out) {
            return statement.scanRequirements(
                    session.parser(), datasets, new ShortLists.Tables(lists, session::readTexts));
        }
    }

    record PlanAggregation(String sql, ScanRequirement requirement, List<Dataset> datasets)
            implements EngineTask<AggregatePushdown> {
        @Override
        public AggregatePushdown run(DuckDbSession session, Consumer<RowBatch> out) {
            return AggregatePushdown.plan(sql, requirement, datasets, session.parser());
        }
    }
}
