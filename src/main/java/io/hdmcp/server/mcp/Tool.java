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

/** Something that an assistant can call. It runs on the transport's event loop. */
public interface Tool {
    Definition definition();

    /**
     * The result's {@code structuredContent}. A {@link Failure}, thrown or returned, becomes a tool error. After a
     * {@link ElicitationRequired}, the tool is called again with the reply. An entry {@code _meta} is moved to the
     * result's {@code _meta}, which a host gives to the tool's view and not to the model.
     */
    Future<ObjectNode> call(Call call);

    /** The id, among its arguments, of what it works on. The call is made on the replica that has that. */
    default Optional<String> routingIdIn(JsonNode arguments) {
        return Optional.empty();
    }

    /** The resource that draws its results, as an MCP App. */
    default Optional<String> viewUri() {
        return Optional.empty();
    }

    /** Whether it changes anything that lasts. */
    default boolean changesState() {
        return false;
    }

    /** With no {@code title}, a host shows the name. */
    record Definition(String name, @Nullable String title, String description, ObjectNode inputSchema) {}

    /** The {@code replies} are to the questions asked so far, by key. */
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
        /** It reaches a client that asked for it, if {@code done} has risen. {@code total} is 0 if it is not known. */
        void report(long done, long total, String message);
    }
}
