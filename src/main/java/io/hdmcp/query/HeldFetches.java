package io.hdmcp.query;

import static io.hdmcp.failure.Code.BUSY;
import static io.hdmcp.failure.Code.NO_FETCH;

import io.hdmcp.access.Caller;
import io.hdmcp.access.Secrets;
import io.hdmcp.engine.Workspace;
import io.hdmcp.failure.Failure;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Owns every workspace, from a fetch's first step until it is dropped, and keeps them within a count, a memory budget
 * and an age. Only an idle fetch is evicted, least recently used first. One event loop owns it.
 */
final class HeldFetches {
    static final int MAX_IDLE = 1024;
    static final Duration MAX_AGE = Duration.ofHours(1);

    private final long budgetBytes;
    private final Duration ttl;
    private final LongSupplier nanoTime;
    private final Map<String, Slot> slots = new HashMap<>();
    private final Set<Slot> idleOldestFirst = new LinkedHashSet<>();

    private long reservedBytes;
    private long idleBytes;

    /** A workspace's place here. Whoever opens or uses one must {@link #release} it. */
    static final class Slot {
        final String id = Secrets.next();
        final Workspace workspace;
        private final long openedAt;
        private long releasedAt;
        private long bytes;
        private int users = 1;
        /** Set when every record has arrived and been answered from. Until then nobody else can find the slot. */
        private @Nullable Fetch fetch;

        private Slot(Workspace workspace, long openedAt) {
            this.workspace = workspace;
            this.openedAt = openedAt;
        }
    }

    HeldFetches(long budgetBytes, Duration ttl, LongSupplier nanoTime) {
        this.budgetBytes = budgetBytes;
        this.ttl = ttl;
        this.nanoTime = nanoTime;
    }

    long budgetBytes() {
        return budgetBytes;
    }

    Slot open(Workspace workspace) {
        Slot slot = new Slot(workspace, nanoTime.getAsLong());
        slots.put(slot.id, slot);
        return slot;
    }

    /** Raises the share of a slot in use to {@code bytes}, which the caller has checked against the whole budget. */
    void reserve(Slot slot, long bytes) {
        long more = Math.max(0, bytes - slot.bytes);
        if (reservedBytes - idleBytes + more > budgetBytes) {
            throw new Failure(
                    BUSY,
                    "Other running queries hold the memory that this fetch needs (HD_MCP_MEMORY). Try again shortly.");
        }
        while (reservedBytes + more > budgetBytes) {
            drop(idleOldestFirst.iterator().next());
        }
        slot.bytes += more;
        reservedBytes += more;
    }

    void keep(Slot slot, Fetch fetch) {
        slot.fetch = fetch;
    }

    /** Runs {@code work} on the caller's fetch, which is not evicted meanwhile. Anyone else's does not exist. */
    <T> Future<T> use(String id, Caller caller, Function<Fetch, Future<T>> work) {
        Slot slot = slots.get(id);
        Fetch fetch = slot == null || hasExpired(slot) ? null : slot.fetch;
        if (slot == null || fetch == null || !fetch.owner().equals(caller)) {
            throw new Failure(
                    NO_FETCH,
                    "There is no such fetch: it expired, was evicted to make room, or never was. Fetch again with execute_hd_query.");
        }
        markBusy(slot);
        slot.users++;
        return Future.succeededFuture(fetch).compose(work).andThen(ended -> release(slot));
    }

    /** A slot whose fetch was never kept is dropped. */
    void release(Slot slot) {
        if (--slot.users > 0) {
            return;
        }
        if (slot.fetch == null) {
            drop(slot);
            return;
        }
        slot.releasedAt = nanoTime.getAsLong();
        idleOldestFirst.add(slot);
        idleBytes += slot.bytes;
        if (idleOldestFirst.size() > MAX_IDLE) {
            drop(idleOldestFirst.iterator().next());
        }
    }

    void dropExpired() {
        idleOldestFirst.stream().filter(this::hasExpired).toList().forEach(this::drop);
    }

    Future<?> dropAll() {
        return Future.join(List.copyOf(slots.values()).stream().map(this::drop).toList());
    }

    private boolean hasExpired(Slot slot) {
        long now = nanoTime.getAsLong();
        return now - slot.openedAt > MAX_AGE.toNanos()
                || (slot.users == 0 && Duration.ofNanos(now - slot.releasedAt).compareTo(ttl) > 0);
    }

    private void markBusy(Slot slot) {
        if (idleOldestFirst.remove(slot)) {
            idleBytes -= slot.bytes;
        }
    }

    private Future<?> drop(Slot slot) {
        markBusy(slot);
        if (slots.remove(slot.id) != null) {
            reservedBytes -= slot.bytes;
        }
        return slot.workspace.close();
    }
}
