package io.hdmcp.query.plan;

import static java.util.Objects.requireNonNull;

import io.hdmcp.engine.child.EngineTask;
import io.hdmcp.engine.duckdb.DuckDbSession;
import io.hdmcp.engine.result.RowBatch;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.sql.ExecutableStatement;
import io.hdmcp.sql.GuardedQuery;
import io.hdmcp.sql.guard.SqlGuard;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.pushdown.AggregatePushdown;
import io.hdmcp.sql.pushdown.ScanRequirement;
import io.hdmcp.sql.pushdown.ShortLists;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The steps of planning that run in the engine process, because even parsing SQL can take any amount of time or memory. */
public final class PlanningTasks {
    private PlanningTasks() {}

    /** Parses and guards a statement, and gives what it reads. */
    public record Guard(CallerSql statement) implements EngineTask<SqlGuard.References> {
        @Override
        public SqlGuard.References run(DuckDbSession session, Consumer<RowBatch> out) {
            return statement.parseAndGuard(session.parser()).references();
        }
    }

    /** Replaces references to the catalog, and lists the values of each PIVOT. For a PIVOT, the fetch must have been loaded. */
    public static GuardedQuery complete(
            GuardedQuery query, List<Dataset> datasets, List<Dataset> catalog, long now, DuckDbSession session) {
        SqlParser parser = session.parser();
        return query.withCatalog(catalog, parser)
                .withPivotValues(
                        parser,
                        values -> session
                                .readTexts(values.toExecutable(parser, datasets, now)
                                        .sql())
                                .stream()
                                .map(row -> requireNonNull(row.get(0)))
                                .toList());
    }

    /** Binds a statement against empty tables, so that a wrong column or time costs no transfer. */
    record Prepare(CallerSql statement, List<Dataset> datasets, List<Dataset> catalog, TimeWindow window, long now)
            implements EngineTask<Prepared> {
        @Override
        public Prepared run(DuckDbSession session, Consumer<RowBatch> out) {
            ExecutableStatement executable = complete(
                            statement.parseAndGuard(session.parser()), datasets, catalog, now, session)
                    .toExecutable(session.parser(), datasets, now);
            List<String> notes = new ArrayList<>();
            if (datasets.stream().anyMatch(executable::mayCompareTimeOf)) {
                CoverageCheck coverage = new CoverageCheck(window, now);
                executable
                        .scanRequirements(session.parser(), datasets, ShortLists.Tables.NONE)
                        .forEach(requirement ->
                                coverage.checkTimes(executable, requirement).ifPresent(notes::add));
            }
            return new Prepared(executable, notes);
        }
    }

    record Prepared(ExecutableStatement statement, List<String> notes) implements Serializable {}

    /** Works out what a statement needs of each dataset, in their order. {@code lists} are short tables that have been loaded. */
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
