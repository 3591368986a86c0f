package io.hdmcp.engine.process;

import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static io.hdmcp.model.error.ErrorCode.INTERNAL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.hdmcp.engine.child.Message;
import io.hdmcp.engine.child.MessagePipe;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.segment.ProcessFolder;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.ObjectStreamException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The service's handle on one engine process, from launch to exit. Thread-safe, and only {@link #stop} blocks. One
 * thread writes the process's input, one reads its replies, and one logs its standard error.
 */
final class EngineProcess {
    private static final Duration CANCEL_GRACE = Duration.ofSeconds(2);
    private static final Logger LOG = LoggerFactory.getLogger(EngineProcess.class);

    private static final ThreadFactory THREADS = new DefaultThreadFactory("engine-io", true);
    private static final Duration START_TIMEOUT = Duration.ofMinutes(1);

    /** Fails with a {@link SetupException} if the process ends before it is ready. */
    final CompletableFuture<Void> ready = new CompletableFuture<>();

    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final Consumer<ProcessEnd> onEnd;

    private final ExecutorService writer = Executors.newSingleThreadExecutor(THREADS);
    private final CompletableFuture<Process> process = new CompletableFuture<>();
    private final CompletableFuture<MessagePipe> pipe = new CompletableFuture<>();
    private final Map<Long, Attempt> attempts = new ConcurrentHashMap<>();
    /** For each open session, the number of tables that have been sent to the process. */
    private final Map<Long, Integer> sessions = new HashMap<>();

    private volatile @Nullable ProcessEnd killedFor;
    private volatile long residentBytes;
    private boolean hasEnded;

    interface Launch {
        Process start(Path temp) throws IOException;
    }

    /**
     * Launches the process immediately. The process loads DuckDB and then waits for {@code settings}. When it exits,
     * {@code onEnd} runs before the pending attempts are completed, and may block.
     */
    EngineProcess(Launch launch, CompletableFuture<Message.Configure> settings, Consumer<ProcessEnd> onEnd) {

        this.onEnd = onEnd;
        writer.execute(() -> write(settings::join));
        THREADS.newThread(() -> run(launch)).start();
    }

    /** Starts the process and reads its replies until it exits. */
    private void run(Launch launch) {
        ProcessEnd reason = ProcessEnd.CRASH;
        try (ProcessFolder temp = new ProcessFolder(Path.of(System.getProperty("java.io.tmpdir")))) {
            reason = serve(launch.start(temp.path()));
        } catch (IOException failed) {
            failStart(failed + ".");
        } finally {
            end(reason);
        }
    }

    private ProcessEnd serve(Process started) {
        MessagePipe opened = new MessagePipe(started.getInputStream(), started.getOutputStream());
        process.complete(started);
        pipe.complete(opened);
        THREADS.newThread(() -> logErrors(started)).start();
        runLater(START_TIMEOUT, () -> {
            if (failStart("It was not ready within " + START_TIMEOUT.toSeconds() + " seconds.")) {
                kill(ProcessEnd.CRASH);
            }
        });
        try {
            while (true) {
                handle(opened.receive());
            }
        } catch (IOException closed) {
            LOG.debug("The engine's output has ended", closed);
        } finally {
            // A process that has closed its output is already exiting, and keeps its own exit code.
            destroy(started);
        }
        int exitCode = started.onExit().join().exitValue();
        if (killedFor == ProcessEnd.RETIRED) {
            ready.completeExceptionally(new Failure(CANCELLED, "The service is stopping."));
        }
        failStart("It ended with exit code " + exitCode
                + ". A crash at this point can mean that DuckDB's driver has changed.");
        ProcessEnd reason = requireNonNullElse(
                killedFor, exitCode == EngineCommand.OUT_OF_HEAP_EXIT_CODE ? ProcessEnd.MEMORY : ProcessEnd.CRASH);
        if (reason != ProcessEnd.RETIRED) {
            LOG.warn("An engine process ended ({}, exit code {})", reason.label(), exitCode);
        }
        return reason;
    }

    private static void logErrors(Process started) {
        try (BufferedReader lines = started.errorReader(UTF_8)) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                LOG.warn("The engine process wrote: {}", line);
            }
        } catch (IOException closed) {
            LOG.debug("The engine's standard error has closed", closed);
        }
    }

    private void handle(Message message) {
        if (message instanceof Message.Rows rows) {
            requireNonNull(attempts.get(rows.id())).acceptRows(rows.batch());
        } else if (message instanceof Message.Done done) {
            requireNonNull(attempts.remove(done.id()))
                    .complete(new Attempt.Outcome(done.result(), done.failure(), null));
        } else if (message instanceof Message.StartFailed failed) {
            failStart(failed.reason());
        } else {
            ready.complete(null);
        }
    }

    private boolean failStart(String reason) {
        return ready.completeExceptionally(new SetupException("The engine process could not start. " + reason));
    }

    private void end(ProcessEnd reason) {
        synchronized (this) {
            hasEnded = true;
            pipe.cancel(false);
            writer.shutdown();
        }
        onEnd.accept(reason);
        attempts.values().forEach(attempt -> attempt.complete(lost(reason)));
        attempts.clear();
        ended.complete(null);
    }

    private Attempt.Outcome lost(ProcessEnd reason) {
        Failure startFailure = ready.handle((started, failure) -> failure instanceof SetupException unusable
                        ? new Failure(INTERNAL, unusable.getMessage() + " Tell the operator.")
                        : null)
                .getNow(null);
        return new Attempt.Outcome(null, startFailure, reason);
    }

    synchronized Attempt submit(EngineCall<?> call) {
        Attempt attempt = new Attempt(call, this);
        if (hasEnded) {
            // The call did not cause the exit. RETIRED makes the supervisor retry it in the next process without blame.
            runLater(Duration.ZERO, () -> attempt.complete(lost(ProcessEnd.RETIRED)));
            return attempt;
        }
        attempts.values().forEach(other -> other.isAlone = false);
        attempt.isAlone = attempts.isEmpty() && isLean();
        attempts.put(attempt.id, attempt);
        int sent = requireNonNullElse(sessions.put(call.session(), call.tables().size()), 0);
        send(new Message.Run(
                attempt.id,
                call.session(),
                List.copyOf(call.tables().subList(sent, call.tables().size())),
                call.task()));
        return attempt;
    }

    /** Kills the process if the task has not ended after {@link #CANCEL_GRACE}. */
    void cancel(Attempt attempt) {
        send(new Message.Cancel(attempt.id));
        var unused = ready.thenRun(() -> runLater(CANCEL_GRACE, () -> {
            if (attempts.containsKey(attempt.id)) {
                attempt.hasIgnoredCancel = true;
                kill(ProcessEnd.IGNORED_CANCEL);
            }
        }));
    }

    synchronized void closeSession(long session) {
        if (sessions.remove(session) != null) {
            send(new Message.CloseSession(session));
        }
    }

    private synchronized void send(Message message) {
        if (!hasEnded) {
            writer.execute(() -> write(() -> message));
        }
    }

    private void write(Supplier<Message> message) {
        try {
            pipe.join().send(message.get());
        } catch (ObjectStreamException bug) {
            LOG.error("A task could not be serialized", bug);
            kill(ProcessEnd.CRASH);
        } catch (IOException | CancellationException | CompletionException closed) {
            LOG.debug("The engine's input has closed", closed);
        }
    }

    /** Kills the process. Only the first call's reason is recorded. */
    synchronized void kill(ProcessEnd reason) {
        killedFor = requireNonNullElse(killedFor, reason);
        var unused = process.thenAccept(EngineProcess::destroy);
    }

    /**
     * Kills through the process handle. {@link Process#destroyForcibly} would also close the streams, which loses the
     * last output and waits for any write in progress.
     */
    private static void destroy(Process running) {
        running.toHandle().destroyForcibly();
    }

    /** Kills the process, and blocks until it has exited. */
    void stop() {
        kill(ProcessEnd.RETIRED);
        ended.join();
    }

    /** Returns whether the process is running or starting, and has not been killed. */
    synchronized boolean isUsable() {
        return killedFor == null && !hasEnded;
    }

    /** Returns the process id, or empty if the process is not yet launched, has been killed or has exited. */
    OptionalLong pid() {
        return process.isDone() && isUsable() ? OptionalLong.of(process.join().pid()) : OptionalLong.empty();
    }

    long residentBytes() {
        return residentBytes;
    }

    void setResidentBytes(long bytes) {
        residentBytes = bytes;
    }

    /** Returns whether the process uses little more memory than a newly started one. */
    boolean isLean() {
        return residentBytes < MemoryBudget.PROCESS_OVERHEAD_BYTES;
    }

    private static void runLater(Duration delay, Runnable action) {
        CompletableFuture.delayedExecutor(delay.toMillis(), TimeUnit.MILLISECONDS, Runnable::run)
                .execute(action);
    }
}
