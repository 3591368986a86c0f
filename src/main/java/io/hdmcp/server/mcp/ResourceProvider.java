package io.hdmcp.server.mcp;

import io.hdmcp.auth.Caller;
import io.hdmcp.runtime.Cancellation;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;

/** Texts that a host can put in front of a model. They are asked for on the transport's event loop. */
public interface ResourceProvider {
    Future<List<Entry>> list(Caller caller, Cancellation cancellation);

    /** In these, the URI is a template. */
    List<Entry> templates();

    /** Nothing if there is no such resource. */
    Future<Optional<Content>> read(String uri, Caller caller, Cancellation cancellation);

    record Entry(String uri, String name, String description, String mimeType) {}

    record Content(String mimeType, String text) {}
}
