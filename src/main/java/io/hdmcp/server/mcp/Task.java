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
 * A tool call that continues after its request has been answered. The task is still working while both {@code result}
 * and {@code failure} are null.
 *
 * @param result the tool's output, as {@link Tool#call} returns it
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

    /**
     * A tool fails with this exception when its call has become a task. That is allowed only if the client has offered
     * the tasks extension.
     */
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
