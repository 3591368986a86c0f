package io.hdmcp.connector.hd.wire;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.RecordSizes;
import java.time.Duration;

/** The limits that both ends of the HD protocol observe. */
public final class WireLimits {
    public static final int MAX_TCP_FRAME_BYTES = 1 << 20;
    /** The size of the largest record. A record must fit in one frame. */
    public static final int MAX_RECORD_BYTES = MAX_TCP_FRAME_BYTES - FrameHeader.BYTES;

    public static final int MAX_BATCHES_PER_SELECT = 10_000;
    public static final int MAX_SUB_QUERIES = 256;

    /** How long a node may be silent before it sends a HEARTBEAT. */
    public static final Duration HEARTBEAT_INTERVAL = Duration.ofSeconds(2);

    private WireLimits() {}

    public static int largestRecordOf(Dataset dataset) {
        return RecordSizes.of(dataset).isVariable() ? MAX_RECORD_BYTES : dataset.recordBytes();
    }
}
