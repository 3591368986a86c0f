package io.hdmcp.failure;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells the steps of one piece of work to stop, and why. One event loop owns it; any thread may {@link #check}. */
public final class Cancellation {
    private final Set<Consumer<Failure>> listeners = new LinkedHashSet<>();
    private volatile @Nullable Failure reason;

    /** The first reason stands. */
    public void cancel(Failure why) {
        if (reason == null) {
            reason = why;
            List.copyOf(listeners).forEach(listener -> listener.accept(why));
            listeners.clear();
        }
    }

    public boolean isCancelled() {
        return reason != null;
    }

    public void check() {
        Failure why = reason;
        if (why != null) {
            throw why;
        }
    }

    /** Calls {@code stop} if the work is cancelled before {@code step} ends. Returns {@code step}. */
    public <T> Future<T> during(Future<T> step, Consumer<Failure> stop) {
        Failure why = reason;
        if (why != null) {
            stop.accept(why);
            return step;
        }
        listeners.add(stop);
        return step.andThen(outcome -> listeners.remove(stop));
    }

    /** The outcome of {@code step}, or the reason for cancelling if that comes first. */
    public <T> Future<T> race(Future<T> step) {
        Promise<T> first = Promise.promise();
        during(step, first::tryFail).onComplete(first::tryComplete, first::tryFail);
        return first.future();
    }
}
