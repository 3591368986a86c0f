package io.hdmcp.model;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * Consecutive whole records of one dataset. The receiving sink may read the buffer only until it has finished accepting
 * the chunk.
 *
 * @param runs the batches that the records came from, in order
 */
public record RecordChunk(ByteBuffer records, List<Run> runs) {
    /** A run of {@code count} consecutive records from the batch that starts at {@code batchStart}, in Unix seconds. */
    public record Run(long batchStart, int count) {}

    public int count() {
        return runs.stream().mapToInt(Run::count).sum();
    }
}
