package io.hdmcp.server.mcp.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.auth.Caller;
import io.hdmcp.runtime.Crypto;
import io.hdmcp.server.mcp.McpSession;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SessionStoreTest {
    private final AtomicLong nanos = new AtomicLong();
    private final SessionStore sessions = new SessionStore(2, Duration.ofNanos(100), nanos::get);

    private String open() {
        return sessions.add(new McpSession(Caller.ANONYMOUS.withSession(Crypto.randomHex())));
    }

    private boolean exists(String id) {
        return sessions.use(id, Caller.ANONYMOUS).isPresent();
    }

    @Test
    void theLeastRecentlyUsedMakesRoom() {
        String first = open();
        String second = open();
        assertThat(exists(first)).isTrue();
        String third = open();
        assertThat(Stream.of(first, second, third).map(this::exists)).containsExactly(true, false, true);
    }

    @Test
    void aCallerWhoOpensManyLosesOnlyTheirOwn() {
        Caller alice = Caller.named("alice", Set.of());
        String hers = sessions.add(new McpSession(alice.withSession("hers")));
        IntStream.range(0, 10).forEach(i -> open());

        assertThat(sessions.use(hers, alice)).isPresent();
        assertThat(sessions.size()).isEqualTo(2);
    }

    @Test
    void anIdleSessionExpires() {
        String used = open();
        String idle = open();
        nanos.set(60);
        assertThat(exists(used)).isTrue();
        nanos.set(120);
        assertThat(Stream.of(used, idle).map(this::exists)).containsExactly(true, false);
    }

    @Test
    void aSessionIsItsOwnersAlone() {
        assertThat(sessions.use(open(), Caller.named("mallory", Set.of()))).isEmpty();
    }
}
