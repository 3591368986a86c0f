package io.hdmcp.engine.process;

import io.hdmcp.engine.child.EngineTask;
import io.hdmcp.engine.duckdb.FetchTable;
import io.hdmcp.engine.result.RowSink;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A task for an engine process, with everything that is needed to retry it in another process.
 *
 * @param session identifies the fetch, whose tasks run one at a time
 * @param tables the fetch's loaded tables, in the order of loading
 * @param preemptions how many times the call has been interrupted so that another call could use the solo process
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
