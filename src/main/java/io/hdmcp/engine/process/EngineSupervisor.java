package io.hdmcp.engine.process;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.INTERNAL;
import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import io.hdmcp.config.Settings;
import io.hdmcp.engine.child.Message;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Crypto;
import io.hdmcp.runtime.FairQueue;
import io.hdmcp.runtime.Timers;
import io.hdmcp.segment.PrivateFiles;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * Runs calls in engine processes, and decides whether to retry or fail a call whose process runs out of memory or
 * exits. Only one event loop may submit calls.
 *
 * <p>Calls normally run concurrently in the shared process. If that process runs out of memory or crashes, there is no
 * way to tell which call was the cause. Each call is then a suspect, and runs again alone in the solo process. Only a
 * call that fails alone is blamed. It is recorded in {@link Offenders}, and later calls that match go straight to the
 * solo process.
 */
public final class EngineSupervisor {
    private static final Duration MAX_HOLD = Duration.ofSeconds(8);

    private final EngineLauncher launcher;
    private final Timers timers;
    private final Settings.Memory memory;
    private final MemoryBudget budget;
    private final List<String> mmdbFiles;
    private final Path spillFolder;
    private final FairQueue sharedQueue;
    private final CompletableFuture<List<String>> readableFolders = new CompletableFuture<>();
    private final ProcessSlot shared = new ProcessSlot(() -> launch(true));
    private final ProcessSlot solo = new ProcessSlot(() -> launch(false));
    private final Offenders offenders;
    /** For each tenant that has a suspect waiting to run alone, the future that the tenant's other calls wait for. */
    private final Map<String, Future<?>> holds = new HashMap<>();

    private final SoloQueue soloQueue;
    private final MemoryWatchdog watchdog;
    private final Map<String, AtomicLong> restarts = new LinkedHashMap<>();

    /** {@code sharedQueue} bounds the calls that the shared process runs at once. */
    public EngineSupervisor(
            EngineLauncher launcher,
            Timers timers,
            Settings.Memory memory,
            List<Path> mmdbFiles,
            Path spillFolder,
            FairQueue sharedQueue) {
        this.mmdbFiles = mmdbFiles.stream().map(Path::toString).toList();
        this.launcher = launcher;
        this.timers = timers;
        this.memory = memory;
        this.budget = new MemoryBudget(memory.bytes());
        this.spillFolder = spillFolder;
        this.sharedQueue = sharedQueue;
        this.offenders = new Offenders(timers::nanoTime);
        this.soloQueue = new SoloQueue(timers, solo, offenders, budget);
        this.watchdog = new MemoryWatchdog(budget, shared, solo, soloQueue::isRunningSuspect);
        EnumSet.complementOf(EnumSet.of(ProcessEnd.RETIRED))
                .forEach(reason -> restarts.put(reason.label(), new AtomicLong()));
    }

    /** Launches the shared process, which loads DuckDB while the service goes on starting. */
    public CompletableFuture<Void> start() {
        watchdog.start();
        return CompletableFuture.allOf(shared.getOrLaunch().ready, watchdog.ready);
    }

    /** No process is ready before this has been called. */
    public void setReadableFolders(List<Path> folders) {
        readableFolders.complete(folders.stream().map(Path::toString).toList());
    }

    private EngineProcess launch(boolean isShared) {
        Path ownSpillFolder = spillFolder.resolve("engine-" + Crypto.randomHex());
        return new EngineProcess(
                temp -> launcher.start(isShared, budget.processBytes(), temp),
                readableFolders.thenApply(folders -> new Message.Configure(
                        budget.duckDbBytes(),
                        isShared,
                        ownSpillFolder.toString(),
                        memory.spillBytes(),
                        folders,
                        mmdbFiles)),
                reason -> {
                    PrivateFiles.delete(ownSpillFolder);
                    Optional.ofNullable(restarts.get(reason.label())).ifPresent(AtomicLong::incrementAndGet);
                    shared.replaceIfLost();
                });
    }

    public <R> Future<R> run(EngineCall<R> call) {
        if (offenders.contains(call)) {
            return runSolo(call);
        }
        Requester requester = call.requester();
        Future<?> hold = holds.get(requester.share().tenant());
        if (hold != null) {
            return requester.cancellation().race(hold).compose(ended -> run(call));
        }
        return sharedQueue
                .run(requester.share(), requester.cancellation(), () -> attemptShared(call))
                .compose(attempt -> attempt == null ? run(call) : afterShared(call, attempt));
    }

    /**
     * Returns a future of null if, while the call waited for a slot, it became an offender or its tenant was put on
     * hold.
     */
    private Future<Attempt> attemptShared(EngineCall<?> call) {
        return offenders.contains(call)
                        || holds.containsKey(call.requester().share().tenant())
                ? Future.succeededFuture()
                : shared.getOrLaunch().submit(call).await();
    }

    private <R> Future<R> afterShared(EngineCall<R> call, Attempt attempt) {
        Attempt.Outcome outcome = outcomeUnlessCancelled(attempt);
        if (outcome.ranOutOfResources() && attempt.isAlone) {
            return blame(call, outcome);
        }
        if (outcome.end() == null) {
            return outcome.ranOutOfResources() ? runSolo(call) : deliver(outcome);
        }
        // In these two cases the call did not end the process, so it is retried normally instead of running alone.
        return outcome.end() == ProcessEnd.IGNORED_CANCEL || outcome.end() == ProcessEnd.RETIRED
                ? run(call)
                : runSuspect(call);
    }

    /**
     * Runs a suspect alone. The tenant's other calls are held back for a while, because similar calls could bring down
     * the next shared process too.
     */
    private <R> Future<R> runSuspect(EngineCall<R> call) {
        String tenant = call.requester().share().tenant();
        Future<R> verdict = runSolo(call);
        // This replaces any earlier hold, because the tenant's newest suspect runs after its earlier suspects.
        Promise<Void> hold = Promise.promise();
        holds.put(tenant, hold.future());
        long timer = timers.setTimer(MAX_HOLD.toMillis(), late -> release(tenant, hold));
        verdict.onComplete(ended -> {
            timers.cancelTimer(timer);
            release(tenant, hold);
        });
        return verdict;
    }

    private void release(String tenant, Promise<Void> hold) {
        holds.remove(tenant, hold.future());
        hold.tryComplete();
    }

    private <R> Future<R> runSolo(EngineCall<R> call) {
        return soloQueue.run(call).compose(attempt -> {
            Attempt.Outcome outcome = outcomeUnlessCancelled(attempt);
            if (outcome.hasFailedToStart()) {
                return deliver(outcome);
            }
            if (attempt.wasCutShort()) {
                // A suspect that ran until it was preempted is probably harmless, so it returns to the shared process.
                return run(call.afterPreemption());
            }
            if (outcome.ranOutOfResources()
                    || outcome.end() == ProcessEnd.CRASH
                    || (outcome.end() == ProcessEnd.DISPLACED && offenders.wasTooLarge(call))) {
                return blame(call, outcome);
            }
            if (outcome.end() == ProcessEnd.DISPLACED) {
                throw new Failure(
                        BUSY,
                        "Other queries hold the memory that this one needs (HD_MCP_MEMORY), and have priority because"
                                + " this SQL or this caller has overloaded the engine recently. Try again later, or query less data.");
            }
            return outcome.end() == null ? deliver(outcome) : runSolo(call);
        });
    }

    private Attempt.Outcome outcomeUnlessCancelled(Attempt attempt) {
        if (attempt.hasIgnoredCancel) {
            offenders.record(attempt.call, true);
        }
        // The cancellation's reason takes precedence, because DuckDB's errors do not say why a statement was
        // interrupted.
        attempt.call.requester().cancellation().throwIfCancelled();
        return attempt.outcome();
    }

    private <R> Future<R> blame(EngineCall<R> call, Attempt.Outcome outcome) {
        offenders.record(call, outcome.end() != null);
        if (outcome.end() == ProcessEnd.CRASH) {
            throw new Failure(
                    INTERNAL,
                    "The engine crashed while it ran this query alone. Write the query another way, and report it.");
        }
        offenders.recordTooLarge(call);
        if (outcome.end() != null) {
            throw new Failure(
                    TOO_LARGE,
                    "The query took more memory than HD_MCP_MEMORY while it ran alone, and was stopped. Use a shorter"
                            + " window, or avoid building very long lists or texts, especially one for each row.");
        }
        return deliver(outcome);
    }

    @SuppressWarnings("unchecked") // The result is what the call's own task returned.
    private static <R> Future<R> deliver(Attempt.Outcome outcome) {
        return outcome.failure() != null
                ? Future.failedFuture(outcome.failure())
                : Future.succeededFuture((R) outcome.result());
    }

    public void closeSession(long session) {
        Stream.of(shared, solo).forEach(slot -> slot.latest().ifPresent(process -> process.closeSession(session)));
    }

    /** Returns the number of calls that are waiting for the solo process. */
    public int queued() {
        return soloQueue.queued();
    }

    /**
     * Returns how many processes have been killed or have crashed, keyed by {@link ProcessEnd#label}. The counts are
     * live, and any thread may read them.
     */
    public Map<String, Number> restarts() {
        return Collections.unmodifiableMap(restarts);
    }

    /** Kills the processes, and blocks until they have exited. */
    public void close() {
        readableFolders.cancel(false);
        shared.close();
        solo.close();
        watchdog.stop();
    }
}
