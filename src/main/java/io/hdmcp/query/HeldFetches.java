package io.hdmcp.query;

import static io.hdmcp.failure.Code.BUSY;
import static io.hdmcp.failure.Code.NO_FETCH;

import io.hdmcp.access.Caller;
import io.hdmcp.engine.Workspace;
import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Owns every workspace, from a fetch's first step until it is dropped, and keeps them within a count, a memory budget
 * and an age. Room is made at the cost of the party that holds most. One event loop owns it.
 */
final class HeldFetches {
    static final int MAX_IDLE = 2048;
    static final Duration MAX_AGE = Duration.ofHours(1);

    private final long budgetBytes;
    private final Duration ttl;
    private final LongSupplier nanoTime;
    private final Supplier<String> ids;
    private final Map<String, Slot> slots = new HashMap<>();
    private final Set<Slot> idleOldestFirst = new LinkedHashSet<>();
    private long reservedBytes;

    /** A workspace's place here. Whoever opens or uses one must {@link #release} it. */
    static final class Slot {
        final String id;
        final Workspace workspace;
        private final String party;
        private final long openedAt;
        private final Set<Cancellation> users = new HashSet<>();
        private long releasedAt;
        private long bytes;

        /** Set when every record has arrived and been answered from. Until then nobody else can find the slot. */
        private @Nullable Fetch fetch;

        private Slot(String id, Workspace workspace, String party, long openedAt) {
            this.id = id;
            this.workspace = workspace;
            this.party = party;
            this.openedAt = openedAt;
        }
    }

    HeldFetches(long budgetBytes, Duration ttl, LongSupplier nanoTime, Supplier<String> ids) {
        this.ids = ids;
        this.budgetBytes = budgetBytes;
        this.ttl = ttl;
        this.nanoTime = nanoTime;
    }

    long budgetBytes() {
        return budgetBytes;
    }

    int count() {
        return slots.size();
    }

    long reservedBytes() {
        return reservedBytes;
    }

    Slot open(Workspace workspace, Caller caller, Cancellation user) {
        Slot slot = new Slot(ids.get(), workspace, caller.party(), nanoTime.getAsLong());
        slot.users.add(user);
        slots.put(slot.id, slot);
        return slot;
    }

    /** Raises the share of a slot in use to {@code bytes}, which the caller has checked against the whole budget. */
    void reserve(Slot slot, long bytes) {
        long more = Math.max(0, bytes - slot.bytes);
        if (reservedBytes + more > budgetBytes) {
            victimsFor(slot, more).forEach(this::evict);
        }
        slot.bytes += more;
        reservedBytes += more;
    }

    /**
     * Idle fetches go first. Then, for a party within its equal share, the fetches in use of those beyond theirs.
     * Nothing goes if that would still not be enough.
     */
    private List<Slot> victimsFor(Slot asking, long more) {
        Map<String, Long> held = slots.values().stream()
                .filter(slot -> slot.bytes > 0)
                .collect(Collectors.toMap(slot -> slot.party, slot -> slot.bytes, Long::sum, HashMap::new));
        held.merge(asking.party, more, Long::sum);
        List<Slot> victims = new ArrayList<>();
        List<Slot> idle = new ArrayList<>(idleOldestFirst);
        List<Slot> inUse = new ArrayList<>(slots.values().stream()
                .filter(slot -> !slot.users.isEmpty())
                .sorted(Comparator.comparingLong(slot -> -slot.openedAt))
                .toList());
        ToLongFunction<Slot> partyBytes = slot -> held.getOrDefault(slot.party, 0L);
        for (long lacking = reservedBytes + more - budgetBytes; lacking > 0; ) {
            List<Slot> candidates = idle.isEmpty() ? inUse : idle;
            Slot victim = Collections.max(candidates, Comparator.comparingLong(partyBytes));
            if (idle.isEmpty()) {
                long share = budgetBytes
                        / held.values().stream().filter(bytes -> bytes > 0).count();
                if (partyBytes.applyAsLong(asking) > share || partyBytes.applyAsLong(victim) <= share) {
                    throw new Failure(
                            BUSY,
                            "Other running queries hold the memory that this fetch needs (HD_MCP_MEMORY). Try again shortly.");
                }
            }
            candidates.remove(victim);
            if (victim.bytes > 0) {
                victims.add(victim);
                held.merge(victim.party, -victim.bytes, Long::sum);
                lacking -= victim.bytes;
            }
        }
        return victims;
    }

    private void evict(Slot slot) {
        drop(slot);
        Failure why = new Failure(
                BUSY,
                "This fetch held more than your share of the memory (HD_MCP_MEMORY), which other callers now need. Fetch a shorter window, or try again later.");
        List.copyOf(slot.users).forEach(user -> user.cancel(why));
    }

    void keep(Slot slot, Fetch fetch) {
        slot.fetch = fetch;
    }

    /** Runs {@code work} on the caller's fetch. Anyone else's does not exist. */
    <T> Future<T> use(String id, Caller caller, Cancellation user, Function<Fetch, Future<T>> work) {
        Slot slot = slots.get(id);
        Fetch fetch = slot == null || hasExpired(slot) ? null : slot.fetch;
        if (slot == null || fetch == null || !fetch.owner().hasIdentityOf(caller)) {
            throw new Failure(
                    NO_FETCH,
                    "There is no such fetch: it expired, was evicted to make room, or never was. Fetch again with execute_hd_query.");
        }
        idleOldestFirst.remove(slot);
        slot.users.add(user);
        return Future.succeededFuture(fetch).compose(work).andThen(ended -> release(slot, user));
    }

    /** A slot whose fetch was never kept is dropped. */
    void release(Slot slot, Cancellation user) {
        slot.users.remove(user);
        if (!slot.users.isEmpty()) {
            return;
        }
        if (slot.fetch == null || !slots.containsKey(slot.id)) {
            drop(slot);
            return;
        }
        slot.releasedAt = nanoTime.getAsLong();
        idleOldestFirst.add(slot);
        if (idleOldestFirst.size() > MAX_IDLE) {
            Map<String, Long> counts =
                    idleOldestFirst.stream().collect(Collectors.groupingBy(each -> each.party, Collectors.counting()));
            drop(Collections.max(
                    idleOldestFirst, Comparator.comparingLong(each -> counts.getOrDefault(each.party, 0L))));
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
                || (slot.users.isEmpty()
                        && Duration.ofNanos(now - slot.releasedAt).compareTo(ttl) > 0);
    }

    private Future<?> drop(Slot slot) {
        idleOldestFirst.remove(slot);
        if (slots.remove(slot.id) != null) {
            reservedBytes -= slot.bytes;
        }
        return slot.workspace.close();
    }
}
