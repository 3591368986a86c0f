package io.hdmcp.engine.process;

import io.hdmcp.model.error.SetupException;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import oshi.SystemInfo;
import oshi.software.os.OSProcess;
import oshi.software.os.OperatingSystem;

/**
 * Polls the resident memory of the engine processes on its own thread, and kills a process that exceeds the budget.
 * DuckDB's own limit is not enough, because it does not count values such as long lists and strings.
 */
final class MemoryWatchdog {
    private static final Logger LOG = LoggerFactory.getLogger(MemoryWatchdog.class);
    /**
     * The fastest that a statement's memory is assumed to grow. The watchdog polls less often when a limit is far away.
     */
    private static final long MAX_BYTES_PER_MILLISECOND =
            2_000_000L * Runtime.getRuntime().availableProcessors();

    private static final long MIN_INTERVAL_MILLIS = 5;
    private static final long MAX_INTERVAL_MILLIS = 250;

    /** Fails if the memory use of a process cannot be read on this system. */
    final CompletableFuture<Void> ready = new CompletableFuture<>();

    private final MemoryBudget budget;
    private final ProcessSlot shared;
    private final ProcessSlot solo;
    private final BooleanSupplier soloHasPriority;
    private volatile boolean isStopped;
    private final HeapTrimmer heap = new HeapTrimmer();

    MemoryWatchdog(MemoryBudget budget, ProcessSlot shared, ProcessSlot solo, BooleanSupplier soloHasPriority) {
        this.budget = budget;
        this.shared = shared;
        this.solo = solo;
        this.soloHasPriority = soloHasPriority;
    }

    void start() {
        new DefaultThreadFactory("engine-memory", true).newThread(this::watch).start();
    }

    private void watch() {
        OperatingSystem system;
        try {
            system = new SystemInfo().getOperatingSystem();
            if (ownResidentBytes(system) == 0) {
                throw new IllegalStateException("the system reports no resident memory for this process");
            }
        } catch (RuntimeException | LinkageError unreadable) {
            ready.completeExceptionally(
                    new SetupException("The memory of a process cannot be read on this system (" + unreadable + ")."));
            return;
        }
        ready.complete(null);
        while (!isStopped) {
            long millis = MIN_INTERVAL_MILLIS;
            try {
                long serviceBytes = ownResidentBytes(system);
                long sharedBytes = read(system, shared);
                long soloBytes = read(system, solo);
                long spareBytes = enforce(sharedBytes, soloBytes, budget.enginesBytes(serviceBytes));
                if (budget.isUnderPressure(serviceBytes, sharedBytes + soloBytes) && heap.trimIfGrown()) {
                    continue;
                }
                millis = Math.max(millis, spareBytes / MAX_BYTES_PER_MILLISECOND);
            } catch (RuntimeException | OutOfMemoryError failed) {
                // A process can exit in the middle of a reading. No error may stop the watchdog.
                LOG.debug("Could not read the engine's memory", failed);
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(Math.min(millis, MAX_INTERVAL_MILLIS)));
        }
    }

    /** Returns how much either process may grow before a limit is reached. */
    private long enforce(long sharedBytes, long soloBytes, long togetherBytes) {
        if (sharedBytes > budget.processBytes()) {
            kill(shared, ProcessEnd.MEMORY);
        } else if (soloBytes > budget.processBytes()) {
            kill(solo, ProcessEnd.MEMORY);
        } else if (sharedBytes + soloBytes > togetherBytes) {
            kill(soloHasPriority.getAsBoolean() ? shared : solo, ProcessEnd.DISPLACED);
        }
        return Math.min(
                budget.processBytes() - Math.max(sharedBytes, soloBytes), togetherBytes - sharedBytes - soloBytes);
    }

    private static void kill(ProcessSlot slot, ProcessEnd reason) {
        slot.latest().ifPresent(process -> process.kill(reason));
    }

    private static long read(OperatingSystem system, ProcessSlot slot) {
        EngineProcess process = slot.latest().orElse(null);
        OptionalLong pid = process == null ? OptionalLong.empty() : process.pid();
        if (process == null || pid.isEmpty()) {
            return 0;
        }
        process.setResidentBytes(residentBytes(system, pid.getAsLong()));
        return process.residentBytes();
    }

    private static long ownResidentBytes(OperatingSystem system) {
        return residentBytes(system, ProcessHandle.current().pid());
    }

    /** Returns 0 for a process that has just exited. */
    private static long residentBytes(OperatingSystem system, long pid) {
        OSProcess process = system.getProcess((int) pid);
        return process == null ? 0 : process.getResidentMemory();
    }

    void stop() {
        isStopped = true;
    }
}
