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

/** What has been imported of one dataset, kept in step with its files and with the import cache. One thread uses it. */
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
    /** The listing that the last pass read or found malformed. Null if that pass has to be tried again. */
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
     * Waits while another process is importing the same files, so that they are imported once. Returns null if that process
     * has stalled or the cache cannot be used. The import then goes ahead without the lock, and is saved later if it can be.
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

    /** Lists the files, which may show that they make other datasets than this one. */
    void discover() throws IOException {
        var unused = lister.list(false);
    }

    /** Takes over what the cache holds of the files. */
    void restore() throws IOException {
        files = RefreshPass.restore(lister.list(false), cacheEntry.load(context.folder, owned::add));
    }

    /** A malformed file stays so until it changes, whereas a disk that was full may not be next time. */
    boolean needsRefresh() throws IOException {
        List<DataPath.ListedFile> before = lastListing;
        lastListing = null;
        lastListing = lister.list(false);
        return !lastListing.equals(before) || (!isMalformed && files.stream().anyMatch(ImportedFile::needsUpdate));
    }

    /** Comes after {@link #needsRefresh}. Returns false if the files kept changing, so that no consistent state was found. */
    boolean refresh(Duration settleTime, DoubleConsumer progress) throws IOException, InterruptedException {
        List<DataPath.ListedFile> listing = requireNonNull(lastListing);
        lastListing = null;
        isMalformed = false;
        try (Importer importer = new Importer(context, data.name(), options, owned::add)) {
            Optional<RefreshPass.Outcome> outcome =
                    new RefreshPass(lister, importer, settleTime, progress).run(listing, files);
            if (outcome.isPresent()) {
                // The files are kept even if they are refused, so that a live log is not read again from its start at
                // every append.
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

    /** Call it after a failure, so that the rows of a deleted or replaced file do not stay on disk until the fault is fixed. */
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

    /** As of the last refresh that succeeded. Null if no file had a header or a record. */
    @Nullable
    FileSnapshot snapshot() {
        return snapshot;
    }

    boolean hasFiles() {
        return !files.isEmpty();
    }

    /** The caller has the lock. This process has its own links to the segments, so a failure costs only a later import. */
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

    /** Comes after a new snapshot has been published, because the old one's segments cannot be pinned afterwards. */
    void releaseUnusedSegments() {
        Set<Segment> used = files.stream().flatMap(ImportedFile::storedSegments).collect(Collectors.toSet());
        owned.stream().filter(segment -> !used.contains(segment)).forEach(Segment::release);
        owned.retainAll(used);
    }

    /** Fetches keep their own pins, and the cache its own links. */
    void releaseAllSegments() {
        files = List.of();
        releaseUnusedSegments();
    }
}
