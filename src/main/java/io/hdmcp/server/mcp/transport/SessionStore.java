package io.hdmcp.server.mcp.transport;

import static java.util.Objects.requireNonNull;

import io.hdmcp.auth.Caller;
import io.hdmcp.server.mcp.McpSession;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Streamable HTTP's sessions. Clients seldom end theirs, so the least recently used one makes room, and an idle one
 * expires; its client is told 404 and starts another.
 */
final class SessionStore {
    private final int capacity;
    private final Duration idleTimeout;
    private final LongSupplier nanoTime;
    private final Map<String, Entry> leastRecentlyUsedFirst = new LinkedHashMap<>();

    private record Entry(McpSession session, long usedAt) {}

    SessionStore(int capacity, Duration idleTimeout, LongSupplier nanoTime) {
        this.capacity = capacity;
        this.idleTimeout = idleTimeout;
        this.nanoTime = nanoTime;
    }

    String add(McpSession session) {
        String id = requireNonNull(session.owner.session());
        leastRecentlyUsedFirst.put(id, new Entry(session, nanoTime.getAsLong()));
        evict();
        return id;
    }

    Optional<McpSession> use(String id, Caller caller) {
        evict();
        Entry entry = leastRecentlyUsedFirst.get(id);
        if (entry == null || !entry.session().owner.hasSameIdentityAs(caller)) {
            return Optional.empty();
        }
        leastRecentlyUsedFirst.remove(id);
        leastRecentlyUsedFirst.put(id, new Entry(entry.session(), nanoTime.getAsLong()));
        return Optional.of(entry.session());
    }

    int size() {
        return leastRecentlyUsedFirst.size();
    }

    void remove(String id) {
        leastRecentlyUsedFirst.remove(id);
    }

    private void evict() {
        long now = nanoTime.getAsLong();
        Iterator<Entry> entries = leastRecentlyUsedFirst.values().iterator();
        while (entries.hasNext()) {
            Entry oldest = entries.next();
            if (now - oldest.usedAt() <= idleTimeout.toNanos() && leastRecentlyUsedFirst.size() <= capacity) {
                return;
            }
            entries.remove();
            oldest.session().end();
        }
    }
}
