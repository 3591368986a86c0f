package io.hdmcp.localhd.store;

import io.hdmcp.model.Dataset;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The records of one dataset of the local instance, in batches.  What a batch held when it was listed, it keeps. Any thread may use it. */
public interface DatasetSnapshot {
    /** Its start is in Unix seconds, and 0 in a dataset without times. */
    record Batch(long start, long records) {}

    /** Takes whole records, from position 0. It may overwrite them, and must not keep them. */
    interface Sink {
        void accept(ByteBuffer records) throws IOException;
    }

    Dataset dataset();

    /** What anyone who gets an answer from it should know. */
    default List<String> notes() {
        return List.of();
    }

    /** The batches that hold records and overlap {@code [from, to)}, oldest first. */
    Stream<Batch> batches(long from, long to);

    Optional<Batch> batchAt(long start);

    /** Blocks. An IOException is the sink's; a fault of its own is unchecked. */
    void read(Batch batch, Sink sink) throws IOException;
}
