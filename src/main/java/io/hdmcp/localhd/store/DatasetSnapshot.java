package io.hdmcp.localhd.store;

import io.hdmcp.model.Dataset;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The records of one dataset of the local instance, in batches. A batch never loses records that it held when it was
 * listed. Implementations are thread-safe.
 */
public interface DatasetSnapshot {
    /** One batch. {@code start} is in Unix seconds, and is 0 in a dataset without times. */
    record Batch(long start, long records) {}

    /** Receives whole records, starting at position 0. A sink may overwrite the buffer, but must not keep it. */
    interface Sink {
        void accept(ByteBuffer records) throws IOException;
    }

    Dataset dataset();

    /** Returns caveats to add to every answer from this dataset. */
    default List<String> notes() {
        return List.of();
    }

    /** The batches that hold records and overlap {@code [from, to)}, oldest first. */
    Stream<Batch> batches(long from, long to);

    Optional<Batch> batchAt(long start);

    /**
     * Passes a batch's records to the sink, and blocks. Only the sink throws IOException; read errors are unchecked.
     */
    void read(Batch batch, Sink sink) throws IOException;
}
