package io.hdmcp.engine.duckdb;

import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.cli.RunningService;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TableCacheTest {
    /** FrameFaultSweepTest, ThreeWayTest and others rely on this setting to read every table from its segments. */
    @Test
    void theSettingThatTestsUseCachesNothing(@TempDir Path folder) {
        long memory = RunningService.settings(folder, RunningService.NOTHING_CACHED)
                .memory()
                .bytes();
        assertThat(new TableCache(memory, () -> 0).newShare(() -> {}).tryReserve(1))
                .isFalse();
    }

    @Test
    void onlySmallTablesAreCachedAndOnlyAnIdleTableIsEvicted() {
        AtomicLong nanos = new AtomicLong();
        TableCache cache = new TableCache(328_000_000, nanos::get);
        List<String> evicted = new ArrayList<>();
        TableCache.Share busy = cache.newShare(() -> evicted.add("busy"));
        TableCache.Share idle = cache.newShare(() -> evicted.add("idle"));
        TableCache.Share newcomer = cache.newShare(() -> evicted.add("newcomer"));
        assertThat(busy.tryReserve(33_000_000)).isFalse();
        assertThat(busy.tryReserve(20_000_000) && idle.tryReserve(20_000_000)).isTrue();

        assertThat(newcomer.tryReserve(20_000_000)).isFalse();
        assertThat(evicted).isEmpty();

        nanos.addAndGet(Duration.ofSeconds(6).toNanos());
        busy.markUsed();
        assertThat(newcomer.tryReserve(20_000_000)).isTrue();
        assertThat(evicted).containsExactly("idle");

        idle.release();
        assertThat(idle.tryReserve(20_000_000)).isFalse();
        assertThat(idle.tryReserve(10_000_000)).isTrue();
    }
}
