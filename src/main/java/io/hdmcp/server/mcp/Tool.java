package io.hdmcp.server.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.vertx.core.Future;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An MCP tool, which an assistant can call. Its methods run on the transport's event loop. */
public interface Tool {
    Definition definition();

    /**
     * Runs the tool and returns the result's {@code structuredContent}. A {@link Failure}, thrown or returned, becomes
     * a tool error. After an {@link ElicitationRequired}, the tool is called again with the reply. An entry named
     * {@code _meta} is moved to the result's {@code _meta}, which a host passes to the tool's view and not to the
     * model.
     */
    Future<ObjectNode> call(Call call);

    /** Returns the fetch id or query id in the arguments, if any. The call runs on the replica that owns that id. */
    default Optional<String> routingIdIn(JsonNode arguments) {
        return Optional.empty();
    }

    /** Returns the URI of the MCP App that draws this tool's results, if there is one. */
    default Optional<String> viewUri() {
        return Optional.empty();
    }

    /** Returns whether the tool changes any lasting state. */
    default boolean changesState() {
        return false;
    }

    /** The tool's entry in {@code tools/list}. If {@code title} is null, a host shows the name instead. */
    record Definition(String name, @Nullable String title, String description, ObjectNode inputSchema) {}

    /** One call of a tool. {@code replies} holds the replies to the elicitations so far, by question key. */
    record Call(
            JsonNode arguments,
            Caller caller,
            McpSession session,
            Cancellation cancellation,
            ProgressReporter progress,
            ClientExtensions extensions,
            boolean canElicit,
            Map<String, ElicitationRequired.Reply> replies) {}

    interface ProgressReporter {
        /**
         * Reports progress, if the client asked for it and {@code done} has increased. {@code total} is 0 if unknown.
         */
        void report(long done, long total, String message);
    }
}
