package io.hdmcp.engine.process;

import io.hdmcp.runtime.FairQueue;
import io.hdmcp.runtime.TenantShare;
import io.hdmcp.runtime.Timers;
import io.vertx.core.Future;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Runs calls one at a time in the solo process, which is launched on demand. They are suspects, which were in the shared
 * process when it ran out of memory or crashed, and offenders. So that nobody waits long behind an endless statement, a
 * running call can be interrupted and queued again. One event loop owns it.
 */
final class SoloQueue {
    /** Long enough for most runaway statements to reach the memory limit. */
    private static final Duration FIRST_SLICE = Duration.ofSeconds(2);
    /** An interrupted call starts from the beginning, so its next slice is much longer. */
    private static final int SLICE_GROWTH = 30;

    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(30);

    private final Timers timers;
    private final ProcessSlot slot;
    private final Offenders offenders;
    private final FairQueue queue;
    private volatile @Nullable Turn running;
    private long idleTimer = -1;

    private record Turn(Attempt attempt, boolean isSuspect, long sliceEndNanos) {}

    SoloQueue(Timers timers, ProcessSlot slot, Offenders offenders) {
        this.timers = timers;
        this.slot = slot;
        this.offenders = offenders;
        this.queue = new FairQueue(timers, 1, 1);
    }

    /** Gives the attempt that was not interrupted, once it has an outcome. */
    Future<Attempt> run(EngineCall<?> call) {
        return run(call, FIRST_SLICE);
    }

    private Future<Attempt> run(EngineCall<?> call, Duration slice) {
        Requester requester = call.requester();
        // Offenders queue apart, because anonymous callers share a tenant with them.
        TenantShare share = offenders.contains(call)
                ? new TenantShare("offender " + requester.share().tenant(), 1)
                : new TenantShare(requester.share().tenant(), TenantShare.MAX_WEIGHT);
        long waitTimer = timers.setPeriodic(FIRST_SLICE.toMillis(), tick -> preemptFor(call));
        return queue.run(share, requester.cancellation(), () -> {
                    timers.cancelTimer(waitTimer);
                    return takeTurn(call, slice);
                })
                .onFailure(cancelled -> timers.cancelTimer(waitTimer))
                .compose(attempt -> attempt.wasCutShort()
                                && !requester.cancellation().isCancelled()
                        ? run(call, slice.compareTo(Duration.ofHours(1)) < 0 ? slice.multipliedBy(SLICE_GROWTH) : slice)
                        : Future.succeededFuture(attempt));
    }

    private Future<Attempt> takeTurn(EngineCall<?> call, Duration slice) {
        timers.cancelTimer(idleTimer);
        EngineProcess process = slot.getOrLaunch();
        Attempt attempt = process.submit(call);
        running = new Turn(attempt, !offenders.contains(call), timers.nanoTime() + slice.toNanos());
        return attempt.await().andThen(ended -> {
            running = null;
            // Memory that it has kept would count against the next call.
            if (!process.isLean()) {
                process.kill(ProcessEnd.RETIRED);
            }
            idleTimer = timers.setTimer(IDLE_TIMEOUT.toMillis(), idle -> process.kill(ProcessEnd.RETIRED));
        });
    }

    private void preemptFor(EngineCall<?> waiting) {
        Turn turn = running;
        if (turn == null) {
            return;
        }
        EngineCall<?> current = turn.attempt().call;
        boolean isSliceOver = timers.nanoTime() - turn.sliceEndNanos() >= 0;
        boolean givesWay = offenders.contains(waiting)
                ? offenders.contains(current)
                        && isSliceOver
                        && !current.requester()
                                .share()
                                .tenant()
                                .equals(waiting.requester().share().tenant())
                : offenders.contains(current) || isSliceOver;
        if (givesWay) {
            turn.attempt().cancel();
        }
    }

    /** Any thread may ask. */
    boolean isRunningSuspect() {
        Turn turn = running;
        return turn != null && turn.isSuspect();
    }

    int queued() {
        return queue.queued();
    }
}
