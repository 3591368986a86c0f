package io.hdmcp.connector.hd.wire;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** The transport protocol that carries frames from the Storage Nodes. */
public enum Transport {
    TCP(WireLimits.MAX_TCP_FRAME_BYTES),
    UDP(65_507);

    /** The size of the largest frame, including its header. */
    public final int maxFrameBytes;

    Transport(int maxFrameBytes) {
        this.maxFrameBytes = maxFrameBytes;
    }

    public static Optional<Transport> named(String name) {
        return Arrays.stream(values())
                .filter(transport -> transport.wireName().equals(name))
                .findFirst();
    }

    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
