package io.hdmcp.runtime;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A capacity that tenants share fairly. A lone tenant may use all of it. When the capacity is used up, a smaller tenant
 * evicts the leases of the largest tenant, least recently used first, as long as that tenant holds more than the
 * smaller one would. Thread-safe.
 */
public final class FairLimit {
    private final long capacity;
    private final Map<String, Tenant> tenants = new HashMap<>();
    private long used;

    private static final class Tenant {
        final Set<Lease> leastRecentlyUsedFirst = new LinkedHashSet<>();
        long used;
    }

    public FairLimit(long capacity) {
        this.capacity = capacity;
    }

    /** Creates an empty lease. {@code onDisplaced} runs on the thread that evicts the lease, and must not block. */
    public Lease newLease(String tenant, Runnable onDisplaced) {
        return new Lease(tenant, onDisplaced);
    }

    private Optional<Lease> oldestOf(String tenant) {
        return Optional.ofNullable(tenants.get(tenant))
                .map(owner -> owner.leastRecentlyUsedFirst.iterator().next());
    }

    private long usedBy(String tenant) {
        return tenants.containsKey(tenant) ? tenants.get(tenant).used : 0;
    }

    /** Returns the least recently used lease of the largest tenant, if that tenant holds more than {@code amount}. */
    private Optional<Lease> victimAbove(long amount) {
        return tenants.values().stream()
                .max(Comparator.comparingLong(tenant -> tenant.used))
                .filter(largest -> largest.used > amount)
                .map(largest -> largest.leastRecentlyUsedFirst.iterator().next());
    }

    /** The part of the limit that one session, stream or result holds. */
    public final class Lease {
        private final String tenant;
        private final Runnable onDisplaced;
        private long held;

        private Lease(String tenant, Runnable onDisplaced) {
            this.tenant = tenant;
            this.onDisplaced = onDisplaced;
        }

        /**
         * Grows the lease, evicting others if necessary. Returns false if there is no room and no other tenant holds
         * more than this lease's tenant would.
         */
        public boolean tryGrow(long amount) {
            return grow(amount, false);
        }

        /**
         * Takes one unit, and never fails. If there is no room and no other tenant holds more, this tenant's own least
         * recently used lease is evicted.
         */
        public void takeOne() {
            grow(1, true);
        }

        public void markUsed() {
            grow(0, false);
        }

        private boolean grow(long amount, boolean displacesOwn) {
            List<Lease> displaced = new ArrayList<>();
            boolean hasRoom;
            synchronized (FairLimit.this) {
                while (amount > capacity - used) {
                    Optional<Lease> victim = victimAbove(usedBy(tenant) + amount)
                            .or(() -> displacesOwn ? oldestOf(tenant).or(() -> victimAbove(0)) : Optional.empty());
                    if (victim.isEmpty()) {
                        break;
                    }
                    victim.get().release();
                    displaced.add(victim.get());
                }
                hasRoom = amount <= capacity - used;
                if (hasRoom) {
                    Tenant owner = tenants.computeIfAbsent(tenant, first -> new Tenant());
                    owner.leastRecentlyUsedFirst.remove(this);
                    owner.leastRecentlyUsedFirst.add(this);
                    owner.used += amount;
                    used += amount;
                    held += amount;
                }
            }
            displaced.forEach(lease -> lease.onDisplaced.run());
            return hasRoom;
        }

        public long capacity() {
            return capacity;
        }

        public void release() {
            synchronized (FairLimit.this) {
                Tenant owner = tenants.get(tenant);
                if (owner != null && owner.leastRecentlyUsedFirst.remove(this)) {
                    owner.used -= held;
                    used -= held;
                    held = 0;
                    if (owner.leastRecentlyUsedFirst.isEmpty()) {
                        tenants.remove(tenant);
                    }
                }
            }
        }
    }
}
