package io.hdmcp.connector.hd.receiver;

import io.hdmcp.model.RecordChunk;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Gathers frames into chunks, as a few large segments are written and read far faster than many small ones. */
final class ChunkBuilder {
    private static final int MAX_BYTES = 8 << 20;
    private static final int MAX_RECORDS = 256 * 1024;

    private final int maxChunkBytes;
    private final List<RecordChunk.Run> runs = new ArrayList<>();
    private ByteBuffer records = ByteBuffer.allocate(0);
    /** Buffers this large are costly to make, and each few set off a collection of the whole heap. */
    private final Deque<ByteBuffer> spareBuffers = new ArrayDeque<>();
    /** Small at first, as most fetches are; once a chunk has filled, the next is likely to. */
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

    /** Once the sink has finished with it. */
    void recycle(RecordChunk chunk) {
        spareBuffers.push(chunk.records());
    }

    void release() {
        spareBuffers.clear();
        take();
    }
}
