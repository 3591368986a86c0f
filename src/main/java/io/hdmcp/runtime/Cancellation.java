package io.hdmcp.runtime;

import io.hdmcp.model.error.Failure;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the steps of one piece of work to stop, and why. One event loop owns the object, but any thread may call
 * {@link #throwIfCancelled}.
 */
public final class Cancellation {
    private static final Logger LOG = LoggerFactory.getLogger(Cancellation.class);

    private final Set<Consumer<Failure>> listeners = new LinkedHashSet<>();
    private volatile @Nullable Failure reason;

    /** Cancels the work. Calls after the first have no effect. */
    public void cancel(Failure cause) {
        if (reason == null) {
            reason = cause;
            List.copyOf(listeners).forEach(listener -> notifyListener(listener, cause));
            listeners.clear();
        }
    }

    /** A step that fails to stop must not keep the others from stopping. */
    private static void notifyListener(Consumer<Failure> listener, Failure cause) {
        try {
            listener.accept(cause);
        } catch (RuntimeException bug) {
            LOG.error("A cancellation listener failed", bug);
        }
    }

    public boolean isCancelled() {
        return reason != null;
    }

    public void throwIfCancelled() {
        Failure cause = reason;
        if (cause != null) {
            throw cause;
        }
    }

    /** Calls {@code stop} when the work is cancelled, or at once if it has been. */
    public void onCancel(Consumer<Failure> stop) {
        var unused = onCancelDuring(Promise.promise().future(), stop);
    }

    /** Calls {@code stop} if the work is cancelled before {@code step} ends. Returns {@code step}. */
    public <T> Future<T> onCancelDuring(Future<T> step, Consumer<Failure> stop) {
        Failure cause = reason;
        if (cause != null) {
            stop.accept(cause);
            return step;
        }
        listeners.add(stop);
        return step.andThen(outcome -> listeners.remove(stop));
    }

    /** Returns the outcome of {@code step}, or fails with the cancellation's reason if the work is cancelled first. */
    public <T> Future<T> race(Future<T> step) {
        Promise<T> first = Promise.promise();
        onCancelDuring(step, first::tryFail).onComplete(first::tryComplete, first::tryFail);
        return first.future();
    }
}
