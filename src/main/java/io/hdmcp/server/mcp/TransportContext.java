package io.hdmcp.server.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.auth.TraceContext;
import io.hdmcp.runtime.Cancellation;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a transport knows about a message that it brings.
 *
 * @param sender sends the client a message ahead of the response; null if nothing can go ahead
 * @param disconnection cancelled when a response could no longer reach the client
 * @param trace from its HTTP headers
 *
 */
public record TransportContext(
        McpSession session,
        @Nullable Consumer<JsonNode> sender,
        Cancellation disconnection,
        @Nullable TraceContext trace) {}
