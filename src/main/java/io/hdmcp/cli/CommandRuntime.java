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

/** Owns one command's Vert.x instance and resources, and closes them in reverse order. Its methods block. */
final class CommandRuntime implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CommandRuntime.class);
    private static final long STOP_SECONDS = 5;
    /**
     * Enough event loops for each verticle to have its own, so that receiving a fetch's frames does not delay calls. A
     * loop's thread starts only when the loop is used.
     */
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
        // Vert.x falls back to NIO silently, so the log names the transport in use.
        LOG.info("Network transport: {}", vertx.isNativeTransportEnabled() ? "native epoll" : "NIO");
        onClose(() -> vertx.close().await(STOP_SECONDS, TimeUnit.SECONDS));
        Runtime.getRuntime().addShutdownHook(shutdownHook);
    }

    <V extends Deployable> V deploy(V verticle) {
        String id = vertx.deployVerticle(verticle).await();
        onClose(() -> vertx.undeploy(id).await(STOP_SECONDS, TimeUnit.SECONDS));
        return verticle;
    }

    /** Runs {@code step}, and makes a shutdown wait for it, because an interrupted step would leave files behind. */
    synchronized void runWithShutdownDeferred(StartupStep step) throws SQLException {
        if (closed.getCount() == 0) {
            throw new Failure(CANCELLED, "The service is stopping.");
        }
        step.run();
    }

    synchronized void onClose(AutoCloseable resource) {
        resources.push(resource);
    }

    /**
     * Logs "Ready" once {@code imported} completes, and blocks until SIGTERM or SIGINT arrives. Throws if the import
     * fails.
     */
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
