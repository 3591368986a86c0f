package io.hdmcp.runtime;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;

/**
 * A monotonic clock and the timers that follow it, so that a test can advance the time instead of waiting. The methods
 * behave like those of {@link Vertx} with the same names. A class that sets no timer takes just a {@code LongSupplier}
 * of nanoseconds.
 */
public interface Timers {
    /** Like {@link System#nanoTime}, the value is meaningful only as a difference from another reading. */
    long nanoTime();

    long setTimer(long delayMillis, Handler<Long> handler);

    long setPeriodic(long initialDelayMillis, long periodMillis, Handler<Long> handler);

    default long setPeriodic(long periodMillis, Handler<Long> handler) {
        return setPeriodic(periodMillis, periodMillis, handler);
    }

    Future<Void> timer(long delayMillis);

    void cancelTimer(long id);

    /** Returns timers that follow real time. */
    static Timers of(Vertx vertx) {
        return new Timers() {
            @Override
            public long nanoTime() {
                return System.nanoTime();
            }

            @Override
            public long setTimer(long delayMillis, Handler<Long> handler) {
                return vertx.setTimer(delayMillis, handler);
            }

            @Override
            public long setPeriodic(long initialDelayMillis, long periodMillis, Handler<Long> handler) {
                return vertx.setPeriodic(initialDelayMillis, periodMillis, handler);
            }

            @Override
            public Future<Void> timer(long delayMillis) {
                return vertx.timer(delayMillis);
            }

            @Override
            public void cancelTimer(long id) {
                vertx.cancelTimer(id);
            }
        };
    }
}
