package io.hdmcp.local.store;

import static java.util.Objects.requireNonNullElse;

import io.hdmcp.schema.Dataset;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One dataset of the local instance, as a series of snapshots. Whoever has listed one can go on reading it while newer
 * ones are published, which is what keeps a fetch consistent. Any thread may use it.
 */
public final class Store {
    /** How far a listing may lag behind the data. Past that, it is told to wait. */
    private static final Duration MAX_LAG = Duration.ofSeconds(5);
    /** As long as the longest query. */
    private static final Duration KEPT = Duration.ofMinutes(15);

    private static final int MAX_KEPT = 64;

    private final String name;
    private final Map<Long, Use> inUse = new LinkedHashMap<>(16, 0.75f, true);
    private @Nullable Edition latest;
    /** The last one of the layout before, for whoever read the schema just before it changed. */
    private @Nullable Edition former;

    private long formerBehindSince;
    private @Nullable Long behindSince;
    private @Nullable String problem;

    /**
     * A published snapshot.
     *
     * @param dataset the snapshot's, under an id that changes with its layout, so that no record is read by another
     */
    public record Edition(long number, Dataset dataset, Snapshot snapshot) {}

    private record Use(Edition edition, long nanos) {}

    /** Says why there is nothing to list. */
    public static final class Unavailable extends RuntimeException {
        public final String why;
        public final boolean isBrief;

        Unavailable(String why, boolean isBrief) {
            super(why, null, false, false);
            this.why = why;
            this.isBrief = isBrief;
        }
    }

    public Store(String name) {
        this.name = name;
    }

    public static Store of(Snapshot unchanging) {
        Store store = new Store(unchanging.dataset().name());
        store.publish(unchanging);
        return store;
    }

    public String name() {
        return name;
    }

    public boolean hasId(String datasetId) {
        return datasetId.equals(name) || datasetId.startsWith(name + "~");
    }

    /** The data has changed, and a snapshot of it is being made. */
    public synchronized void fallBehind() {
        behindSince = requireNonNullElse(behindSince, System.nanoTime());
    }

    public synchronized void publish(Snapshot snapshot) {
        long number = latest == null ? 0 : latest.number() + 1;
        Dataset dataset = snapshot.dataset();
        String id = latest == null ? name : latest.dataset().id();
        if (latest != null && !dataset.isLaidOutAs(latest.dataset())) {
            id = name + "~" + number;
            former = latest;
            formerBehindSince = requireNonNullElse(behindSince, System.nanoTime());
        }
        latest = new Edition(number, dataset.withId(id), snapshot);
        behindSince = null;
        problem = null;
    }

    /** Nothing is listed until the next snapshot, as the last would be taken for the whole data. */
    public synchronized void fail(String why) {
        problem = why;
    }

    /** For its schema. */
    public synchronized Edition latest() {
        if (latest == null || problem != null) {
            throw new Unavailable(requireNonNullElse(problem, "it has not been read yet"), false);
        }
        return latest;
    }

    /** The edition to list for whoever knows the dataset by this id. */
    public synchronized Edition open(String datasetId) {
        Edition edition = latest();
        if (edition.dataset().id().equals(datasetId)) {
            if (behindSince != null && isOver(MAX_LAG, behindSince)) {
                throw new Unavailable("The files of '" + name + "' have changed, and are still being read", true);
            }
            return use(edition);
        }
        if (former == null || !former.dataset().id().equals(datasetId) || isOver(MAX_LAG, formerBehindSince)) {
            throw new Unavailable("The columns of '" + name + "' have just changed", false);
        }
        return use(former);
    }

    /** An edition that was opened, unless it has been left alone for too long since. */
    public synchronized Optional<Edition> reopen(long number) {
        return Optional.ofNullable(inUse.get(number))
                .map(Use::edition)
                .or(() -> Optional.ofNullable(latest).filter(edition -> edition.number() == number))
                .map(this::use);
    }

    private Edition use(Edition edition) {
        inUse.put(edition.number(), new Use(edition, System.nanoTime()));
        if (inUse.size() > MAX_KEPT) {
            inUse.remove(inUse.keySet().iterator().next());
        }
        return edition;
    }

    /** The snapshots that may still be read. */
    public synchronized List<Snapshot> readable() {
        inUse.values().removeIf(use -> isOver(KEPT, use.nanos()));
        if (isOver(MAX_LAG, formerBehindSince)) {
            former = null;
        }
        return Stream.concat(Stream.of(latest, former), inUse.values().stream().map(Use::edition))
                .filter(Objects::nonNull)
                .map(Edition::snapshot)
                .distinct()
                .toList();
    }

    private static boolean isOver(Duration span, long sinceNanos) {
        return System.nanoTime() - sinceNanos > span.toNanos();
    }
}
