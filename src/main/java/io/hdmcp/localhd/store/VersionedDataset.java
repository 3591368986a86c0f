package io.hdmcp.localhd.store;

import static java.util.Objects.requireNonNullElse;

import io.hdmcp.model.Dataset;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One dataset of the local instance, as a series of snapshots. A client that has listed a snapshot can keep reading it
 * while newer snapshots are published, which keeps a fetch consistent. This class is thread-safe.
 */
public final class VersionedDataset {
    /** How long a client can still list the previous record layout after the layout changes. */
    private static final Duration PREVIOUS_LAYOUT_TIME = Duration.ofSeconds(5);
    /** How long a version stays readable after its last use. This is as long as the longest query. */
    private static final Duration LEASE_DURATION = Duration.ofMinutes(15);

    private static final int MAX_LEASES = 64;

    private final String name;
    private final Map<Long, Lease> leases = new LinkedHashMap<>(16, 0.75f, true);
    private @Nullable Version latest;
    /** The last version with the previous layout, for clients that read the schema just before it changed. */
    private @Nullable Version previousLayout;

    private long previousLayoutStaleSince;
    private boolean isLagging;
    private @Nullable String unavailableReason;

    /**
     * A published snapshot.
     *
     * @param dataset the snapshot's dataset, with an id that changes whenever the layout does, so that a client never
     *     decodes records with the wrong layout
     */
    public record Version(long number, Dataset dataset, DatasetSnapshot snapshot) {}

    private record Lease(Version version, long nanos) {}

    /** Thrown when the dataset cannot be listed, with the reason. */
    public static final class UnavailableException extends RuntimeException {
        public final String reason;
        public final boolean isTemporary;

        UnavailableException(String reason, boolean isTemporary) {
            super(reason, null, false, false);
            this.reason = reason;
            this.isTemporary = isTemporary;
        }
    }

    public VersionedDataset(String name) {
        this.name = name;
    }

    public static VersionedDataset of(DatasetSnapshot unchanging) {
        VersionedDataset dataset = new VersionedDataset(unchanging.dataset().name());
        dataset.publish(unchanging);
        return dataset;
    }

    public String name() {
        return name;
    }

    public boolean hasId(String datasetId) {
        return datasetId.equals(name) || datasetId.startsWith(name + "~");
    }

    /** Sets whether the next snapshot is overdue. While it is, a listing fails with an error that asks for a retry. */
    public synchronized void setLagging(boolean lagging) {
        isLagging = lagging;
    }

    public synchronized void publish(DatasetSnapshot snapshot) {
        long number = latest == null ? 0 : latest.number() + 1;
        Dataset dataset = snapshot.dataset();
        String id = latest == null ? name : latest.dataset().id();
        if (latest != null && !dataset.hasSameLayoutAs(latest.dataset())) {
            id = name + "~" + number;
            previousLayout = latest;
            previousLayoutStaleSince = System.nanoTime();
        }
        latest = new Version(number, dataset.withId(id), snapshot);

        unavailableReason = null;
    }

    /** Refuses listings until the next snapshot, because the stale snapshot would be mistaken for the complete data. */
    public synchronized void markUnavailable(String reason) {
        unavailableReason = reason;
    }

    /** Returns the latest version without leasing it. Use {@link #open} to list batches. */
    public synchronized Version latest() {
        if (latest == null || unavailableReason != null) {
            throw new UnavailableException(requireNonNullElse(unavailableReason, "it has not been read yet"), false);
        }
        return latest;
    }

    /** Leases and returns the version to list for a client that uses this dataset id. */
    public synchronized Version open(String datasetId) {
        Version version = latest();
        if (version.dataset().id().equals(datasetId)) {
            if (isLagging) {
                throw new UnavailableException(
                        "The files of '" + name + "' have changed, and are still being read", true);
            }
            return lease(version);
        }
        if (previousLayout == null
                || !previousLayout.dataset().id().equals(datasetId)
                || hasElapsed(PREVIOUS_LAYOUT_TIME, previousLayoutStaleSince)) {
            throw new UnavailableException("The columns of '" + name + "' have just changed", false);
        }
        return lease(previousLayout);
    }

    /** Renews the lease on a version and returns it, or returns empty if the version has expired. */
    public synchronized Optional<Version> reopen(long number) {
        return Optional.ofNullable(leases.get(number))
                .map(Lease::version)
                .or(() -> Optional.ofNullable(latest).filter(version -> version.number() == number))
                .map(this::lease);
    }

    private Version lease(Version version) {
        leases.put(version.number(), new Lease(version, System.nanoTime()));
        if (leases.size() > MAX_LEASES) {
            leases.remove(leases.keySet().iterator().next());
        }
        return version;
    }

    /** The snapshots that may still be read. */
    public synchronized List<DatasetSnapshot> readableSnapshots() {
        leases.values().removeIf(lease -> hasElapsed(LEASE_DURATION, lease.nanos()));
        if (hasElapsed(PREVIOUS_LAYOUT_TIME, previousLayoutStaleSince)) {
            previousLayout = null;
        }
        return Stream.concat(
                        Stream.of(latest, previousLayout),
                        leases.values().stream().map(Lease::version))
                .filter(Objects::nonNull)
                .map(Version::snapshot)
                .distinct()
                .toList();
    }

    private static boolean hasElapsed(Duration span, long sinceNanos) {
        return System.nanoTime() - sinceNanos > span.toNanos();
    }
}
