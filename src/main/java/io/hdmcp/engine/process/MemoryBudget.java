package io.hdmcp.engine.process;

/** The memory limits that follow from HD_MCP_MEMORY, which is {@code bytes}. All but DuckDB's are of resident memory. */
record MemoryBudget(long bytes) {
    /** What an engine process holds with no statement running: the JVM, its compiled code and DuckDB's library. */
    static final long PROCESS_OVERHEAD_BYTES = 225_000_000;

    /** What the service and its engine processes may hold together beyond the budget. It leaves a margin for growth between two readings. */
    private static final long TREE_OVERHEAD_BYTES = 800_000_000;

    /** Past this much beyond the budget, the service trims its own heap. */
    private static final long PRESSURE_OVERHEAD_BYTES = 150_000_000;

    /** DuckDB spills at this limit. It does not count all that it allocates, so a large budget keeps a margin for that. */
    long duckDbBytes() {
        return Math.min(bytes, 100_000_000 + bytes / 5 * 4);
    }

    long processBytes() {
        return bytes + PROCESS_OVERHEAD_BYTES;
    }

    /** For the shared and the solo process together. They get what the service leaves, but always enough for one to reach its limit while the other is idle. */
    long enginesBytes(long serviceBytes) {
        return Math.max(processBytes() + PROCESS_OVERHEAD_BYTES, bytes + TREE_OVERHEAD_BYTES - serviceBytes);
    }

    /** Whether the service should trim its heap. It is true well before a limit is reached, because trimming takes time. */
    boolean isUnderPressure(long serviceBytes, long enginesBytes) {
        return enginesBytes > PROCESS_OVERHEAD_BYTES && serviceBytes + enginesBytes > bytes + PRESSURE_OVERHEAD_BYTES;
    }
}
