package io.hdmcp.query.fetch;

import static io.hdmcp.model.error.ErrorCode.NO_FETCH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hdmcp.auth.Caller;
import io.hdmcp.cli.RunningService;
import io.hdmcp.engine.Engine;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.Crypto;
import io.hdmcp.sql.Definitions;
import io.hdmcp.testing.SharedEngineHost;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests when the cache keeps and drops fetches, on a clock that the test advances. The workspaces are real, but never
 * open a connection.
 */
@ExtendWith(VertxExtension.class)
class FetchCacheTest {
    private static final Caller ALICE = Caller.named("alice", Set.of("netops"));

    private static final Cancellation USER = new Cancellation();
    private static Engine engine;

    private final AtomicLong nanos = new AtomicLong();
    private final FetchCache cache = new FetchCache(100, Duration.ofMinutes(15), nanos::get, Crypto::randomHex);

    @BeforeAll
    static void start(Vertx vertx, @TempDir Path spill) {
        engine = Engine.launch(
                vertx,
                RunningService.settings(spill, "HD_MCP_MEMORY=100MB", "HD_MCP_SPILL=0MB"),
                SharedEngineHost.INSTANCE);
    }

    @AfterAll
    static void stop() throws Exception {
        engine.close();
    }

    private String hold(long bytes) {
        FetchCache.Entry entry = cache.open(engine.newWorkspace(), ALICE, USER);
        cache.reserve(entry, bytes);
        cache.publish(
                entry,
                new Fetch(
                        entry.id, ALICE, null, entry.workspace, new TimeWindow(0L, 1), 1, Definitions.NONE, List.of()));
        cache.release(entry, USER);
        return entry.id;
    }

    private boolean exists(String id, Caller caller) {
        try {
            return cache.use(id, caller, USER, Future::succeededFuture).succeeded();
        } catch (Failure absent) {
            assertThat(absent.code()).isEqualTo(NO_FETCH);
            return false;
        }
    }

    private void advanceMinutes(int minutes) {
        nanos.addAndGet(Duration.ofMinutes(minutes).toNanos());
    }

    @Test
    void aFetchExistsOnlyForItsOwner() {
        String id = hold(1);
        assertThat(exists(id, Caller.named("alice", Set.of("netops")))).isTrue();
        assertThat(exists(id, Caller.named("alice", Set.of()))).isFalse();
        assertThat(exists(id, Caller.ANONYMOUS)).isFalse();
    }

    @Test
    void anUnfinishedFetchCannotBeUsed() {
        assertThat(exists(cache.open(engine.newWorkspace(), ALICE, USER).id, ALICE))
                .isFalse();
    }

    @Test
    void useKeepsAFetchButNotPastAnHour() {
        String used = hold(1);
        String unused = hold(1);
        for (int i = 0; i < 4; i++) {
            advanceMinutes(14);
            cache.dropExpired();
            assertThat(exists(used, ALICE)).isTrue();
        }
        assertThat(exists(unused, ALICE)).isFalse();
        advanceMinutes(5);
        assertThat(exists(used, ALICE)).isFalse();
    }

    @Test
    void theLeastRecentlyUsedIsEvicted() {
        String first = hold(40);
        String second = hold(40);
        assertThat(exists(first, ALICE)).isTrue();
        hold(40);
        assertThat(List.of(exists(first, ALICE), exists(second, ALICE))).containsExactly(true, false);
    }

    @Test
    void aFetchInUseIsNotEvictedAndNothingIsEvictedInVain() {
        String idle = hold(10);
        String busy = hold(80);
        Promise<Void> query = Promise.promise();
        cache.use(busy, ALICE, USER, fetch -> query.future());
        assertThatThrownBy(() -> hold(30)).hasMessageContaining("Other running queries");
        assertThat(exists(idle, ALICE)).isTrue();
        query.complete();
        assertThat(exists(hold(100), ALICE)).isTrue();
    }

    @Test
    void evictionTakesFromTheLargestTenant() {
        Caller bob = Caller.named("bob", Set.of());
        FetchCache.Entry small = cache.open(engine.newWorkspace(), bob, USER);
        cache.reserve(small, 10);
        cache.publish(
                small,
                new Fetch(small.id, bob, null, small.workspace, new TimeWindow(0L, 1), 1, Definitions.NONE, List.of()));
        cache.release(small, USER);
        IntStream.range(0, 10).forEach(i -> hold(30));
        assertThat(exists(small.id, bob)).isTrue();

        Cancellation query = new Cancellation();
        cache.use(hold(100), ALICE, query, fetch -> Promise.promise().future());
        assertThatThrownBy(() -> cache.reserve(cache.open(engine.newWorkspace(), bob, USER), 51))
                .hasMessageContaining("Other running queries");
        assertThat(query.isCancelled()).isFalse();
        cache.reserve(cache.open(engine.newWorkspace(), bob, USER), 50);
        assertThatThrownBy(query::throwIfCancelled).hasMessageContaining("more than your share");
    }

    @Test
    void theCountIsBounded() {
        List<String> ids = IntStream.rangeClosed(0, FetchCache.MAX_IDLE)
                .mapToObj(i -> hold(0))
                .toList();
        assertThat(List.of(exists(ids.get(0), ALICE), exists(ids.get(1), ALICE)))
                .containsExactly(false, true);
    }
}
