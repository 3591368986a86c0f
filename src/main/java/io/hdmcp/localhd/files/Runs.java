package io.hdmcp.localhd.files;

import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Where each span of time lies in a segment.
 *
 * @param seconds the length of a span
 * @param starts of the spans that have records, in order
 * @param rows how many records lie before each span, and last, how many there are
 * @param bytes the same, in bytes
 */
@SuppressWarnings("ArrayRecordComponent") // There are millions of these numbers, and nobody changes or compares them.
record Runs(long seconds, long[] starts, long[] rows, long[] bytes) {
    /** Each is a multiple of the one before. */
    static final List<Long> SPANS = List.of(60L, 3600L, 86_400L, 30 * 86_400L);

    /** Bounds the index of a file whose times are in no order. */
    private static final int MAX_SPANS = 2000;

    static long startOf(long time, long seconds) {
        return Math.floorDiv(time, seconds) * seconds;
    }

    /** The place of the first span that starts at {@code time} or later. */
    int indexOf(long time) {
        int found = Arrays.binarySearch(starts, time);
        return found < 0 ? -found - 1 : found;
    }

    long rowCount() {
        return rows[starts.length];
    }

    static final class Builder {
        private final LongStream.Builder starts = LongStream.builder();
        private final LongStream.Builder rows = LongStream.builder();
        private final LongStream.Builder bytes = LongStream.builder();
        private long lastStart = Long.MIN_VALUE;
        private long rowCount;
        private long byteCount;

        /** Takes the next record, with the start of its minute. */
        void add(long minute, int recordBytes) {
            add(minute, 1, recordBytes);
        }

        private void add(long start, long moreRows, long moreBytes) {
            if (start != lastStart) {
                lastStart = start;
                starts.add(start);
                rows.add(rowCount);
                bytes.add(byteCount);
            }
            rowCount += moreRows;
            byteCount += moreBytes;
        }

        Runs build() {
            return build(0);
        }

        private Runs build(int span) {
            Runs runs = new Runs(
                    SPANS.get(span),
                    starts.build().toArray(),
                    rows.add(rowCount).build().toArray(),
                    bytes.add(byteCount).build().toArray());
            if (runs.starts.length <= MAX_SPANS || span + 1 == SPANS.size()) {
                return runs;
            }
            Builder longer = new Builder();
            for (int i = 0; i < runs.starts.length; i++) {
                longer.add(
                        startOf(runs.starts[i], SPANS.get(span + 1)),
                        runs.rows[i + 1] - runs.rows[i],
                        runs.bytes[i + 1] - runs.bytes[i]);
            }
            return longer.build(span + 1);
        }
    }
}
