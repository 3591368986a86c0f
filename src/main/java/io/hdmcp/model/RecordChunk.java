package io.hdmcp.model;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * Whole records of one dataset, end to end. Its bytes are its sink's to read until that has accepted it.
 *
 * @param runs the batches that the records came from, in order
 */
public record RecordChunk(ByteBuffer records, List<Run> runs) {
    /** So many records in a row from the batch that starts at {@code batchStart}, in Unix seconds. */
    public record Run(long batchStart, int count) {}

    public int count() {
        return runs.stream().mapToInt(Run::count).sum();
    }
}
