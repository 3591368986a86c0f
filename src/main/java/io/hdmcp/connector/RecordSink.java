package io.hdmcp.connector;

import io.hdmcp.model.RecordChunk;
import io.vertx.core.Future;

/** Where fetched records go. Calls take effect in the order that they are made. */
public interface RecordSink {
    /** The source holds further records back while too many of these futures are pending. */
    Future<Void> accept(RecordChunk chunk);

    /** Forgets everything accepted so far, because the source is starting again. */
    Future<Void> discard();
}
