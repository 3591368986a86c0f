package io.hdmcp.engine.child;

import io.hdmcp.engine.duckdb.FetchTable;
import io.hdmcp.engine.result.RowBatch;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the service and the engine process say to each other. An {@code id} ties the replies to their {@link Run}. */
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
     * Runs a task in a session, which is opened on first use. The service sends one task of a session at a time.
     *
     * @param newTables the tables of the fetch, unless this process has been sent them already
     */
    record Run(long id, long session, List<FetchTable> newTables, EngineTask<?> task) implements Message {}

    record Cancel(long id) implements Message {}

    record CloseSession(long session) implements Message {}

    /** The engine's first message. */
    record Ready() implements Message {}

    /** Takes the place of {@link Ready}, and the process then ends. */
    record StartFailed(String reason) implements Message {}

    record Rows(long id, RowBatch batch) implements Message {}

    /** The last reply to a task. Unless {@code failure} is set, {@code result} is what the task returned. */
    record Done(long id, @Nullable Object result, @Nullable Throwable failure) implements Message {}
}
