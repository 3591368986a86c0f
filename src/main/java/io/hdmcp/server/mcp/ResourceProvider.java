package io.hdmcp.server.mcp;

import io.hdmcp.auth.Caller;
import io.hdmcp.runtime.Cancellation;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;

/**
 * Provides MCP resources, which are texts that a host can add to a model's context. The methods are called on the
 * transport's event loop.
 */
public interface ResourceProvider {
    Future<List<Entry>> list(Caller caller, Cancellation cancellation);

    /** Returns the resource templates, which are entries whose URI is a URI template. */
    List<Entry> templates();

    /** Returns the resource's content, or empty if there is no such resource. */
    Future<Optional<Content>> read(String uri, Caller caller, Cancellation cancellation);

    record Entry(String uri, String name, String description, String mimeType) {}

    record Content(String mimeType, String text) {}
}
