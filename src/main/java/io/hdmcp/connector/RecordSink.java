package io.hdmcp.connector;

import io.hdmcp.segment.ColumnBatches;
import io.hdmcp.segment.Segment;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Supplier;

/**
 * The destination of fetched records, which arrive as columns or as existing segments. Calls take effect in the order
 * in which they are made.
 */
public interface RecordSink {
    /**
     * Accepts records as columns. {@link ColumnBatches#maxRows} must be the exact number of records. For backpressure,
     * the connector pauses while too many of the returned futures are pending.
     */
    Future<Void> accept(ColumnBatches columns);

    /**
     * Pins existing segments for as long as the fetch lasts. If any segment is missing or damaged, none is pinned and
     * the result is false. The supplier is called just before pinning, on any thread, because a live dataset often
     * replaces its newest segments.
     */
    Future<Boolean> pin(Supplier<List<Segment>> segments);

    /** Reports, after a transfer of groups, how many records the groups summarise. */
    default void setGroupedRecords(long records) {}

    /** Reports how many lines or values that may belong to the window could not be read. */
    default void setUnread(long count) {}

    /** Discards everything accepted so far, because the connector is restarting the transfer. */
    Future<Void> discard();
}
