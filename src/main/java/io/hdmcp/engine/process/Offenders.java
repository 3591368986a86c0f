package io.hdmcp.engine.process;

import io.hdmcp.engine.duckdb.FetchTable;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * Remembers the statements and callers that recently overloaded the engine, to keep them out of the shared process. A
 * statement is listed on its first offence. A caller is listed once two different statements of theirs have each ended
 * a process. One event loop owns this object.
 */
final class Offenders {
    private static final Duration RETENTION = Duration.ofMinutes(10);
    private static final int MAX_ENTRIES = 4096;

    private final LongSupplier nanoTime;
    /** When each entry was last recorded, oldest first. */
    private final Map<Object, Long> recordedAt = new LinkedHashMap<>();

    /**
     * Identifies a statement by its SQL and the order of magnitude of its input, so the same SQL over far fewer records
     * is a different statement. The caller is ignored, because anyone can open a new session.
     */
    private record Statement(int sqlHash, int rowMagnitude) {
        static Statement of(EngineCall<?> call) {
            long rows = call.tables().stream().mapToLong(FetchTable::rows).sum();
            return new Statement(call.requester().statementHash(), Long.numberOfLeadingZeros(rows));
        }
    }

    private record TooLarge(Statement statement) {}

    private record CallerOffence(String caller, boolean isRepeated) {}

    Offenders(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
    }

    boolean contains(EngineCall<?> call) {
        String caller = call.requester().caller();
        return !recordedAt.isEmpty()
                && (has(Statement.of(call)) || (caller != null && has(new CallerOffence(caller, true))));
    }

    void record(EngineCall<?> call, boolean hasEndedProcess) {
        String caller = call.requester().caller();
        if (caller != null && hasEndedProcess && !has(Statement.of(call))) {
            CallerOffence first = new CallerOffence(caller, false);
            if (has(first)) {
                put(new CallerOffence(caller, true));
            }
            put(first);
        }
        put(Statement.of(call));
    }

    void recordTooLarge(EngineCall<?> call) {
        put(new TooLarge(Statement.of(call)));
    }

    /** Returns whether this statement recently ran out of memory while it ran alone. */
    boolean wasTooLarge(EngineCall<?> call) {
        return has(new TooLarge(Statement.of(call)));
    }

    private boolean has(Object entry) {
        Long at = recordedAt.get(entry);
        return at != null && nanoTime.getAsLong() - at < RETENTION.toNanos();
    }

    private void put(Object entry) {
        recordedAt.remove(entry);
        recordedAt.put(entry, nanoTime.getAsLong());
        if (recordedAt.size() > MAX_ENTRIES) {
            recordedAt.remove(recordedAt.keySet().iterator().next());
        }
    }
}
