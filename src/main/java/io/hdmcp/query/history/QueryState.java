package io.hdmcp.query.history;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.error.Failure;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A background query at one moment. It is running if it has neither a {@code result} nor a {@code failure}.
 *
 * @param progress a sentence that says what it is doing
 */
public record QueryState(
        String queryId,
        Instant startedAt,
        Instant updatedAt,
        String progress,
        @Nullable ObjectNode result,
        @Nullable Failure failure) {}
