package io.hdmcp.server.mcp.transport;

import static java.util.Objects.requireNonNull;

import io.hdmcp.auth.Caller;
import io.hdmcp.runtime.FairLimit;
import io.hdmcp.server.mcp.McpSession;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * The sessions of the Streamable HTTP transport. Clients seldom end their sessions, so an idle session expires. When
 * the store is full, it evicts the least recently used session of the caller who has the most. The client of an expired
 * or evicted session gets a 404 and starts a new session.
 */
final class SessionStore {
    private final FairLimit limit;
    private final Duration idleTimeout;
    private final LongSupplier nanoTime;
    private final Map<String, Entry> leastRecentlyUsedFirst = new LinkedHashMap<>();

    private record Entry(McpSession session, FairLimit.Lease lease, long usedAt) {}

    SessionStore(int capacity, Duration idleTimeout, LongSupplier nanoTime) {
        this.limit = new FairLimit(capacity);
        this.idleTimeout = idleTimeout;
        this.nanoTime = nanoTime;
    }

    String add(McpSession session) {
        String id = requireNonNull(session.owner.session());
        endExpired();
        FairLimit.Lease lease = limit.newLease(session.owner.sessionLimitTenant(), () -> end(id));
        lease.takeOne();
        leastRecentlyUsedFirst.put(id, new Entry(session, lease, nanoTime.getAsLong()));
        return id;
    }

    Optional<McpSession> use(String id, Caller caller) {
        endExpired();
        Entry entry = leastRecentlyUsedFirst.get(id);
        if (entry == null || !entry.session().owner.hasSameIdentityAs(caller)) {
            return Optional.empty();
        }
        leastRecentlyUsedFirst.remove(id);
        leastRecentlyUsedFirst.put(id, new Entry(entry.session(), entry.lease(), nanoTime.getAsLong()));
        entry.lease().markUsed();
        return Optional.of(entry.session());
    }

    int size() {
        return leastRecentlyUsedFirst.size();
    }

    void end(String id) {
        Entry entry = requireNonNull(leastRecentlyUsedFirst.remove(id));
        entry.lease().release();
        entry.session().end();
    }

    private void endExpired() {
        while (!leastRecentlyUsedFirst.isEmpty()) {
            Map.Entry<String, Entry> oldest =
                    leastRecentlyUsedFirst.entrySet().iterator().next();
            if (nanoTime.getAsLong() - oldest.getValue().usedAt() <= idleTimeout.toNanos()) {
                return;
            }
            end(oldest.getKey());
        }
    }
}
