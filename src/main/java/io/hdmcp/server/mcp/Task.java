package io.hdmcp.server.mcp;

import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static io.hdmcp.model.error.ErrorCode.INTERNAL;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A tool call that goes on after its request has been answered. It is working if it has neither a {@code result} nor a
 * {@code failure}.
 *
 * @param result as {@link Tool#call} gives it
 */
public record Task(
        String id,
        Instant createdAt,
        Instant updatedAt,
        String progress,
        @Nullable ObjectNode result,
        @Nullable Failure failure) {
    private static final Duration LIFETIME = Duration.ofHours(1);
    private static final int POLL_INTERVAL_MILLIS = 1000;

    /** A tool fails with this when its call has become a task. It may do so only if the client has offered the extension. */
    public static final class Started extends RuntimeException {
        final transient Task task;

        public Started(Task task) {
            super(null, null, false, false);
            this.task = task;
        }
    }

    ObjectNode toJson() {
        ObjectNode json = Json.object()
                .put("taskId", id)
                .put("createdAt", createdAt.toString())
                .put("lastUpdatedAt", updatedAt.toString())
                .put("ttlMs", LIFETIME.toMillis())
                .put("pollIntervalMs", POLL_INTERVAL_MILLIS);
        if (result != null) {
            return completed(json, ToolCall.result(result));
        }
        if (failure == null) {
            return json.put("status", "working").put("statusMessage", progress);
        }
        return switch (failure.code()) {
            case CANCELLED -> json.put("status", "cancelled").put("statusMessage", failure.text());
            case INTERNAL ->
                json.put("status", "failed")
                        .set("error", JsonRpcError.from(failure).toJson());
            default -> completed(json, ToolCall.error(failure));
        };
    }

    private static ObjectNode completed(ObjectNode json, ObjectNode toolResult) {
        return json.put("status", "completed").set("result", toolResult.put("resultType", "complete"));
    }
}
