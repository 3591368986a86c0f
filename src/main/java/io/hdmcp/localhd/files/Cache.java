package io.hdmcp.localhd.files;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.BitSet;
import java.util.HashSet;
import java.util.Set;

/** The file that holds a dataset's records. It has no name once it is open, so it is gone when the process is. */
final class Cache implements Closeable {
    private static final int BLOCK_BYTES = 4096;

    private final FileChannel file;
    private final BitSet usedBlocks = new BitSet();
    private final Set<Extent> extents = new HashSet<>();

    Cache(Path parent) throws IOException {
        file = FileChannel.open(
                Files.createTempFile(parent, "hd-mcp-records-", ""),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
    }

    /** In the first gap that is large enough. */
    synchronized Extent allocate(long bytes) {
        int blocks = Math.toIntExact((bytes + BLOCK_BYTES - 1) / BLOCK_BYTES);
        int first = usedBlocks.nextClearBit(0);
        for (int end = usedBlocks.nextSetBit(first);
                end >= 0 && end - first < blocks;
                end = usedBlocks.nextSetBit(first)) {
            first = usedBlocks.nextClearBit(end);
        }
        usedBlocks.set(first, first + blocks);
        Extent extent = new Extent(first, blocks);
        extents.add(extent);
        return extent;
    }

    synchronized void keepOnly(Set<Extent> kept) throws IOException {
        for (Extent extent : extents) {
            if (!kept.contains(extent)) {
                extent.isFreed = true;
                usedBlocks.clear(extent.firstBlock, extent.firstBlock + extent.blocks);
            }
        }
        extents.retainAll(kept);
        file.truncate((long) usedBlocks.length() * BLOCK_BYTES);
    }

    long bytes() throws IOException {
        return file.size();
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    /** One thread fills it, and then any may read it. */
    final class Extent {
        private final int firstBlock;
        private final int blocks;
        private long filled;
        private volatile boolean isFreed;

        private Extent(int firstBlock, int blocks) {
            this.firstBlock = firstBlock;
            this.blocks = blocks;
        }

        void append(ByteBuffer bytes) throws IOException {
            if (filled + bytes.remaining() > (long) blocks * BLOCK_BYTES) {
                throw new IllegalStateException("More records were written than were measured");
            }
            while (bytes.hasRemaining()) {
                filled += file.write(bytes, (long) firstBlock * BLOCK_BYTES + filled);
            }
        }

        /** Fills {@code into}, which starts at position 0. */
        void read(long at, ByteBuffer into) {
            try {
                while (into.hasRemaining()
                        && file.read(into, (long) firstBlock * BLOCK_BYTES + at + into.position()) >= 0) {
                    // Until it is full.
                }
            } catch (IOException failed) {
                throw new UncheckedIOException(failed);
            }
            // Checked last, as the blocks may have been given to other records during the read.
            if (isFreed || into.hasRemaining()) {
                throw new IllegalStateException("The records have left the cache");
            }
        }
    }
}
