package io.hdmcp.engine.child;

import io.hdmcp.engine.duckdb.DuckDbSession;
import io.hdmcp.engine.result.RowBatch;
import java.io.IOException;
import java.io.Serializable;
import java.sql.SQLException;
import java.util.function.Consumer;

/**
 * One blocking step of a query. The service sends it to the engine process, which runs it and sends back its result.
 */
public interface EngineTask<R> extends Serializable {
    /** The result must be serializable. A task that evaluates SQL passes its rows to {@code out}. */
    R run(DuckDbSession session, Consumer<RowBatch> out) throws SQLException, IOException;
}
