package io.hdmcp.query.history;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.error.Failure;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of a background query. The query is still running if {@code result} and {@code failure} are both null.
 *
 * @param progress a sentence that says what the query is doing
 */
public record QueryState(
        String queryId,
        Instant startedAt,
        Instant updatedAt,
        String progress,
        @Nullable ObjectNode result,
        @Nullable Failure failure) {}
