package io.hdmcp.query;

import io.hdmcp.engine.Engine;
import io.hdmcp.engine.child.EngineTask;
import io.hdmcp.engine.duckdb.DuckDbSession;
import io.hdmcp.engine.result.RowBatch;
import io.hdmcp.query.run.RunningQuery;
import io.vertx.core.Future;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Finds the address lookup functions for which a database is available. This runs in the engine process, because only
 * that process reads the files of HD_MCP_MMDB.
 */
record AvailableLookups() implements EngineTask<List<String>> {
    /** After this timeout {@code describe_hd} answers without the lookups, so that a busy engine cannot block it. */
    private static final long TIMEOUT_SECONDS = 5;

    static Future<List<String>> find(RunningQuery running, Engine engine) {
        if (!engine.hasAddressDatabases()) {
            return Future.succeededFuture(List.of());
        }
        return running.runWithoutRecords(engine, new AvailableLookups())
                .timeout(TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .otherwise(List.of());
    }

    @Override
    public List<String> run(DuckDbSession session, Consumer<RowBatch> out) {
        return session.availableLookups();
    }
}
