package io.hdmcp.cli;

import io.hdmcp.connector.files.FileDatasets;
import io.hdmcp.connector.files.FileFollower;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Shows the progress of the first imports: as a bar on a terminal, and otherwise in the log. */
final class ProgressBar implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ProgressBar.class);
    private static final int WIDTH = 20;
    private static final String ERASE_LINE = "\r\033[K";

    private final FileDatasets files;
    private final boolean onTerminal = isOnTerminal();
    private final Runnable cancelTimer;
    private boolean isDrawn;
    private boolean isClosed;

    /** Starts showing progress, and goes on until the imports end or this object is closed. */
    ProgressBar(Vertx vertx, FileDatasets files) {
        this.files = files;
        // The bar is drawn on a worker, because writing to a terminal can block.
        long timer = vertx.setPeriodic(onTerminal ? 200 : 3000, tick -> vertx.executeBlocking(this::show));
        this.cancelTimer = () -> vertx.cancelTimer(timer);
    }

    /**
     * Whether standard error is a terminal. {@code System.console()} describes only standard input and output, which
     * are often redirected.
     */
    @SuppressWarnings("SystemConsoleNull") // Only JDK 22 to 24 have a console without a terminal.
    private static boolean isOnTerminal() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString().matches("/dev/(pts|tty).*");
        } catch (IOException notLinux) {
            return System.console() != null;
        }
    }

    /** Shows only the first unfinished import, so that one line is enough. */
    private synchronized @Nullable Void show() {
        Optional<FileFollower> importing = files.paths().stream()
                .flatMap(path -> path.followers().stream())
                .filter(follower -> !follower.firstImport().isDone())
                .findFirst();
        if (isClosed || importing.isEmpty()) {
            close();
            return null;
        }
        double fraction = Math.min(1, importing.get().progress());
        int filled = (int) (fraction * WIDTH);
        String bar = "Reading %s [%s%s] %3.0f%%"
                .formatted(importing.get().name(), "#".repeat(filled), ".".repeat(WIDTH - filled), 100 * fraction);
        if (onTerminal) {
            // The cursor is left at the start, so that a log line overwrites the bar.
            System.err.print(ERASE_LINE + bar + "\r");
            isDrawn = true;
        } else {
            LOG.info("{}", bar);
        }
        return null;
    }

    @Override
    public synchronized void close() {
        if (isDrawn) {
            System.err.print(ERASE_LINE);
        }
        isDrawn = false;
        isClosed = true;
        cancelTimer.run();
    }
}
