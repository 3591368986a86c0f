package io.hdmcp.connector;

import io.hdmcp.model.Dataset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a source says what it is waiting for and what has come, so that a slow query can be explained. */
public interface FetchObserver {
    /** Begins a wait for the connector. Run the result to end it; further runs do nothing. */
    default Runnable beginWait(String what) {
        return () -> {};
    }

    /** The dataset's records so far, and the present state of the streams that bring them. */
    default void onRecords(Dataset dataset, long records, List<StreamStatus> streams) {}

    /** What to tell the caller if the deadline passes now; empty for nothing. */
    default void setTimeoutAdvice(String advice) {}

    /**
     * One of the parallel parts of a transfer.
     *
     * @param name the same in each report of it
     * @param peer who sends it; null until it starts
     * @param silentNanos the sum of its notable pauses, apart from when we held it back
     */
    record StreamStatus(String name, @Nullable String peer, long records, boolean complete, long silentNanos) {}
}
