package io.hdmcp.mcp;

import java.util.Arrays;
import java.util.Optional;

/** The revisions of MCP that are served. */
enum Revision {
    V2024_11_05,
    V2025_03_26,
    V2025_06_18,
    V2025_11_25;

    static final Revision LATEST = V2025_11_25;

    static Optional<Revision> dated(String date) {
        return Arrays.stream(values())
                .filter(revision -> revision.date().equals(date))
                .findFirst();
    }

    String date() {
        return name().substring(1).replace('_', '-');
    }

    boolean allowsBatches() {
        return this == V2025_03_26;
    }
}
