package io.hdmcp.engine.process;

import io.hdmcp.engine.child.EngineTask;
import io.hdmcp.engine.duckdb.FetchTable;
import io.hdmcp.engine.result.RowSink;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One task on its way to an engine process, with what is needed to send it again.
 *
 * @param session identifies the fetch. Its tasks run one at a time.
 * @param tables the fetch's tables that have been loaded, in that order
 * @param preemptions how often it has had to give up the solo process to another call
 */
public record EngineCall<R>(
        Requester requester,
        long session,
        List<FetchTable> tables,
        EngineTask<R> task,
        @Nullable RowSink rows,
        int preemptions) {
    public EngineCall(
            Requester requester, long session, List<FetchTable> tables, EngineTask<R> task, @Nullable RowSink rows) {
        this(requester, session, tables, task, rows, 0);
    }

    EngineCall<R> afterPreemption() {
        return new EngineCall<>(requester, session, tables, task, rows, preemptions + 1);
    }
}
