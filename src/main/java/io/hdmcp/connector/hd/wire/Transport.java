package io.hdmcp.connector.hd.wire;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** How frames travel. */
public enum Transport {
    TCP(WireLimits.MAX_TCP_FRAME_BYTES),
    UDP(65_507);

    /** The header included. */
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
