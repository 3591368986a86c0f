package io.hdmcp.localhd.files;

import io.hdmcp.connector.hd.wire.WireLimits;
import io.hdmcp.localhd.files.column.InferredType;
import io.hdmcp.localhd.files.column.TypeInference;
import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.RecordSizes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * One chunk of a file, as records in the cache, in a layout of its own. It never changes.
 *
 * @param place the file and line of its first row
 */
record Segment(String place, List<Reading> readings, Dataset layout, Runs runs, Cache.Extent extent) {
    /** Few enough to stay in the processor's cache between the read, the CRC and the write. */
    private static final int READ_BYTES = 256 << 10;

    /** Outside the heap, so that records go from the cache to the socket without a copy. */
    private static final ThreadLocal<ByteBuffer> BUFFER =
            ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(2 * WireLimits.MAX_RECORD_BYTES));

    /** A column, and the kind that it was read as, of those that its format allows. */
    record Reading(ColumnStatistics column, List<InferredType> allowed, InferredType kind) {
        private boolean isOutdated(TypeInference kinds) {
            InferredType now = kinds.typeOf(column.name(), allowed);
            return now != kind
                    && kind != InferredType.EMPTY
                    && (kind != InferredType.NULL_MARKERS || now == InferredType.TEXT);
        }
    }

    long rows() {
        return runs.rowCount();
    }

    boolean isOutdated(TypeInference kinds) {
        return readings.stream().anyMatch(reading -> reading.isOutdated(kinds));
    }

    /** The records from {@code from} to before {@code to}, which are multiples of its spans. */
    void read(long from, long to, DatasetSnapshot.Sink sink) throws IOException {
        RecordSizes sizes = RecordSizes.of(layout);
        long end = runs.bytes()[runs.indexOf(to)];
        for (long at = runs.bytes()[runs.indexOf(from)]; at < end; ) {
            ByteBuffer records = wholeRecords(sizes, at, Math.min(end - at, READ_BYTES));
            if (records.limit() == 0) {
                records =
                        wholeRecords(sizes, at, Math.min(end - at, BUFFER.get().capacity()));
            }
            at += records.limit();
            sink.accept(records);
        }
    }

    private ByteBuffer wholeRecords(RecordSizes sizes, long at, long bytes) {
        ByteBuffer records = BUFFER.get().slice(0, (int) bytes);
        extent.read(at, records);
        return records.flip().limit(sizes.wholeRecordBytes(records, 0, (int) bytes));
    }
}
