package io.hdmcp.testing;

import static org.awaitility.Awaitility.await;

import io.hdmcp.runtime.Timers;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.Comparator;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Timers whose clock moves only when the test advances it, so no timeout can expire by accident. Thread-safe. */
public final class ManualTimers implements Timers {
    private final Queue<Timer> pending =
            new PriorityQueue<>(Comparator.comparingLong(Timer::dueNanos).thenComparingLong(Timer::id));
    private final Map<Long, Handler<Long>> handlers = new ConcurrentHashMap<>();
    private volatile long now;
    private long nextId;

    /** The period is zero for a timer that fires once. The context is null for one that was set outside Vert.x. */
    private record Timer(long id, long dueNanos, long periodNanos, Context context) {}

    /**
     * Fires the timers that fall due, in order. Each runs on the event loop that set it, possibly after this method has
     * returned, or on the calling thread if no event loop set it. A periodic timer fires at most once for each call.
     */
    public synchronized void advance(Duration amount) {
        long end = now + amount.toNanos();
        while (!pending.isEmpty() && pending.peek().dueNanos() <= end) {
            Timer timer = pending.remove();
            if (timer.periodNanos() > 0 && handlers.containsKey(timer.id())) {
                pending.add(new Timer(timer.id(), end + timer.periodNanos(), timer.periodNanos(), timer.context()));
            }
            if (timer.context() == null) {
                now = Math.max(now, timer.dueNanos());
                fire(timer);
            } else {
                // The handler runs concurrently, so it must already see the final time.
                now = end;
                timer.context().runOnContext(later -> fire(timer));
            }
        }
        now = end;
    }

    private void fire(Timer timer) {
        Handler<Long> handler = timer.periodNanos() > 0 ? handlers.get(timer.id()) : handlers.remove(timer.id());
        if (handler != null) {
            handler.handle(timer.id());
        }
    }

    public synchronized long timersDueIn(Duration delay) {
        return pending.stream()
                .filter(timer -> timer.periodNanos() == 0
                        && timer.dueNanos() == now + delay.toNanos()
                        && handlers.containsKey(timer.id()))
                .count();
    }

    /** Waits until the code under test has set a timer with this delay, and then lets the delay pass. */
    public void awaitTimerAndAdvance(Duration delay) {
        await().until(() -> timersDueIn(delay) > 0);
        advance(delay);
    }

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public long setTimer(long delayMillis, Handler<Long> handler) {
        return setPeriodic(delayMillis, 0, handler);
    }

    @Override
    public synchronized long setPeriodic(long initialDelayMillis, long periodMillis, Handler<Long> handler) {
        long id = nextId++;
        handlers.put(id, handler);
        pending.add(new Timer(
                id,
                now + TimeUnit.MILLISECONDS.toNanos(initialDelayMillis),
                TimeUnit.MILLISECONDS.toNanos(periodMillis),
                Vertx.currentContext()));
        return id;
    }

    @Override
    public Future<Void> timer(long delayMillis) {
        return Future.future(elapsed -> setTimer(delayMillis, id -> elapsed.complete()));
    }

    @Override
    public void cancelTimer(long id) {
        handlers.remove(id);
    }
}
