package io.hdmcp.connector.hd.receiver;

import io.hdmcp.model.RecordChunk;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Collects frames into chunks, because a few large segments are much faster to write and read than many small ones. */
final class ChunkBuilder {
    private static final int MAX_BYTES = 8 << 20;
    private static final int MAX_RECORDS = 256 * 1024;

    private final int maxChunkBytes;
    private final List<RecordChunk.Run> runs = new ArrayList<>();
    private ByteBuffer records = ByteBuffer.allocate(0);
    /**
     * Buffers are reused, because allocating just a few of this size triggers a garbage collection of the whole heap.
     */
    private final Deque<ByteBuffer> spareBuffers = new ArrayDeque<>();
    /** The first buffer starts small, because most fetches are small. Later buffers start at the full chunk size. */
    private int initialCapacity = 64 << 10;

    ChunkBuilder(int recordBytes) {
        this.maxChunkBytes = (int) Math.min(MAX_BYTES, (long) MAX_RECORDS * recordBytes);
    }

    boolean isEmpty() {
        return runs.isEmpty();
    }

    boolean hasRoomFor(ByteBuffer payload) {
        return isEmpty() || records.position() + payload.remaining() <= maxChunkBytes;
    }

    void add(long batchStart, ByteBuffer payload, int count) {
        if (!isEmpty() && runs.get(runs.size() - 1).batchStart() == batchStart) {
            count += runs.remove(runs.size() - 1).count();
        }
        runs.add(new RecordChunk.Run(batchStart, count));
        if (records.remaining() < payload.remaining()) {
            int grown = Math.min(maxChunkBytes, Math.max(initialCapacity, records.capacity() * 4));
            records = ByteBuffer.allocate(Math.max(grown, records.position() + payload.remaining()))
                    .put(records.flip());
        }
        records.put(payload);
    }

    RecordChunk take() {
        RecordChunk chunk = new RecordChunk(records.flip(), List.copyOf(runs));
        runs.clear();
        records = spareBuffers.isEmpty()
                ? ByteBuffer.allocate(0)
                : spareBuffers.pop().clear();
        initialCapacity = maxChunkBytes;
        return chunk;
    }

    /** Keeps the chunk's buffer for reuse. Call this method only after the sink has finished with the chunk. */
    void recycle(RecordChunk chunk) {
        spareBuffers.push(chunk.records());
    }

    void release() {
        spareBuffers.clear();
        take();
    }
}
