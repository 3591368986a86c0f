package io.hdmcp.engine.process;

import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.TenantShare;
import org.jspecify.annotations.Nullable;

/**
 * The query that a job belongs to.
 *
 * @param caller who is held responsible if the query overloads the engine, or null if the caller cannot be identified
 * @param statementHash a hash of the SQL as the caller wrote it, used to recognise a statement that has overloaded the
 *     engine
 * @param onStart runs on the event loop when the job leaves the queue and starts
 */
public record Requester(
        TenantShare share, @Nullable String caller, int statementHash, Cancellation cancellation, Runnable onStart) {}
