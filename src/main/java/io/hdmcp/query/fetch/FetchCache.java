package io.hdmcp.query.fetch;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.NO_FETCH;

import io.hdmcp.auth.Caller;
import io.hdmcp.engine.FetchWorkspace;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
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
 * Owns every fetch's workspace, from the fetch's first step until it is dropped, and enforces limits on their number,
 * disk space and age. Eviction starts with the tenant that holds the most. Only the coordinator's event loop may use
 * this class.
 */
public final class FetchCache {
    static final int MAX_IDLE = 2048;
    public static final Duration MAX_AGE = Duration.ofHours(1);

    private final long budgetBytes;
    private final Duration ttl;
    private final LongSupplier nanoTime;
    private final Supplier<String> ids;
    private final Map<String, Entry> entries = new HashMap<>();
    private final Set<Entry> idleOldestFirst = new LinkedHashSet<>();
    private long reservedBytes;

    /** A workspace's entry in the cache. Whoever opens or uses one must {@link #release} it. */
    static final class Entry {
        final String id;
        final FetchWorkspace workspace;
        private final String tenant;
        private final long openedAt;
        private final Set<Cancellation> users = new HashSet<>();
        private long releasedAt;
        private long bytes;

        /**
         * Set once all records have arrived and the first query has succeeded. Until then no follow-up can use the
         * entry.
         */
        private @Nullable Fetch fetch;

        private Entry(String id, FetchWorkspace workspace, String tenant, long openedAt) {
            this.id = id;
            this.workspace = workspace;
            this.tenant = tenant;
            this.openedAt = openedAt;
        }
    }

    public FetchCache(long budgetBytes, Duration ttl, LongSupplier nanoTime, Supplier<String> ids) {
        this.ids = ids;
        this.budgetBytes = budgetBytes;
        this.ttl = ttl;
        this.nanoTime = nanoTime;
    }

    long budgetBytes() {
        return budgetBytes;
    }

    public int count() {
        return entries.size();
    }

    public long reservedBytes() {
        return reservedBytes;
    }

    Entry open(FetchWorkspace workspace, Caller caller, Cancellation user) {
        Entry entry = new Entry(ids.get(), workspace, caller.tenant(), nanoTime.getAsLong());
        entry.users.add(user);
        entries.put(entry.id, entry);
        return entry;
    }

    /**
     * Sets the disk space reserved for an entry in use to {@code bytes}, and evicts other entries if necessary. The
     * caller must have checked that {@code bytes} is within the total budget.
     */
    void reserve(Entry entry, long bytes) {
        long extraBytes = bytes - entry.bytes;
        if (reservedBytes + extraBytes > budgetBytes) {
            chooseEvictions(entry, extraBytes).forEach(this::evict);
        }
        entry.bytes += extraBytes;
        reservedBytes += extraBytes;
    }

    /**
     * Chooses the entries to evict. Idle fetches are chosen first. Then, if the requester's tenant is within its equal
     * share, fetches in use are chosen from tenants that exceed their share. If that would still not free enough, this
     * method throws and nothing is evicted.
     */
    private List<Entry> chooseEvictions(Entry requester, long extraBytes) {
        Map<String, Long> bytesByTenant = entries.values().stream()
                .filter(entry -> entry.bytes > 0)
                .collect(Collectors.toMap(entry -> entry.tenant, entry -> entry.bytes, Long::sum, HashMap::new));
        bytesByTenant.merge(requester.tenant, extraBytes, Long::sum);
        List<Entry> victims = new ArrayList<>();
        List<Entry> idle = new ArrayList<>(idleOldestFirst);
        List<Entry> inUse = new ArrayList<>(entries.values().stream()
                .filter(entry -> !entry.users.isEmpty())
                .sorted(Comparator.comparingLong(entry -> -entry.openedAt))
                .toList());
        ToLongFunction<Entry> tenantBytes = entry -> bytesByTenant.getOrDefault(entry.tenant, 0L);
        for (long shortfall = reservedBytes + extraBytes - budgetBytes; shortfall > 0; ) {
            List<Entry> candidates = idle.isEmpty() ? inUse : idle;
            Entry victim = Collections.max(candidates, Comparator.comparingLong(tenantBytes));
            if (idle.isEmpty()) {
                long share = budgetBytes
                        / bytesByTenant.values().stream()
                                .filter(bytes -> bytes > 0)
                                .count();
                if (tenantBytes.applyAsLong(requester) > share || tenantBytes.applyAsLong(victim) <= share) {
                    throw new Failure(
                            BUSY,
                            "Other running queries hold the disk space that this fetch needs (HD_MCP_SPILL). Try again shortly.");
                }
            }
            candidates.remove(victim);
            if (victim.bytes > 0) {
                victims.add(victim);
                bytesByTenant.merge(victim.tenant, -victim.bytes, Long::sum);
                shortfall -= victim.bytes;
            }
        }
        return victims;
    }

    private void evict(Entry entry) {
        drop(entry);
        Failure reason = new Failure(
                BUSY,
                "This fetch held more than your share of the disk space (HD_MCP_SPILL), which other callers now need. Fetch a shorter window, or try again later.");
        List.copyOf(entry.users).forEach(user -> user.cancel(reason));
    }

    void publish(Entry entry, Fetch fetch) {
        entry.fetch = fetch;
    }

    /**
     * Runs {@code work} on the caller's fetch. Another caller's fetch gets the same error as one that does not exist.
     */
    public <T> Future<T> use(String id, Caller caller, Cancellation user, Function<Fetch, Future<T>> work) {
        Entry entry = entries.get(id);
        Fetch fetch = entry == null || hasExpired(entry) ? null : entry.fetch;
        if (entry == null || fetch == null || !fetch.owner().hasSameIdentityAs(caller)) {
            throw new Failure(
                    NO_FETCH,
                    "There is no such fetch: it expired, was evicted to make room, or never existed. Fetch again with execute_hd_query.");
        }
        idleOldestFirst.remove(entry);
        entry.users.add(user);
        return Future.succeededFuture(fetch).compose(work).andThen(ended -> release(entry, user));
    }

    /** Ends one use of an entry. After the last use, the entry is dropped if its fetch was never published. */
    void release(Entry entry, Cancellation user) {
        entry.users.remove(user);
        if (!entry.users.isEmpty()) {
            return;
        }
        if (entry.fetch == null || !entries.containsKey(entry.id)) {
            drop(entry);
            return;
        }
        entry.releasedAt = nanoTime.getAsLong();
        idleOldestFirst.add(entry);
        if (idleOldestFirst.size() > MAX_IDLE) {
            Map<String, Long> counts =
                    idleOldestFirst.stream().collect(Collectors.groupingBy(each -> each.tenant, Collectors.counting()));
            drop(Collections.max(
                    idleOldestFirst, Comparator.comparingLong(each -> counts.getOrDefault(each.tenant, 0L))));
        }
    }

    public void dropExpired() {
        idleOldestFirst.stream().filter(this::hasExpired).toList().forEach(this::drop);
    }

    public Future<?> dropAll() {
        return Future.join(
                List.copyOf(entries.values()).stream().map(this::drop).toList());
    }

    private boolean hasExpired(Entry entry) {
        long now = nanoTime.getAsLong();
        return now - entry.openedAt > MAX_AGE.toNanos()
                || (entry.users.isEmpty()
                        && Duration.ofNanos(now - entry.releasedAt).compareTo(ttl) > 0);
    }

    private Future<?> drop(Entry entry) {
        idleOldestFirst.remove(entry);
        if (entries.remove(entry.id) != null) {
            reservedBytes -= entry.bytes;
        }
        return entry.workspace.close();
    }
}
