package io.hdmcp.schedule;

import static io.hdmcp.failure.Code.CANCELLED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class FairQueueTest {
    private final Vertx vertx = Vertx.vertx();
    private final Context loop = vertx.getOrCreateContext();
    private final List<String> started = new CopyOnWriteArrayList<>();
    private final Promise<Void> gate = Promise.promise();

    @AfterEach
    void stop() {
        vertx.close().await();
    }

    private Future<Void> submit(FairQueue queue, String party, int weight, Cancellation cancellation) {
        return queue.run(new Share(party, weight), cancellation, () -> {
            started.add(party);
            return gate.future().compose(open -> Future.future(done -> loop.runOnContext(later -> done.complete())));
        });
    }

    private void queueAndOpen(Map<String, Integer> weights, int jobsEach) {
        FairQueue queue = new FairQueue(vertx, 1, 1);
        loop.runOnContext(now -> {
            submit(queue, "gate", 1, new Cancellation());
            new TreeMap<>(weights)
                    .forEach((party, weight) -> IntStream.range(0, jobsEach)
                            .forEach(i -> submit(queue, party, weight, new Cancellation())));
            gate.complete();
        });
        await().until(() -> started.size() == 1 + weights.size() * jobsEach);
    }

    @Test
    void aLatePartyDoesNotWaitBehindAnEarlyFlood() {
        queueAndOpen(Map.of("a", 128, "b", 128), 2000);
        assertThat(Collections.frequency(started.subList(0, 2000), "b")).isBetween(800, 1200);
    }

    @Test
    void weightsShareTheTimeAndNobodyStarves() {
        queueAndOpen(Map.of("heavy", 200, "light", 20), 2000);
        assertThat(Collections.frequency(started.subList(0, 2000), "light")).isBetween(100, 300);
    }

    @Test
    void aPartyAloneTakesEveryPlaceAndAnotherStillGetsOne() {
        FairQueue queue = new FairQueue(vertx, 4, 8);
        loop.runOnContext(now -> IntStream.range(0, 20).forEach(i -> submit(queue, "hog", 255, new Cancellation())));
        await().until(() -> started.size() == 4);
        loop.runOnContext(now -> IntStream.range(0, 20).forEach(i -> submit(queue, "other", 1, new Cancellation())));
        await().during(Duration.ofMillis(700))
                .until(() -> started.equals(List.of("hog", "hog", "hog", "hog", "other", "other")));
    }

    @Test
    void aCancelledJobLeavesTheQueue() {
        FairQueue queue = new FairQueue(vertx, 1, 1);
        Cancellation cancellation = new Cancellation();
        submit(queue, "first", 1, new Cancellation());
        Future<Void> cancelled = submit(queue, "second", 1, cancellation);
        cancellation.cancel(new Failure(CANCELLED, "no"));
        assertThat(cancelled.cause()).hasMessage("no");
        assertThat(queue.queued()).isZero();
    }

    private Future<Void> inTurn(FairQueue queue, Share share, int jobs, long millisEach) {
        Future<Void> all = Future.succeededFuture();
        for (int i = 0; i < jobs; i++) {
            all = all.compose(previous -> queue.run(share, new Cancellation(), () -> vertx.timer(millisEach)));
        }
        return all;
    }

    private void keepCalling(FairQueue queue, Share share) {
        inTurn(queue, share, 1, 1).onSuccess(done -> {
            started.add(share.party());
            keepCalling(queue, share);
        });
    }

    /** Each of the crowd is idle between its calls, and so always looks like a newcomer. */
    @Test
    void aCrowdOfQuickCallersStarvesNeitherLongJobsNorALowWeight() {
        FairQueue queue = new FairQueue(vertx, 2, 2);
        Future<Integer> crowdJobsMeanwhile = Future.future(done -> loop.runOnContext(now -> {
            IntStream.range(0, 32).forEach(i -> keepCalling(queue, new Share("crowd " + i, 128)));
            Share parallel = new Share("parallel", 128);
            Future.all(
                            inTurn(queue, parallel, 1, 300),
                            inTurn(queue, parallel, 1, 300),
                            inTurn(queue, parallel, 1, 300),
                            inTurn(queue, new Share("low", 1), 5, 5))
                    .onSuccess(all -> done.complete(started.size()));
        }));
        assertThat(crowdJobsMeanwhile.await()).isLessThan(6000);
    }
}
