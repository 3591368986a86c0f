package io.hdmcp.mcp;

import static java.util.Objects.requireNonNull;

import io.hdmcp.access.Caller;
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
    private final Duration idleLimit;
    private final LongSupplier nanoTime;
    private final Map<String, Entry> oldestFirst = new LinkedHashMap<>();

    private record Entry(Session session, long usedAt) {}

    SessionStore(int capacity, Duration idleLimit, LongSupplier nanoTime) {
        this.capacity = capacity;
        this.idleLimit = idleLimit;
        this.nanoTime = nanoTime;
    }

    String add(Session session) {
        String id = requireNonNull(session.owner.session());
        oldestFirst.put(id, new Entry(session, nanoTime.getAsLong()));
        trim();
        return id;
    }

    Optional<Session> use(String id, Caller caller) {
        trim();
        Entry entry = oldestFirst.get(id);
        if (entry == null || !entry.session().owner.hasIdentityOf(caller)) {
            return Optional.empty();
        }
        oldestFirst.remove(id);
        oldestFirst.put(id, new Entry(entry.session(), nanoTime.getAsLong()));
        return Optional.of(entry.session());
    }

    int size() {
        return oldestFirst.size();
    }

    void remove(String id) {
        oldestFirst.remove(id);
    }

    private void trim() {
        long now = nanoTime.getAsLong();
        Iterator<Entry> entries = oldestFirst.values().iterator();
        while (entries.hasNext()) {
            Entry oldest = entries.next();
            if (now - oldest.usedAt() <= idleLimit.toNanos() && oldestFirst.size() <= capacity) {
                return;
            }
            entries.remove();
            oldest.session().end();
        }
    }
}
