package io.hdmcp.server.mcp;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** The revisions of MCP that are served. */
public enum McpRevision {
    V2024_11_05,
    V2025_03_26,
    V2025_06_18,
    V2025_11_25,
    V2026_07_28;

    static final McpRevision LATEST_WITH_HANDSHAKE = V2025_11_25;
    public static final McpRevision STATELESS = V2026_07_28;

    public final String date = name().substring(1).replace('_', '-');

    public static Optional<McpRevision> findHandshakeRevision(String date) {
        return Arrays.stream(values())
                .filter(revision -> revision != STATELESS && revision.date.equals(date))
                .findFirst();
    }

    /** Returns the dates of all the revisions, newest first. */
    public static List<String> dates() {
        return Arrays.stream(values())
                .sorted(Comparator.reverseOrder())
                .map(revision -> revision.date)
                .toList();
    }

    boolean allowsBatches() {
        return this == V2025_03_26;
    }

    boolean hasElicitation() {
        return compareTo(V2025_06_18) >= 0;
    }
}
