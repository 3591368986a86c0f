package io.hdmcp.runtime;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;

/**
 * A weighted fair queue that runs a limited number of jobs at once. Each job's running time is charged to its tenant,
 * divided by its weight, and the tenant with the lowest charge goes next. To prevent starvation, one permit in every
 * few goes to the tenant that has waited longest. Admission control limits the queue's length. One event loop owns the
 * queue.
 *
 * <p>A lone tenant may take every slot. Other tenants then get extra slots, because a running job cannot be preempted.
 */
public final class FairQueue {
    /**
     * A tenant below its share of the slots gets an extra slot after this long, if another tenant exceeds its share.
     */
    private static final long TICK_MILLIS = 20;

    /** A tenant below its share also gets an extra slot when no job has started for this long. */
    private static final long NO_PROGRESS_NANOS = Duration.ofMillis(500).toNanos();

    /**
     * Charged when a job starts, so that weight affects a tenant's first job, and running jobs count before they
     * finish.
     */
    private static final long ADVANCE_CHARGE_NANOS = 1_000_000;

    /** A tenant queue that has waited this long is overdue, whatever its weight and charge. */
    private static final long OVERDUE_NANOS = Duration.ofMillis(250).toNanos();

    private static final int OVERDUE_GRANT_INTERVAL = 4;
    private static final int MAX_IDLE_CHARGES = 4096;

    private final Timers timers;
    private final int slots;
    private final int maxSlots;
    private final Map<String, Tenant> tenants = new HashMap<>();
    private final NavigableSet<TenantQueue> waiting = new TreeSet<>(
            Comparator.comparingDouble((TenantQueue queue) -> queue.charged).thenComparingLong(queue -> queue.number));

    /** When each tenant queue began waiting for its next permit, oldest first. */
    private final Map<TenantQueue, Long> waitingSince = new LinkedHashMap<>();
    /**
     * The charges of tenant queues that have gone idle, oldest first. Without these, a caller who makes one call at a
     * time would lose its charge after every call.
     */
    private final Map<TenantShare, Double> idleCharges = new LinkedHashMap<>();

    /**
     * The charge that every tenant queue would have if all were served simultaneously by weight. A new queue starts
     * from this value.
     */
    private double virtualTime;

    private long activeWeight;
    private long permitsGranted;
    private long queuesCreated;
    private long lastStartNanos;
    private int running;
    private int queued;
    private boolean isTickScheduled;

    private static final class Tenant {
        final Map<Integer, TenantQueue> byWeight = new HashMap<>();
        int running;
    }

    /** One tenant's jobs of one weight, in order. */
    private final class TenantQueue {
        final TenantShare share;
        final Tenant tenant;
        final long number = queuesCreated++;
        final Set<Promise<Void>> pendingPermits = new LinkedHashSet<>();
        double charged;
        int running;

        TenantQueue(TenantShare share, Tenant tenant) {
            this.share = share;
            this.tenant = tenant;
            this.charged = Math.max(
                    virtualTime + (double) ADVANCE_CHARGE_NANOS / share.weight(),
                    requireNonNullElse(idleCharges.remove(share), 0.0));
            activeWeight += share.weight();
        }

        /**
         * Adds to the charge, multiplied by the tenant's number of queues so that using several weights gains it
         * nothing.
         */
        void charge(long nanos) {
            waiting.remove(this);
            charged += (double) nanos * tenant.byWeight.size() / share.weight();
            updateWaitingState();
        }

        void updateWaitingState() {
            if (!pendingPermits.isEmpty()) {
                waiting.add(this);
                waitingSince.putIfAbsent(this, timers.nanoTime());
                return;
            }
            waiting.remove(this);
            waitingSince.remove(this);
            if (running == 0) {
                retire();
            }
        }

        private void retire() {
            activeWeight -= share.weight();
            tenant.byWeight.remove(share.weight());
            if (tenant.byWeight.isEmpty()) {
                tenants.remove(share.tenant());
            }
            idleCharges.put(share, charged);
            if (tenants.isEmpty()) {
                idleCharges.clear();
            } else if (idleCharges.size() > MAX_IDLE_CHARGES) {
                idleCharges.remove(idleCharges.keySet().iterator().next());
            }
        }
    }

    public FairQueue(Timers timers, int slots, int maxSlots) {
        this.timers = timers;
        this.slots = slots;
        this.maxSlots = maxSlots;
    }

    /** Queues the job. Cancellation removes it from the queue if it has not started. */
    public <T> Future<T> run(TenantShare share, Cancellation cancellation, Supplier<Future<T>> job) {
        Tenant tenant = tenants.computeIfAbsent(share.tenant(), name -> new Tenant());
        TenantQueue queue = tenant.byWeight.computeIfAbsent(share.weight(), weight -> new TenantQueue(share, tenant));
        Promise<Void> permit = Promise.promise();
        queue.pendingPermits.add(permit);
        queued++;
        queue.updateWaitingState();
        Future<T> outcome = cancellation
                .onCancelDuring(permit.future(), reason -> {
                    if (queue.pendingPermits.remove(permit)) {
                        queued--;
                        queue.updateWaitingState();
                        permit.fail(reason);
                    }
                })
                .compose(granted -> {
                    long startedAt = timers.nanoTime();
                    return Future.succeededFuture()
                            .compose(now -> job.get())
                            .andThen(ended -> finish(queue, timers.nanoTime() - startedAt));
                });
        fillSlots();
        return outcome;
    }

    public int queued() {
        return queued;
    }

    private void finish(TenantQueue queue, long nanos) {
        running--;
        queue.running--;
        queue.tenant.running--;
        virtualTime += (double) Math.max(nanos, ADVANCE_CHARGE_NANOS) / activeWeight;
        queue.charge(Math.max(0, nanos - ADVANCE_CHARGE_NANOS));
        fillSlots();
    }

    /** A tenant below its share of the slots goes before one that has its share, whatever they have been charged. */
    private void fillSlots() {
        while (running < slots && !waiting.isEmpty()) {
            start(firstOverdue().or(this::firstBelowFairShare).orElseGet(waiting::first));
        }
        if (!waiting.isEmpty() && !isTickScheduled && running < maxSlots) {
            isTickScheduled = true;
            timers.setTimer(TICK_MILLIS, timer -> {
                isTickScheduled = false;
                grantExtraSlot();
                fillSlots();
            });
        }
    }

    private void grantExtraSlot() {
        boolean isAnyTenantOverShare = tenants.values().stream().anyMatch(tenant -> tenant.running > slotsPerTenant());
        if (running < maxSlots && (isAnyTenantOverShare || timers.nanoTime() - lastStartNanos > NO_PROGRESS_NANOS)) {
            firstBelowFairShare().ifPresent(this::start);
        }
    }

    private Optional<TenantQueue> firstOverdue() {
        if (permitsGranted % OVERDUE_GRANT_INTERVAL != 0) {
            return Optional.empty();
        }
        long now = timers.nanoTime();
        return waitingSince.entrySet().stream()
                .takeWhile(waiter -> now - waiter.getValue() > OVERDUE_NANOS)
                .map(Map.Entry::getKey)
                .filter(queue -> queue.tenant.running < slotsPerTenant())
                .findFirst();
    }

    private Optional<TenantQueue> firstBelowFairShare() {
        return waiting.stream()
                .filter(queue -> queue.tenant.running < slotsPerTenant())
                .findFirst();
    }

    private int slotsPerTenant() {
        return Math.max(1, slots / tenants.size());
    }

    private void start(TenantQueue queue) {
        Promise<Void> permit = queue.pendingPermits.iterator().next();
        queue.pendingPermits.remove(permit);
        queued--;
        lastStartNanos = timers.nanoTime();
        running++;
        queue.running++;
        queue.tenant.running++;
        permitsGranted++;
        waitingSince.remove(queue);
        virtualTime = Math.max(virtualTime, waiting.first().charged);
        queue.charge(ADVANCE_CHARGE_NANOS);
        permit.complete();
    }
}
