package io.hdmcp.engine.process;

import static io.hdmcp.model.error.ErrorCode.CANCELLED;

import io.hdmcp.model.error.Failure;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Holds the current engine process of one role, and launches the next when that has ended. Any thread may use it. */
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

    /** Spares the next call the wait for a launch. A process that could not start is left, or it would be launched without end. */
    synchronized void replaceIfLost() {
        if (!isClosed && process != null && !process.isUsable() && !process.ready.isCompletedExceptionally()) {
            process = launcher.get();
        }
    }

    /** The latest process, which may have ended. */
    synchronized Optional<EngineProcess> latest() {
        return Optional.ofNullable(process);
    }

    /** Blocks until the process has gone. */
    void close() {
        synchronized (this) {
            isClosed = true;
        }
        latest().ifPresent(EngineProcess::stop);
    }
}
