package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNull;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.segment.FolderLock;
import io.hdmcp.segment.Segment;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.DoubleConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The imported state of one dataset, kept in sync with its files and with the import cache. Not thread-safe. */
final class DatasetImport {
    private static final Logger LOG = LoggerFactory.getLogger(DatasetImport.class);

    final String name;
    final DataPath data;
    private final RefreshPass.Lister lister;
    private final ReadOptions options;
    final ImportContext context;
    private final CacheEntry cacheEntry;
    /** The segments on which this import holds a pin. The import threads add to it. */
    private final Set<Segment> owned = ConcurrentHashMap.newKeySet();

    private List<ImportedFile> files = List.of();
    private @Nullable FileSnapshot snapshot;
    /** The listing that the last pass imported or found malformed. Null if that pass must be retried. */
    private @Nullable List<DataPath.ListedFile> lastListing;

    private boolean isMalformed;
    private boolean needsSave;
    private boolean hasWarned;

    DatasetImport(
            String name,
            DataPath data,
            RefreshPass.Lister lister,
            ReadOptions options,
            ImportContext context,
            CacheEntry cacheEntry) {
        this.name = name;
        this.data = data;
        this.lister = lister;
        this.options = options;
        this.context = context;
        this.cacheEntry = cacheEntry;
    }

    /**
     * Locks the cache entry. Waits while another process is importing the same files, so that they are imported only
     * once. Returns null if that process has stalled or the cache is unusable. The import then proceeds without the
     * lock, and is saved later if possible.
     */
    @Nullable
    FolderLock awaitLock(Duration pollInterval) throws InterruptedException {
        try {
            for (boolean hasLogged = false; ; hasLogged = true) {
                FolderLock lock = cacheEntry.tryLock();
                if (lock != null || cacheEntry.hasStalled()) {
                    return lock;
                }
                if (!hasLogged) {
                    LOG.info("Waiting for another process that is importing {}", data.path());
                }
                Thread.sleep(pollInterval.toMillis());
            }
        } catch (IOException unusable) {
            logSaveFailure(unusable);
            return null;
        }
    }

    /** Tells waiting processes that this import is still working. The caller must hold the lock. */
    void signalProgress() {
        cacheEntry.signalProgress();
    }

    /** Lists the files, which may reveal that the path holds several datasets in place of this one. */
    void discover() throws IOException {
        var unused = lister.list(false);
    }

    /** Loads whatever the cache holds for the current files. */
    void restore() throws IOException {
        files = RefreshPass.restore(lister.list(false), cacheEntry.load(context.folder, owned::add));
    }

    /**
     * Lists the files, and returns whether there is anything to import. A malformed file is retried only when the
     * listing changes. Other failures, such as a full disk, may be temporary and are always retried.
     */
    boolean needsRefresh() throws IOException {
        List<DataPath.ListedFile> before = lastListing;
        lastListing = null;
        lastListing = lister.list(false);
        return !lastListing.equals(before) || (!isMalformed && files.stream().anyMatch(ImportedFile::needsUpdate));
    }

    /**
     * Imports the changes. Call {@link #needsRefresh} first. Returns false if the files kept changing, so that no
     * consistent state was found.
     */
    boolean refresh(Duration settleTime, DoubleConsumer progress) throws IOException, InterruptedException {
        List<DataPath.ListedFile> listing = requireNonNull(lastListing);
        lastListing = null;
        isMalformed = false;
        try (Importer importer = new Importer(context, data.name(), options, owned::add)) {
            Optional<RefreshPass.Outcome> outcome =
                    new RefreshPass(lister, importer, settleTime, progress).run(listing, files);
            if (outcome.isPresent()) {
                // Keep the imported files even if SchemaUnion refuses them, so that a live log is not read again from
                // the start after every append.
                files = outcome.get().files();
                snapshot = new SchemaUnion(name, data, options, outcome.get(), context::shownToUser)
                        .snapshot()
                        .orElse(null);
                needsSave = true;
                lastListing = listing;
            }
            return outcome.isPresent();
        } catch (IOException | RuntimeException failed) {
            isMalformed = failed instanceof SetupException;
            lastListing = isMalformed ? listing : null;
            needsSave = true;
            throw failed;
        }
    }

    /**
     * Drops the imports of deleted and replaced files. Call it after a failure, so that their rows do not stay on disk
     * until the fault is fixed.
     */
    void dropLostFiles() {
        List<ImportedFile> kept = files.stream()
                .filter(file -> !SourceStamp.of(file.listed()).isLost())
                .toList();
        if (kept.size() < files.size()) {
            files = kept;
            needsSave = true;
        }
    }

    boolean isSettling() {
        return files.stream().anyMatch(ImportedFile::isSettling);
    }

    /** Returns the snapshot from the last successful refresh, or null if no file had a header or a record. */
    @Nullable
    FileSnapshot snapshot() {
        return snapshot;
    }

    boolean hasFiles() {
        return !files.isEmpty();
    }

    /**
     * Saves the import in the cache. The caller must hold the lock. A failure only means that the next start imports
     * again, because this process has its own links to the segments.
     */
    void save() {
        needsSave = false;
        try {
            cacheEntry.save(files, context.folder);
        } catch (IOException unwritable) {
            logSaveFailure(unwritable);
        }
    }

    void saveIfNeededAndUnlocked() {
        try (FolderLock lock = needsSave ? cacheEntry.tryLock() : null) {
            if (lock != null) {
                save();
            }
        } catch (IOException unwritable) {
            needsSave = false;
            logSaveFailure(unwritable);
        }
    }

    private void logSaveFailure(IOException cause) {
        if (!hasWarned && !Thread.currentThread().isInterrupted()) {
            hasWarned = true;
            LOG.warn(
                    "Dataset '{}' could not be kept in HD_MCP_CACHE_DIR, so the next start will import it again: {}",
                    name,
                    cause.toString());
        }
    }

    /**
     * Releases the segments that no file uses any more. Publish the new snapshot first, because the old snapshot's
     * segments cannot be pinned after this call.
     */
    void releaseUnusedSegments() {
        Set<Segment> used = files.stream().flatMap(ImportedFile::storedSegments).collect(Collectors.toSet());
        owned.stream().filter(segment -> !used.contains(segment)).forEach(Segment::release);
        owned.retainAll(used);
    }

    /** Releases this import's pins. Fetches keep their own pins, and the cache keeps its own hard links. */
    void releaseAllSegments() {
        files = List.of();
        releaseUnusedSegments();
    }
}
