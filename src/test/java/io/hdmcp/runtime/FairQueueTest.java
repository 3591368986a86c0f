package io.hdmcp.runtime;

import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.model.error.Failure;
import io.hdmcp.testing.ManualTimers;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The jobs take simulated time, and everything runs on the test's thread. */
class FairQueueTest {
    private final ManualTimers timers = new ManualTimers();
    private final List<String> started = new ArrayList<>();
    private final Promise<Void> blocker = Promise.promise();

    private Future<Void> submit(FairQueue queue, String tenant, int weight, Cancellation cancellation) {
        return queue.run(new TenantShare(tenant, weight), cancellation, () -> {
            started.add(tenant);
            return blocker.future().compose(open -> timers.timer(1));
        });
    }

    private void queueJobsThenUnblock(Map<String, Integer> weights, int jobsEach) {
        FairQueue queue = new FairQueue(timers, 1, 1);
        submit(queue, "gate", 1, new Cancellation());
        new TreeMap<>(weights)
                .forEach((tenant, weight) ->
                        IntStream.range(0, jobsEach).forEach(i -> submit(queue, tenant, weight, new Cancellation())));
        blocker.complete();
        timers.advance(Duration.ofMinutes(1));
        assertThat(started).hasSize(1 + weights.size() * jobsEach);
    }

    @Test
    void aLateTenantDoesNotWaitBehindAnEarlyFlood() {
        queueJobsThenUnblock(Map.of("a", 128, "b", 128), 2000);
        assertThat(Collections.frequency(started.subList(0, 2000), "b")).isBetween(800, 1200);
    }

    @Test
    void weightsShareTheTimeAndNobodyStarves() {
        queueJobsThenUnblock(Map.of("heavy", 200, "light", 20), 2000);
        assertThat(Collections.frequency(started.subList(0, 2000), "light")).isBetween(100, 300);
    }

    @Test
    void aSingleTenantTakesEverySlotAndAnotherStillGetsOne() {
        FairQueue queue = new FairQueue(timers, 4, 8);
        IntStream.range(0, 20).forEach(i -> submit(queue, "hog", 255, new Cancellation()));
        timers.advance(Duration.ofSeconds(1));
        assertThat(started).hasSize(4);
        IntStream.range(0, 20).forEach(i -> submit(queue, "other", 1, new Cancellation()));
        timers.advance(Duration.ofSeconds(1));
        assertThat(started).containsExactly("hog", "hog", "hog", "hog", "other", "other");
    }

    @Test
    void aCancelledJobLeavesTheQueue() {
        FairQueue queue = new FairQueue(timers, 1, 1);
        Cancellation cancellation = new Cancellation();
        submit(queue, "first", 1, new Cancellation());
        Future<Void> cancelled = submit(queue, "second", 1, cancellation);
        cancellation.cancel(new Failure(CANCELLED, "no"));
        assertThat(cancelled.cause()).hasMessage("no");
        assertThat(queue.queued()).isZero();
    }

    private Future<Void> runJob(FairQueue queue, TenantShare share, int jobs, long millisEach) {
        Future<Void> all = Future.succeededFuture();
        for (int i = 0; i < jobs; i++) {
            all = all.compose(previous -> queue.run(share, new Cancellation(), () -> timers.timer(millisEach)));
        }
        return all;
    }

    private void keepCalling(FairQueue queue, TenantShare share) {
        runJob(queue, share, 1, 1).onSuccess(done -> {
            started.add(share.tenant());
            keepCalling(queue, share);
        });
    }

    /** Each quick caller is idle between its calls. A queue that forgot idle tenants would always run those first. */
    @Test
    void aCrowdOfQuickCallersStarvesNeitherLongJobsNorALowWeight() {
        FairQueue queue = new FairQueue(timers, 2, 2);
        IntStream.range(0, 32).forEach(i -> keepCalling(queue, new TenantShare("crowd " + i, 128)));
        TenantShare parallel = new TenantShare("parallel", 128);
        Future<Integer> crowdJobsMeanwhile = Future.all(
                        runJob(queue, parallel, 1, 300),
                        runJob(queue, parallel, 1, 300),
                        runJob(queue, parallel, 1, 300),
                        runJob(queue, new TenantShare("low", 1), 5, 5))
                .map(all -> started.size());
        timers.advance(Duration.ofSeconds(10));
        assertThat(crowdJobsMeanwhile.result()).isLessThan(6000);
    }
}
