package io.hdmcp.connector;

import io.hdmcp.segment.ColumnBatches;
import io.hdmcp.segment.Segment;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Supplier;

/** Where fetched records go: as columns, or as segments that exist. Calls take effect in the order that they are made. */
public interface RecordSink {
    /**
     * Takes {@link ColumnBatches#maxRows} records, which must be their exact number. The connector holds further
     * records back while too many of these futures are pending.
     */
    Future<Void> accept(ColumnBatches columns);

    /**
     * Keeps existing segments for as long as the fetch lasts. The result is false, and none is kept, if one is gone or
     * damaged. The supplier is called just before they are pinned, on any thread, because a live dataset often replaces
     * its newest segments.
     */
    Future<Boolean> pin(Supplier<List<Segment>> segments);

    /** After a transfer of groups, says how many records they stand for. */
    default void setGroupedRecords(long records) {}

    /** Says how many lines or values the connector could not read that may belong to the window. */
    default void setUnread(long count) {}

    /** Forgets everything accepted so far, because the connector is starting again. */
    Future<Void> discard();
}
