package io.hdmcp.hd.wire;

import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.RecordSizes;
import java.time.Duration;

/** Sizes that both ends of the protocol keep to. */
public final class WireLimits {
    public static final int TCP_FRAME_BYTES = 1 << 20;
    /** A frame holds at least one record. */
    public static final int RECORD_BYTES = TCP_FRAME_BYTES - FrameHeader.BYTES;

    public static final int BATCHES_PER_SELECT = 10_000;
    public static final int SUB_QUERIES = 256;

    /** How long a node may be silent before it sends a HEARTBEAT. */
    public static final Duration HEARTBEAT = Duration.ofSeconds(2);

    private WireLimits() {}

    public static int largestRecordOf(Dataset dataset) {
        return RecordSizes.of(dataset).vary() ? RECORD_BYTES : dataset.recordBytes();
    }
}
