package io.hdmcp.connector.hd.wire;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.RecordSizes;
import java.time.Duration;

/** Sizes that both ends of the protocol keep to. */
public final class WireLimits {
    public static final int MAX_TCP_FRAME_BYTES = 1 << 20;
    /** A frame holds at least one record. */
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
