package io.hdmcp.engine.process;

/** The memory limits that follow from HD_MCP_MEMORY, which is {@code bytes}. All but DuckDB's are of resident memory. */
record MemoryBudget(long bytes) {
    /** What an engine process holds with no statement running: the JVM, its compiled code and DuckDB's library. */
    static final long PROCESS_OVERHEAD_BYTES = 225_000_000;

    /** DuckDB spills at this limit. It does not count all that it allocates, so a large budget keeps a margin for that. */
    long duckDbBytes() {
        return Math.min(bytes, 100_000_000 + bytes / 5 * 4);
    }

    long processBytes() {
        return bytes + PROCESS_OVERHEAD_BYTES;
    }

    /** For the shared and the solo process together. */
    long totalBytes() {
        return bytes + 2 * PROCESS_OVERHEAD_BYTES;
    }
}
