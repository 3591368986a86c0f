package io.hdmcp.engine.process;

import static io.hdmcp.model.error.ErrorCode.CANCELLED;

import io.hdmcp.model.error.Failure;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Holds the current shared or solo engine process, and launches a replacement when it has ended. Thread-safe. */
final class ProcessSlot {
    private final Supplier<EngineProcess> launcher;
    private @Nullable EngineProcess process;
    private boolean isClosed;

    ProcessSlot(Supplier<EngineProcess> launcher) {
        this.launcher = launcher;
    }

    synchronized EngineProcess getOrLaunch() {
        if (isClosed) {
            throw new Failure(CANCELLED, "The service is stopping. Try again.");
        }
        if (process == null || !process.isUsable()) {
            process = launcher.get();
        }
        return process;
    }

    /**
     * Replaces a process that has ended, so that the next call need not wait for a launch. A process that failed to
     * start is not replaced here, because that would loop forever.
     */
    synchronized void replaceIfLost() {
        if (!isClosed && process != null && !process.isUsable() && !process.ready.isCompletedExceptionally()) {
            process = launcher.get();
        }
    }

    /** Returns the most recently launched process, which may have ended. */
    synchronized Optional<EngineProcess> latest() {
        return Optional.ofNullable(process);
    }

    /** Kills the process, and blocks until it has exited. */
    void close() {
        synchronized (this) {
            isClosed = true;
        }
        latest().ifPresent(EngineProcess::stop);
    }
}
