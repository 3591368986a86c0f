package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNull;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.known.ZeekFolder;
import io.hdmcp.model.error.SetupException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * A path that the user named, with a {@link FileFollower} for each dataset in it. A path holds one dataset, unless its
 * files are Zeek logs of several kinds. New kinds are discovered whenever a follower lists the files. Thread-safe.
 */
public final class FollowedPath {
    /** The kind that covers every file, used while the path holds at most one kind of log. */
    static final String ALL_KINDS = "";
    /** Each kind has a thread. Zeek has about 100 standard logs. */
    private static final int MAX_KINDS = 200;

    /**
     * All kinds share a listing for this many times as long as the listing took, so that many idle followers do not
     * occupy a core.
     */
    private static final int REUSE_FACTOR = 10;

    private static final long MAX_REUSE_NANOS = Duration.ofSeconds(2).toNanos();

    final DataPath data;
    final ReadOptions options;

    private final FileDatasets datasets;
    private final ZeekFolder zeekFolder = new ZeekFolder();
    private final CompletableFuture<Void> firstListing = new CompletableFuture<>();
    /**
     * Held while the files are listed. The object's own lock is only for starting and stopping followers, and is never
     * held for long.
     */
    private final Object listingLock = new Object();

    private volatile Map<String, FileFollower> byKind = Map.of();
    private boolean isStopped;
    private Map<String, List<DataPath.ListedFile>> listing = Map.of();
    private long listedAtNanos = System.nanoTime();
    private long reusableUntilNanos = listedAtNanos;

    FollowedPath(DataPath data, ReadOptions options, FileDatasets datasets) {
        this.data = data;
        this.options = options;
        this.datasets = datasets;
    }

    public List<FileFollower> followers() {
        return List.copyOf(byKind.values());
    }

    /** Completes once the {@link #followers} are known. */
    CompletableFuture<Void> firstListing() {
        return firstListing;
    }

    /** Completes when every dataset that was found at startup has been imported or has failed. */
    public CompletableFuture<Void> firstImports() {
        return firstListing.thenCompose(listed -> CompletableFuture.allOf(followers().stream()
                .map(follower -> follower.firstImport().exceptionally(unreadable -> null))
                .toArray(CompletableFuture<?>[]::new)));
    }

    public Path segmentFolder() {
        return datasets.segmentFolder();
    }

    /** Starts a follower for each of {@code kinds} that has none, and stops the followers of all other kinds. */
    synchronized void follow(Set<String> kinds) {
        if (isStopped) {
            return;
        }
        Map<String, FileFollower> before = byKind;
        Map<String, FileFollower> after = new TreeMap<>();
        for (String kind : kinds) {
            after.put(
                    kind,
                    before.containsKey(kind)
                            ? before.get(kind)
                            : datasets.newFollower(this, kind, mustBeFresh -> list(kind, mustBeFresh)));
        }
        byKind = after;
        before.values().stream()
                .filter(follower -> !after.containsValue(follower))
                .forEach(FileFollower::stop);
        after.values().stream()
                .filter(follower -> !before.containsValue(follower))
                .forEach(FileFollower::start);
    }

    synchronized void stop() {
        follow(Set.of());
        isStopped = true;
        firstListing.complete(null);
    }

    /** Lists the files of one kind. Followers that ask at the same time share one listing. */
    private List<DataPath.ListedFile> list(String kind, boolean mustBeFresh) throws IOException {
        long askedAtNanos = System.nanoTime();
        List<DataPath.ListedFile> files;
        synchronized (listingLock) {
            try {
                if ((mustBeFresh ? listedAtNanos : reusableUntilNanos) - askedAtNanos <= 0) {
                    long beganNanos = System.nanoTime();
                    listing = group(data.list());
                    listedAtNanos = beganNanos;
                    reusableUntilNanos = beganNanos
                            + (listing.size() == 1
                                    ? 0
                                    : Math.min(MAX_REUSE_NANOS, REUSE_FACTOR * (System.nanoTime() - beganNanos)));
                    follow(listing.keySet());
                }
            } finally {
                firstListing.complete(null);
            }
            files = listing.get(kind);
        }
        if (files == null) {
            throw new InterruptedIOException("This follower has been stopped");
        }
        for (DataPath.ListedFile file : files) {
            file.requireReadable();
        }
        return files;
    }

    /**
     * Groups the files by kind of log. Once a path has held several kinds, each kind keeps its dataset, so that dataset
     * names do not change when old logs are deleted.
     */
    private Map<String, List<DataPath.ListedFile>> group(List<DataPath.ListedFile> files) {
        Map<Path, String> kinds =
                zeekFolder.kindsOf(files.stream().map(DataPath.ListedFile::path).toList());
        List<DataPath.ListedFile> logs =
                files.stream().filter(file -> kinds.containsKey(file.path())).toList();
        Map<String, List<DataPath.ListedFile>> groups = logs.stream()
                .collect(Collectors.groupingBy(
                        file -> requireNonNull(kinds.get(file.path())), TreeMap::new, Collectors.toList()));
        if (byKind.containsKey(ALL_KINDS)
                && groups.keySet().stream()
                                .filter(kind -> !kind.equals(ZeekFolder.OTHER))
                                .count()
                        < 2) {
            return Map.of(ALL_KINDS, kinds.isEmpty() ? files : logs);
        }
        byKind.keySet().stream()
                .filter(kind -> !kind.equals(ALL_KINDS))
                .forEach(kind -> groups.putIfAbsent(kind, List.of()));
        if (groups.size() > MAX_KINDS) {
            throw new SetupException(data.path() + ": it has more than " + MAX_KINDS
                    + " kinds of log. Use a glob that matches fewer kinds.");
        }
        return groups;
    }
}
