package io.hdmcp.hd.wire;

/** Sizes that both ends of the protocol keep to. */
public final class WireLimits {
    public static final int TCP_FRAME_BYTES = 1 << 20;
    /** A frame holds at least one record. */
    public static final int RECORD_BYTES = TCP_FRAME_BYTES - FrameHeader.BYTES;

    public static final int BATCHES_PER_SELECT = 10_000;
    public static final int SUB_QUERIES = 256;

    private WireLimits() {}
}
