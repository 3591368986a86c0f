package io.hdmcp.localhd.files;

import io.hdmcp.localhd.files.column.ReadOptions;
import io.hdmcp.localhd.files.column.TypeInference;
import io.hdmcp.localhd.files.format.ScratchDatabase;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.DoubleConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a dataset up to date with the user's files, from a thread of its own. The files are only ever read. */
public final class FileFollower implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(FileFollower.class);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(500);

    /** How long a file must stay as it is before a last line with no line break is imported. */
    private static final Duration SETTLE_TIME = Duration.ofSeconds(10);

    private static final Duration SETTLE_TIME_AT_START = Duration.ofSeconds(1);

    /** Looking at many files, or failing to read them, takes at most one part in so many of a core. */
    private static final int IDLE_FACTOR = 4;

    private final DataPath data;
    private final ReadOptions options;
    private final ImportSettings settings;
    private final Duration pollInterval;
    private final VersionedDataset dataset;
    private final CompletableFuture<Void> started = new CompletableFuture<>();
    private volatile @Nullable Thread thread;

    // The thread's own.
    private RefreshPass.Outcome state = new RefreshPass.Outcome(List.of(), Map.of(), new TypeInference());
    private @Nullable List<DataPath.ListedFile> lastListing;
    private @Nullable String unavailableReason;

    /** Where the cache goes, and how much memory reading may take. */
    public record ImportSettings(Path folder, long memoryBytes) {}

    public FileFollower(DataPath data, ReadOptions options, ImportSettings settings) {
        this(data, options, settings, POLL_INTERVAL);
    }

    FileFollower(DataPath data, ReadOptions options, ImportSettings settings, Duration pollInterval) {
        this.data = data;
        this.options = options;
        this.settings = settings;
        this.pollInterval = pollInterval;
        this.dataset = new VersionedDataset(data.name());
    }

    /** Blocks while the files are first read, and throws if they cannot be. {@code progress} gets fractions of 1. */
    public VersionedDataset start(DoubleConsumer progress) {
        data.requireExists();
        Thread own = new Thread(() -> run(progress), "files-" + data.name());
        own.setDaemon(true);
        thread = own;
        own.start();
        try {
            started.join();
        } catch (CompletionException failed) {
            throw new SetupException(describe(failed.getCause()));
        }
        return dataset;
    }

    private void run(DoubleConsumer progress) {
        try (Cache cache = new Cache(Files.createDirectories(settings.folder()))) {
            long giveUpNanos = System.nanoTime()
                    + FileUpdate.MAX_WRITE_PAUSE.plus(pollInterval).toNanos();
            while (!refresh(cache, SETTLE_TIME_AT_START, progress)
                    || (state.files().stream().anyMatch(ImportedFile::isSettling) && System.nanoTime() < giveUpNanos)) {
                Thread.sleep(pollInterval.toMillis() / 2);
            }
            started.complete(null);
            for (long idleMillis = 0; ; ) {
                Thread.sleep(Math.max(pollInterval.toMillis(), idleMillis));
                idleMillis = pollOnce(cache);
            }
        } catch (IOException | SQLException | InterruptedException | RuntimeException | Error ended) {
            started.completeExceptionally(ended);
            dataset.markUnavailable("its files are no longer being read (" + ended + ")");
        }
    }

    /** Gives how long to rest for. */
    private long pollOnce(Cache cache) throws IOException, InterruptedException {
        long startNanos = System.nanoTime();
        boolean hasWorked = false;
        try {
            hasWorked = refresh(cache, SETTLE_TIME, fraction -> {}) && unavailableReason == null;
        } catch (ClosedByInterruptException stopping) {
            throw stopping;
        } catch (IOException | SQLException | RuntimeException unreadable) {
            fail(describe(unreadable));
            // A disk that was full may not be next time. A malformed file stays so until it changes.
            lastListing = unreadable instanceof SetupException ? lastListing : null;
        }
        cache.keepOnly(Stream.concat(
                        state.files().stream().flatMap(ImportedFile::segments),
                        dataset.readableSnapshots().stream()
                                .flatMap(snapshot -> ((FileSnapshot) snapshot).segments.stream()))
                .map(Segment::extent)
                .collect(Collectors.toSet()));
        return Math.min(
                hasWorked ? 4 * pollInterval.toMillis() : Long.MAX_VALUE,
                IDLE_FACTOR * Duration.ofNanos(System.nanoTime() - startNanos).toMillis());
    }

    /** Whether the dataset is now up to date. */
    private boolean refresh(Cache cache, Duration settleTime, DoubleConsumer progress)
            throws IOException, SQLException, InterruptedException {
        List<DataPath.ListedFile> now = data.list();
        if (now.equals(lastListing) && state.files().stream().noneMatch(ImportedFile::hasSettled)) {
            return true;
        }
        lastListing = now;
        dataset.markStale();
        Optional<RefreshPass.Outcome> outcome;
        try (Importer importer = new Importer(
                data.name(),
                options,
                state.inference().copy(),
                cache,
                new ScratchDatabase(settings.folder(), settings.memoryBytes()))) {
            outcome = new RefreshPass(data, importer, settleTime, progress).run(state.files());
        }
        if (outcome.isEmpty()) {
            lastListing = null;
            return false;
        }
        publish(outcome.get());
        return true;
    }

    private void publish(RefreshPass.Outcome outcome) {
        Optional<FileSnapshot> snapshot =
                SchemaUnion.of(data, options, outcome.inference(), outcome.files(), outcome.copies());
        state = outcome;
        if (snapshot.isEmpty()) {
            fail(data.path() + ": " + (outcome.files().isEmpty() ? "no file is there yet." : "it is empty so far."));
            return;
        }
        dataset.publish(snapshot.get());
        if (unavailableReason != null) {
            LOG.info("Dataset '{}' is being served again", data.name());
        }
        unavailableReason = null;
    }

    private void fail(String reason) {
        if (!reason.equals(unavailableReason)) {
            LOG.warn("Dataset '{}' cannot be used: {}", data.name(), reason);
        }
        unavailableReason = reason;
        dataset.markUnavailable(reason);
    }

    private String describe(@Nullable Throwable cause) {
        if (cause instanceof SetupException unusable) {
            return unusable.getMessage();
        }
        LOG.debug("Could not read {}", data.path(), cause);
        return data.path() + ": it cannot be read: " + Failure.quote(String.valueOf(cause))
                + ". Check its permissions, and that " + settings.folder() + " (HD_MCP_SPILL_DIR) has room.";
    }

    /** Blocks until the cache and the scratch folder are gone. */
    @Override
    public void close() throws InterruptedException {
        Thread own = thread;
        if (own != null) {
            own.interrupt();
            own.join();
        }
    }
}
