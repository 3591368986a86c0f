package io.hdmcp.connector;

import io.hdmcp.model.Dataset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Receives a connector's reports of its waits and its progress, so that a slow query can be explained. */
public interface FetchObserver {
    /** Starts timing a wait. Run the returned action to end the wait; running it again does nothing. */
    default Runnable beginWait(String what) {
        return () -> {};
    }

    /** Reports how many of the dataset's records have arrived so far, and the current state of their streams. */
    default void onRecords(Dataset dataset, long records, List<StreamStatus> streams) {}

    /** Sets the advice that the caller gets if the query times out. An empty string clears the advice. */
    default void setTimeoutAdvice(String advice) {}

    /**
     * The state of one of the parallel streams of a transfer.
     *
     * @param name identifies the stream across reports
     * @param peer the sender's address; null until the stream starts
     * @param silentNanos the total length of the stream's pauses, except very short pauses and those due to
     *     backpressure
     */
    record StreamStatus(String name, @Nullable String peer, long records, boolean complete, long silentNanos) {}
}
