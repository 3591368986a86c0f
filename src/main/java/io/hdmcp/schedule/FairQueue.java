package io.hdmcp.schedule;

import static java.util.Objects.requireNonNullElse;

import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Timers;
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
 * Runs a few jobs at once, and shares the time among the parties that wait, by weight. Each job is charged the time
 * that it took, and whoever has been charged least goes next. So that nobody starves, one turn in a few goes to whoever
 * has waited longest. Admission bounds the queue. One event loop owns it.
 *
 * <p>A party alone may take every place. As a running job cannot be set aside, others then get extra places.
 */
public final class FairQueue {
    /** A party below its share gets an extra place after this long, if another has more than its own. */
    private static final long TICK_MILLIS = 20;

    /** And in any case once no job has started for this long. */
    private static final long STANDSTILL_NANOS = Duration.ofMillis(500).toNanos();

    /** Charged for a job in advance, so that weight counts for a party's first, and running jobs count before they end. */
    private static final long DEPOSIT_NANOS = 1_000_000;

    /** A flow that has waited this long is overdue, whatever its weight and charge. */
    private static final long OVERDUE_NANOS = Duration.ofMillis(250).toNanos();

    private static final int TURNS_PER_OVERDUE = 4;
    private static final int MAX_DEBTS = 4096;

    private final Timers timers;
    private final int places;
    private final int mostPlaces;
    private final Map<String, Party> parties = new HashMap<>();
    private final NavigableSet<Flow> waiting = new TreeSet<>(
            Comparator.comparingDouble((Flow flow) -> flow.charged).thenComparingLong(flow -> flow.number));

    /** Since when each waiting flow has had no turn, oldest first. */
    private final Map<Flow, Long> waitingSince = new LinkedHashMap<>();
    /** The charges of flows that have gone idle, oldest first, or a caller who makes one call at a time would never pay. */
    private final Map<Share, Double> debts = new LinkedHashMap<>();

    /** What each flow would have been charged, had all been served at once by weight. A newcomer starts here. */
    private double virtualTime;

    private long activeWeight;
    private long turnsGiven;
    private long flowsMade;
    private long lastStartNanos;
    private int running;
    private int queued;
    private boolean watching;

    private static final class Party {
        final Map<Integer, Flow> byWeight = new HashMap<>();
        int running;
    }

    /** One party's jobs of one weight, in order. */
    private final class Flow {
        final Share share;
        final Party party;
        final long number = flowsMade++;
        final Set<Promise<Void>> turns = new LinkedHashSet<>();
        double charged;
        int running;

        Flow(Share share, Party party) {
            this.share = share;
            this.party = party;
            this.charged = Math.max(
                    virtualTime + (double) DEPOSIT_NANOS / share.weight(),
                    requireNonNullElse(debts.remove(share), 0.0));
            activeWeight += share.weight();
        }

        /** A party gains nothing by using many weights at once. */
        void charge(long nanos) {
            waiting.remove(this);
            charged += (double) nanos * party.byWeight.size() / share.weight();
            settle();
        }

        void settle() {
            if (!turns.isEmpty()) {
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
            party.byWeight.remove(share.weight());
            if (party.byWeight.isEmpty()) {
                parties.remove(share.party());
            }
            debts.put(share, charged);
            if (parties.isEmpty()) {
                debts.clear();
            } else if (debts.size() > MAX_DEBTS) {
                debts.remove(debts.keySet().iterator().next());
            }
        }
    }

    public FairQueue(Timers timers, int places, int mostPlaces) {
        this.timers = timers;
        this.places = places;
        this.mostPlaces = mostPlaces;
    }

    /** Cancelling takes a job that has not started out of the queue. */
    public <T> Future<T> run(Share share, Cancellation cancellation, Supplier<Future<T>> job) {
        Party party = parties.computeIfAbsent(share.party(), name -> new Party());
        Flow flow = party.byWeight.computeIfAbsent(share.weight(), weight -> new Flow(share, party));
        Promise<Void> turn = Promise.promise();
        flow.turns.add(turn);
        queued++;
        flow.settle();
        Future<T> outcome = cancellation
                .during(turn.future(), why -> {
                    if (flow.turns.remove(turn)) {
                        queued--;
                        flow.settle();
                        turn.fail(why);
                    }
                })
                .compose(granted -> {
                    long startedAt = timers.nanoTime();
                    return Future.succeededFuture()
                            .compose(now -> job.get())
                            .andThen(ended -> finish(flow, timers.nanoTime() - startedAt));
                });
        fillPlaces();
        return outcome;
    }

    public int queued() {
        return queued;
    }

    private void finish(Flow flow, long nanos) {
        running--;
        flow.running--;
        flow.party.running--;
        virtualTime += (double) Math.max(nanos, DEPOSIT_NANOS) / activeWeight;
        flow.charge(Math.max(0, nanos - DEPOSIT_NANOS));
        fillPlaces();
    }

    /** A party below its share of the places goes before one that has its share, whatever they have been charged. */
    private void fillPlaces() {
        while (running < places && !waiting.isEmpty()) {
            start(overdue().or(this::belowShare).orElseGet(waiting::first));
        }
        if (!waiting.isEmpty() && !watching && running < mostPlaces) {
            watching = true;
            timers.setTimer(TICK_MILLIS, timer -> {
                watching = false;
                grantExtraPlace();
                fillPlaces();
            });
        }
    }

    private void grantExtraPlace() {
        boolean isHogged = parties.values().stream().anyMatch(party -> party.running > placesEach());
        if (running < mostPlaces && (isHogged || timers.nanoTime() - lastStartNanos > STANDSTILL_NANOS)) {
            belowShare().ifPresent(this::start);
        }
    }

    private Optional<Flow> overdue() {
        if (turnsGiven % TURNS_PER_OVERDUE != 0) {
            return Optional.empty();
        }
        long now = timers.nanoTime();
        return waitingSince.entrySet().stream()
                .takeWhile(waiter -> now - waiter.getValue() > OVERDUE_NANOS)
                .map(Map.Entry::getKey)
                .filter(flow -> flow.party.running < placesEach())
                .findFirst();
    }

    private Optional<Flow> belowShare() {
        return waiting.stream()
                .filter(flow -> flow.party.running < placesEach())
                .findFirst();
    }

    private int placesEach() {
        return Math.max(1, places / parties.size());
    }

    private void start(Flow flow) {
        Promise<Void> turn = flow.turns.iterator().next();
        flow.turns.remove(turn);
        queued--;
        lastStartNanos = timers.nanoTime();
        running++;
        flow.running++;
        flow.party.running++;
        turnsGiven++;
        waitingSince.remove(flow);
        virtualTime = Math.max(virtualTime, waiting.first().charged);
        flow.charge(DEPOSIT_NANOS);
        turn.complete();
    }
}
