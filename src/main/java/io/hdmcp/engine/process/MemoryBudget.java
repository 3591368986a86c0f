package io.hdmcp.engine.process;

/**
 * The memory limits derived from HD_MCP_MEMORY, whose value is {@code bytes}. All limits except DuckDB's apply to
 * resident memory.
 */
record MemoryBudget(long bytes) {
    /** The memory of an idle engine process: the JVM, its compiled code and DuckDB's library. */
    static final long PROCESS_OVERHEAD_BYTES = 225_000_000;

    /**
     * How far the service and its engine processes together may exceed the budget. The value leaves a margin for growth
     * between two of the watchdog's readings.
     */
    private static final long TREE_OVERHEAD_BYTES = 800_000_000;

    /** The service trims its own heap when total memory exceeds the budget by this much. */
    private static final long PRESSURE_OVERHEAD_BYTES = 150_000_000;

    /**
     * Returns the limit at which DuckDB spills to disk. A large budget keeps a margin, because DuckDB does not count
     * all of its allocations.
     */
    long duckDbBytes() {
        return Math.min(bytes, 100_000_000 + bytes / 5 * 4);
    }

    long processBytes() {
        return bytes + PROCESS_OVERHEAD_BYTES;
    }

    /**
     * Returns the combined limit for the shared and solo processes. They get the memory that the service does not use,
     * but always enough for one process to reach its own limit while the other is idle.
     */
    long enginesBytes(long serviceBytes) {
        return Math.max(processBytes() + PROCESS_OVERHEAD_BYTES, bytes + TREE_OVERHEAD_BYTES - serviceBytes);
    }

    /**
     * Returns whether the service should trim its heap. This is true well before a limit is reached, because trimming
     * takes time.
     */
    boolean isUnderPressure(long serviceBytes, long enginesBytes) {
        return enginesBytes > PROCESS_OVERHEAD_BYTES && serviceBytes + enginesBytes > bytes + PRESSURE_OVERHEAD_BYTES;
    }
}
