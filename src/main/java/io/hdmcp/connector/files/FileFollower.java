package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.segment.FolderLock;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a dataset up to date with the user's files, from a thread of its own. The files are only ever read. */
public final class FileFollower {
    private static final Logger LOG = LoggerFactory.getLogger(FileFollower.class);

    /** How long a file must be unchanged before a last line with no line break is imported. */
    private static final Duration SETTLE_TIME = Duration.ofSeconds(10);

    private static final Duration SETTLE_TIME_AT_START = Duration.ofSeconds(1);
    /** How far a snapshot may lag behind the files. Beyond this limit, queries wait for the next snapshot. */
    private static final Duration MAX_LAG = Duration.ofSeconds(5);
    /** The follower sleeps this many times as long as it worked, so that listing many files does not occupy a core. */
    private static final int IDLE_FACTOR = 4;

    private final DataPath data;
    private final DatasetImport imported;

    private final Duration pollInterval;
    private final Thread thread;
    private final CompletableFuture<Void> firstImport = new CompletableFuture<>();

    private volatile Status status = new Status(null, "", new CompletableFuture<>());
    private volatile @Nullable Long staleSinceNanos;
    private volatile double progress;

    /**
     * Whether the dataset can be queried.
     *
     * @param snapshot null while the dataset is unusable, because an answer from the previous snapshot would look
     *     complete
     * @param problem why the dataset is unusable; empty during the first import
     * @param replaced completes when there is a newer status
     */
    public record Status(@Nullable FileSnapshot snapshot, String problem, CompletableFuture<Void> replaced) {
        boolean isImporting() {
            return snapshot == null && problem.isEmpty();
        }
    }

    /** {@code onExit} runs last on the follower's thread. */
    FileFollower(DatasetImport imported, Duration pollInterval, Consumer<FileFollower> onExit) {
        this.data = imported.data;
        this.imported = imported;
        this.pollInterval = pollInterval;
        this.thread = new Thread(
                () -> {
                    try {
                        run();
                    } finally {
                        onExit.accept(this);
                    }
                },
                "files-" + imported.name);
    }

    void start() {
        thread.setDaemon(true);
        thread.start();
    }

    /** Asks the follower's thread to stop, without waiting for it. */
    void stop() {
        thread.interrupt();
    }

    void awaitExit() throws InterruptedException {
        thread.join();
    }

    public String name() {
        return imported.name;
    }

    public Status status() {
        return status;
    }

    /**
     * Completes when the first import ends, or fails with a {@link SetupException} if the files could not be read. The
     * files are followed in either case.
     */
    public CompletableFuture<Void> firstImport() {
        return firstImport;
    }

    /** The progress of the current import, from 0 to 1. */
    public double progress() {
        return progress;
    }

    /** Whether importing a change is taking so long that the last snapshot is too stale to use. */
    public boolean isLagging() {
        Long since = staleSinceNanos;
        return since != null && System.nanoTime() - since > MAX_LAG.toNanos();
    }

    private void run() {
        try {
            importAtStart();
            for (long idleMillis = 0; ; ) {
                Thread.sleep(Math.max(pollInterval.toMillis(), idleMillis));
                idleMillis = pollOnce();
            }
        } catch (InterruptedException stopping) {
            setStatus(null, "its files are no longer being followed");
        } catch (RuntimeException | Error bug) {
            LOG.error("The files of '{}' are no longer being read", name(), bug);
            setStatus(
                    null,
                    "its files are no longer being read (" + bug.getClass().getSimpleName() + ")");
        } finally {
            imported.releaseAllSegments();
            firstImport.completeExceptionally(new SetupException(data.path() + ": " + status.problem() + "."));
        }
    }

    private void importAtStart() throws InterruptedException {
        try {
            imported.discover();
            try (FolderLock lock = imported.awaitLock(pollInterval.dividedBy(5))) {
                imported.restore();
                DoubleConsumer onProgress = fraction -> {
                    setProgress(fraction);
                    if (lock != null) {
                        imported.signalProgress();
                    }
                };
                long giveUpNanos = System.nanoTime()
                        + FileUpdate.MAX_WRITE_PAUSE.plus(pollInterval).toNanos();
                while ((imported.needsRefresh() && !imported.refresh(SETTLE_TIME_AT_START, onProgress))
                        || (imported.isSettling() && System.nanoTime() < giveUpNanos)) {
                    Thread.sleep(pollInterval.toMillis() / 2);
                }
                // Save before publishing the snapshot, because a command exits as soon as it has its answer.
                if (lock != null) {
                    imported.save();
                }
            }
            logSummary();
            publish();
            firstImport.complete(null);
        } catch (IOException | RuntimeException unreadable) {
            String problem = describe(unreadable);
            imported.dropLostFiles();
            imported.saveIfNeededAndUnlocked();
            fail(problem);
            firstImport.completeExceptionally(new SetupException(problem));
        }
        imported.releaseUnusedSegments();
    }

    /** Imports any changes, and returns how many milliseconds to sleep before the next poll. */
    private long pollOnce() throws InterruptedException {
        long startNanos = System.nanoTime();
        boolean isServed = false;
        try {
            if (imported.needsRefresh()) {
                staleSinceNanos = requireNonNullElse(staleSinceNanos, startNanos);
                if (imported.refresh(SETTLE_TIME, this::setProgress)) {
                    publish();
                }
                imported.releaseUnusedSegments();
            }
            isServed = status.snapshot() != null;
        } catch (IOException | RuntimeException unreadable) {
            fail(describe(unreadable));
            imported.dropLostFiles();
            imported.releaseUnusedSegments();
        }
        imported.saveIfNeededAndUnlocked();
        return Math.min(
                isServed ? 4 * pollInterval.toMillis() : Long.MAX_VALUE,
                IDLE_FACTOR * Duration.ofNanos(System.nanoTime() - startNanos).toMillis());
    }

    private void setProgress(double fraction) {
        progress = fraction;
    }

    private void publish() {
        FileSnapshot snapshot = imported.snapshot();
        if (snapshot == null) {
            fail(data.path() + ": "
                    + (imported.hasFiles()
                            ? "it is empty so far, and will be served as soon as it has records."
                            : name().equals(data.name())
                                    ? "no file is there yet."
                                    : "it has no log of this kind now."));
            return;
        }
        if (!status.problem().isEmpty()) {
            LOG.info("Dataset '{}' can be queried now", name());
        }
        setStatus(snapshot, "");
    }

    private void logSummary() {
        FileSnapshot snapshot = imported.snapshot();
        if (snapshot != null) {
            LOG.info(
                    "Dataset '{}' has {} rows. {} Columns: {}",
                    name(),
                    snapshot.rows(),
                    snapshot.dataset().description().replaceAll("\\p{Cntrl}", " "),
                    snapshot.dataset().fields().stream()
                            .map(field -> field.name() + " " + field.typeName())
                            .collect(joining(", ")));
            if (!snapshot.unread().isEmpty()) {
                LOG.warn(
                        "Dataset '{}' has lines or values that cannot be read. The table {} lists them",
                        name(),
                        snapshot.rejects().dataset().name());
            }
        }
    }

    private void fail(String problem) {
        if (!problem.equals(status.problem())) {
            LOG.warn("Dataset '{}' cannot be used: {}", name(), problem);
        }
        setStatus(null, problem);
    }

    private void setStatus(@Nullable FileSnapshot snapshot, String problem) {
        Status before = status;
        status = new Status(snapshot, problem, new CompletableFuture<>());
        staleSinceNanos = null;
        before.replaced().complete(null);
    }

    /** Describes a failure for callers, without the paths of hd-mcp's own working files. */
    private String describe(Exception cause) throws InterruptedException {
        // An interrupt closes the file that was being read. That error must not be reported as a problem with the file.
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        if (cause instanceof SetupException unusable) {
            return data.withOptionsAsWritten(imported.context.shownToUser(unusable.getMessage()));
        }
        LOG.debug("Could not import {}", data.path(), cause);
        String reason = imported.context.folder.withoutPaths(cause.toString());
        if (reason.contains("Out of Memory Error")) {
            return data.path()
                    + ": importing it exceeds the memory limit for imports. Save it with fewer columns or smaller row groups.";
        }
        return data.path()
                + (reason.matches("(?is).*(no space left|quota exceeded|not enough space).*")
                        ? ": it cannot be imported, because the disk of the import cache is full. Free some space there, or set HD_MCP_CACHE_DIR to a folder on a larger disk."
                        : ": it cannot be read: " + Failure.quote(reason)
                                + ". Check its permissions, and that HD_MCP_CACHE_DIR can be written.");
    }
}
