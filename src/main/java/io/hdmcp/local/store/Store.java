package io.hdmcp.local.store;

import io.hdmcp.schema.Dataset;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.stream.Stream;

/** The records of one dataset of the local instance, in batches. Any thread may use it. */
public interface Store extends Closeable {

    /** Its start is in Unix seconds, and 0 in a dataset without times. */
    record Batch(long start, long records) {}

    Dataset dataset();

    /** The batches that hold records and overlap {@code [from, to)}, oldest first. */
    Stream<Batch> batches(long from, long to);

    Optional<Batch> batchAt(long start);

    /** Fills {@code records} with whole records of the batch, from number {@code first} on. Blocks. */
    void read(Batch batch, long first, ByteBuffer records) throws IOException;
}
