package io.hdmcp.engine.child;

import io.hdmcp.engine.duckdb.FetchTable;
import io.hdmcp.engine.result.RowBatch;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A message between the service and an engine process. An {@code id} links replies to their {@link Run}. */
public sealed interface Message extends Serializable {
    /** The service's first message. The engine can read files in {@code readableFolders}, and no others. */
    record Configure(
            long memoryBytes,
            boolean cachesTables,
            String spillFolder,
            long spillBytes,
            List<String> readableFolders,
            List<String> mmdbFiles)
            implements Message {}

    /**
     * Runs a task in a session, which is opened on first use. The service sends only one task at a time for a session.
     *
     * @param newTables the fetch's tables that have not yet been sent to this process
     */
    record Run(long id, long session, List<FetchTable> newTables, EngineTask<?> task) implements Message {}

    record Cancel(long id) implements Message {}

    record CloseSession(long session) implements Message {}

    /** The engine's first message. */
    record Ready() implements Message {}

    /** Sent instead of {@link Ready} if the engine cannot start. The process then exits. */
    record StartFailed(String reason) implements Message {}

    record Rows(long id, RowBatch batch) implements Message {}

    /** The last reply to a task. Unless {@code failure} is set, {@code result} is what the task returned. */
    record Done(long id, @Nullable Object result, @Nullable Throwable failure) implements Message {}
}
