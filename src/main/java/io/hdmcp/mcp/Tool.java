package io.hdmcp.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.access.Caller;
import io.hdmcp.failure.Cancellation;
import io.vertx.core.Future;

/** Something that an assistant can call. It runs on the transport's event loop. */
public interface Tool {

    Definition definition();

    /** The result's {@code structuredContent}. A {@link Failure}, thrown or returned, becomes a tool error. */
    Future<ObjectNode> call(Call call);

    record Definition(String name, String title, String description, ObjectNode inputSchema) {}

    record Call(JsonNode arguments, Caller caller, Session session, Cancellation cancellation) {}
}
