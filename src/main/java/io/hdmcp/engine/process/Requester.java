package io.hdmcp.engine.process;

import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.TenantShare;
import org.jspecify.annotations.Nullable;

/**
 * The query that a job belongs to.
 *
 * @param caller who is held responsible if it overloads the engine; null if the caller cannot be told from others
 * @param statementHash of the SQL as the caller wrote it, by which a statement that has overloaded the engine is recognised
 * @param onStart runs on the event loop when the job first gets its turn
 */
public record Requester(
        TenantShare share, @Nullable String caller, int statementHash, Cancellation cancellation, Runnable onStart) {}
