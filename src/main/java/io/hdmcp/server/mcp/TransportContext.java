package io.hdmcp.server.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.auth.TraceContext;
import io.hdmcp.runtime.Cancellation;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a transport knows about a message that it has received.
 *
 * @param sender sends the client a message before the response; null if the transport can send only the response
 * @param disconnection cancelled when a response can no longer reach the client
 * @param trace the trace context from the request's HTTP headers, if any
 */
public record TransportContext(
        McpSession session,
        @Nullable Consumer<JsonNode> sender,
        Cancellation disconnection,
        @Nullable TraceContext trace) {}
