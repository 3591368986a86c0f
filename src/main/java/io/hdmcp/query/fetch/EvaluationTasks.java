package io.hdmcp.query.fetch;

import io.hdmcp.engine.child.EngineTask;
import io.hdmcp.engine.duckdb.DuckDbSession;
import io.hdmcp.engine.duckdb.ExplainPlan;
import io.hdmcp.engine.result.ResultOutput;
import io.hdmcp.engine.result.ResultSummary;
import io.hdmcp.engine.result.RowBatch;
import io.hdmcp.model.Dataset;
import io.hdmcp.sql.ExecutableStatement;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;

/** The steps that run a planned statement in the engine process, or explain it. */
final class EvaluationTasks {
    private EvaluationTasks() {}

    record Evaluate(ExecutableStatement statement, ResultOutput output) implements EngineTask<ResultSummary> {
        @Override
        public ResultSummary run(DuckDbSession session, Consumer<RowBatch> out) throws SQLException {
            return session.evaluate(statement, output, out);
        }
    }

    /** Returns the engine's plan. With {@code analyze}, runs the statement and keeps only the measurements. */
    record Explain(ExecutableStatement statement, List<Dataset> datasets, boolean analyze)
            implements EngineTask<ExplainPlan> {
        @Override
        public ExplainPlan run(DuckDbSession session, Consumer<RowBatch> out) throws SQLException, IOException {
            ExplainPlan measured = analyze ? session.analyze(statement) : null;
            // A query that the engine answers from its statistics has no measured operators.
            return measured == null || measured.lines().isEmpty()
                    ? session.explain(statement.sql(), datasets)
                    : measured;
        }
    }
}
