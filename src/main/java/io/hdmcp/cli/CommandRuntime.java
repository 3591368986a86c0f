package io.hdmcp.cli;

import static io.hdmcp.model.error.ErrorCode.CANCELLED;

import io.hdmcp.cli.logging.Logging;
import io.hdmcp.model.error.Failure;
import io.vertx.core.Deployable;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The Vert.x instance of one command, and whatever has been started on it. Its methods block. */
final class CommandRuntime implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CommandRuntime.class);
    private static final long STOP_SECONDS = 5;
    /** One for each verticle, so that a fetch's frames delay no call. A thread starts only when it is used. */
    private static final int EVENT_LOOPS = 16;

    final Vertx vertx = Vertx.vertx(new VertxOptions()
            .setPreferNativeTransport(true)
            .setEventLoopPoolSize(EVENT_LOOPS)
            .setFileSystemOptions(
                    new FileSystemOptions().setClassPathResolvingEnabled(false).setFileCachingEnabled(false)));

    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private final CountDownLatch closed = new CountDownLatch(1);
    private final Thread shutdownHook = new Thread(this::stop, "shutdown");

    interface StartupStep {
        void run() throws SQLException;
    }

    CommandRuntime() {
        // Vert.x falls back to NIO without a word.
        LOG.info("Network transport: {}", vertx.isNativeTransportEnabled() ? "native epoll" : "NIO");
        onClose(() -> vertx.close().await(STOP_SECONDS, TimeUnit.SECONDS));
        Runtime.getRuntime().addShutdownHook(shutdownHook);
    }

    <V extends Deployable> V deploy(V verticle) {
        String id = vertx.deployVerticle(verticle).await();
        onClose(() -> vertx.undeploy(id).await(STOP_SECONDS, TimeUnit.SECONDS));
        return verticle;
    }

    /** A stop waits for {@code step}, which would leave files behind if it were cut short. */
    synchronized void runWithShutdownDeferred(StartupStep step) throws SQLException {
        if (closed.getCount() == 0) {
            throw new Failure(CANCELLED, "The service is stopping.");
        }
        step.run();
    }

    synchronized void onClose(AutoCloseable resource) {
        resources.push(resource);
    }

    /** Logs that it is ready once the files are {@code imported}, and returns when a signal asks for a stop. Throws if the import fails. */
    void awaitStopSignal(String where, CompletableFuture<?> imported) {
        CompletableFuture<Void> stopRequested = new CompletableFuture<>();
        StopSignals.onStop(() -> stopRequested.complete(null));
        if (!imported.isDone()) {
            LOG.info("Listening while the files are imported. {}", where);
        }
        LocalData.await(CompletableFuture.anyOf(imported, stopRequested));
        if (!stopRequested.isDone()) {
            LOG.info("Ready. {}", where);
        }
        stopRequested.join();
        LOG.info("Stopping");
    }

    void awaitStopSignal(String where) {
        awaitStopSignal(where, CompletableFuture.completedFuture(null));
    }

    @Override
    public void close() {
        stop();
        try {
            Runtime.getRuntime().removeShutdownHook(shutdownHook);
        } catch (IllegalStateException exiting) {
            // The hook is already running.
        }
    }

    private synchronized void stop() {
        while (!resources.isEmpty()) {
            try {
                resources.pop().close();
            } catch (Exception failed) {
                LOG.warn("Could not stop cleanly: {}", failed.toString());
            }
        }
        Logging.flush();
        closed.countDown();
    }
}
