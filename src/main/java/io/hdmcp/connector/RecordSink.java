package io.hdmcp.connector;

import io.hdmcp.segment.ColumnBatches;
import io.hdmcp.segment.Segment;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Supplier;

/** Where fetched records go: as columns, or as segments that exist. Calls take effect in the order that they are made. */
public interface RecordSink {
    /** The connector holds further records back while too many of these futures are pending. */
    Future<Void> accept(ColumnBatches columns, int rows);

    /** Keeps segments for as long as the fetch lasts. Gives false, and keeps none, if one is gone or damaged. They are asked for at the last moment, on any thread, because a live dataset replaces its newest ones often. */
    Future<Boolean> pin(Supplier<List<Segment>> segments);

    /** Forgets everything accepted so far, because the connector is starting again. */
    Future<Void> discard();
}
