package io.hdmcp.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FairLimitTest {
    private final FairLimit limit = new FairLimit(100);
    private final List<String> displaced = new ArrayList<>();

    private FairLimit.Lease lease(String tenant, String name) {
        return limit.newLease(tenant, () -> displaced.add(name));
    }

    @Test
    void aSingleTenantCanUseTheWholeLimitButNoMore() {
        FairLimit.Lease first = lease("alice", "first");
        assertThat(first.tryGrow(60) && first.tryGrow(40)).isTrue();
        assertThat(lease("alice", "second").tryGrow(1)).isFalse();
        first.release();
        first.release();
        assertThat(lease("bob", "all").tryGrow(101)).isFalse();
        assertThat(lease("bob", "all").tryGrow(100)).isTrue();
        assertThat(displaced).isEmpty();
    }

    @Test
    void theLargestTenantIsDisplacedUntilTheSharesAreEqual() {
        for (int i = 0; i < 9; i++) {
            lease("alice", "alice " + i).tryGrow(10);
        }
        lease("carol", "carol").tryGrow(10);

        long granted = IntStream.range(0, 9)
                .filter(i -> lease("bob", "bob").tryGrow(10))
                .count();

        assertThat(granted).isEqualTo(4);
        assertThat(displaced).containsExactly("alice 0", "alice 1", "alice 2", "alice 3");
    }
}
