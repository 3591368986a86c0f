package io.hdmcp.engine.process;

import io.hdmcp.runtime.Timers;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Runs calls one at a time in the solo process, which is launched on demand. One event loop owns the queue.
 *
 * <p>Suspects, which were in the shared process when it ran out of memory or crashed, run before known
 * {@link Offenders}, and tenants take turns. A call that has used up its time slice is interrupted if another call is
 * waiting, so that nobody waits long behind an endless statement.
 */
final class SoloQueue {

    /**
     * An interrupted call restarts from the beginning, so each of its time slices is this many times the previous one.
     */
    private static final int SLICE_GROWTH = 15;

    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(30);

    private final int firstSliceSeconds;
    private final Timers timers;
    private final ProcessSlot slot;
    private final Offenders offenders;
    /** The waiting calls, in order of arrival. Admission control limits how many there can be. */
    private final Set<Turn> waiting = new LinkedHashSet<>();
    /** When each tenant's latest call started. The map is cleared whenever nothing is left to run. */
    private final Map<String, Long> lastTurnNanos = new HashMap<>();

    private @Nullable Turn running;
    private volatile boolean isRunningSuspect;
    /** The id of the timer that checks for preemption while a call is running, and otherwise stops the idle process. */
    private long timer = -1;

    private record Turn(EngineCall<?> call, Promise<Attempt> done) {
        String tenant() {
            return call.requester().share().tenant();
        }
    }

    SoloQueue(Timers timers, ProcessSlot slot, Offenders offenders, MemoryBudget budget) {
        // Long enough for most runaway statements to reach the memory limit.
        this.firstSliceSeconds = (int) Math.min(20, 4 + budget.bytes() / 1_000_000_000);
        this.timers = timers;
        this.slot = slot;
        this.offenders = offenders;
    }

    /**
     * Queues the call, and returns its attempt once that has an outcome. {@link Attempt#wasCutShort} tells whether the
     * call was preempted.
     */
    Future<Attempt> run(EngineCall<?> call) {
        Turn turn = new Turn(call, Promise.promise());
        waiting.add(turn);
        Future<Attempt> done = call.requester().cancellation().onCancelDuring(turn.done.future(), reason -> {
            if (waiting.remove(turn)) {
                turn.done.fail(reason);
            }
        });
        startNext();
        return done;
    }

    /** A call can become an offender while it waits, so the order is worked out each time. */
    private Optional<Turn> next() {
        return waiting.stream()
                .min(Comparator.comparing((Turn turn) -> offenders.contains(turn.call))
                        .thenComparing(turn -> turn.call.preemptions())
                        .thenComparing(turn -> lastTurnNanos.getOrDefault(turn.tenant(), Long.MIN_VALUE)));
    }

    private void startNext() {
        if (running == null) {
            next().ifPresentOrElse(this::start, lastTurnNanos::clear);
        }
    }

    private void start(Turn turn) {
        waiting.remove(turn);
        running = turn;
        isRunningSuspect = !offenders.contains(turn.call);
        lastTurnNanos.put(turn.tenant(), timers.nanoTime());
        EngineProcess process = slot.getOrLaunch();
        Attempt attempt = process.submit(turn.call);
        timers.cancelTimer(timer);
        double sliceSeconds = firstSliceSeconds * Math.pow(SLICE_GROWTH, turn.call.preemptions());
        AtomicInteger secondsRun = new AtomicInteger();
        timer = timers.setPeriodic(1000, tick -> {
            // The time that the process takes to start does not count.
            if (process.ready.isDone()
                    && secondsRun.incrementAndGet() >= firstSliceSeconds
                    && shouldPreempt(turn, secondsRun.get() >= sliceSeconds)) {
                attempt.cancel();
            }
        });
        attempt.await().onSuccess(ended -> finish(turn, attempt, process));
    }

    private boolean shouldPreempt(Turn current, boolean isSliceOver) {
        boolean isOffender = offenders.contains(current.call);
        return waiting.stream()
                .anyMatch(other -> offenders.contains(other.call)
                        ? isOffender && isSliceOver && !other.tenant().equals(current.tenant())
                        : isOffender || isSliceOver || other.call.preemptions() < current.call.preemptions());
    }

    private void finish(Turn turn, Attempt attempt, EngineProcess process) {
        isRunningSuspect = false;
        // Memory that the process has kept would count against the next call.
        if (!process.isLean()) {
            process.kill(ProcessEnd.RETIRED);
        }
        timers.cancelTimer(timer);
        timer = timers.setTimer(IDLE_TIMEOUT.toMillis(), idle -> process.kill(ProcessEnd.RETIRED));
        // The call is completed first, so that any offence is recorded before the next call is chosen.
        turn.done.complete(attempt);
        running = null;
        startNext();
    }

    /** Thread-safe, unlike the rest of this class. */
    boolean isRunningSuspect() {
        return isRunningSuspect;
    }

    int queued() {
        return waiting.size();
    }
}
