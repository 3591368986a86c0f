package io.hdmcp.engine.duckdb;

import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.cli.RunningService;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TableCacheTest {
    /** The fault sweeps and the three-way test rely on this. */
    @Test
    void theSettingThatTestsUseCachesNothing(@TempDir Path folder) {
        long memory = RunningService.settings(folder, RunningService.NOTHING_CACHED)
                .memory()
                .bytes();
        assertThat(new TableCache(memory).tryReserve(1)).isFalse();
    }

    @Test
    void onlySmallTablesAreCachedAndOnlyWhileThereIsRoom() {
        TableCache cache = new TableCache(328_000_000);
        assertThat(cache.tryReserve(33_000_000)).isFalse();
        assertThat(cache.tryReserve(30_000_000)).isTrue();
        assertThat(cache.tryReserve(30_000_000)).isFalse();
        cache.release(30_000_000);
        assertThat(cache.tryReserve(30_000_000)).isTrue();
    }
}
